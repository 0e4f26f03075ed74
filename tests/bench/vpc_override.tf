# For terraform-aws-modules/terraform-aws-vpc. docs/performance.md has the commands.

variable "cidr" {
  default = "10.42.0.0/16"
}

variable "azs" {
  default = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
}

variable "private_subnets" {
  default = ["10.42.1.0/24", "10.42.2.0/24", "10.42.3.0/24"]
}

resource "aws_vpc" "this" {
  instance_tenancy = "dedicated"
}
