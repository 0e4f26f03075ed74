resource "aws_vpc" "vpc-new" {
  cidr_block = "192.168.0.0/16"

  lifecycle {
    create_before_destroy = true
    ignore_changes        = []
  }
}

resource "aws_security_group" "web" {
  name = "web-staging"

  lifecycle {
    create_before_destroy = true
  }
}
