resource "aws_vpc" "vpc-new" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_default_security_group" "vpc-new" {
  vpc_id = aws_vpc.vpc-new.id

  ingress {
    protocol  = "tcp"
    from_port = 443
    to_port   = 443
  }

  ingress {
    protocol  = "tcp"
    from_port = 22
    to_port   = 22
  }

  egress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
  }
}
