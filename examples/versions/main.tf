terraform {
  required_version = "~> 0.14.11"
}

resource "aws_vpc" "vpc-new" {
  cidr_block = "10.0.0.0/16"
}
