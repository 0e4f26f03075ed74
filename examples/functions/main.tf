variable "environment" {
  default = "production"
}

locals {
  network = cidrsubnet("10.0.0.0/8", 8, 1)
  name    = format("%s-%s", "shop", substr(var.environment, 0, 4))
}

resource "terraform_data" "gateway" {
  input = {
    name    = upper(local.name)
    address = cidrhost(local.network, 1)
  }
}
