locals {
  zones = ["eu-west-1b"]
}
