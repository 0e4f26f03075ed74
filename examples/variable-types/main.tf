variable "dns_hostnames" {
  type    = string
  default = "false"
}

variable "cost_centre" {
  type    = number
  default = "007"
}

resource "aws_vpc" "vpc-new" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = var.dns_hostnames
  tags                 = { CostCentre = var.cost_centre }
}
