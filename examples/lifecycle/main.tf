resource "aws_vpc" "vpc-new" {
  cidr_block = "10.0.0.0/16"

  lifecycle {
    create_before_destroy = false
    ignore_changes        = [cidr_block, tags]
  }
}

resource "aws_security_group" "web" {
  name   = "web"
  vpc_id = aws_vpc.vpc-new.id
}
