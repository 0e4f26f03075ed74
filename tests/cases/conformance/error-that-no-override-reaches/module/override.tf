locals {
  name = "override"
}
