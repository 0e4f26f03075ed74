variable "environment" {
  default = "staging"
}

locals {
  network = cidrsubnet("10.0.0.0/8", 8, max(20, 3))
}
