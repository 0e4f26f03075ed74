terraform {
  cloud {
    organization = "example"
  }
}

resource "aws_vpc" "vpc-new" {
  cidr_block = "10.0.0.0/16"
}
