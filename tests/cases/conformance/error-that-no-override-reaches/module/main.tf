variable "size" {
  type = number
}

locals {
  name = "base"
}
