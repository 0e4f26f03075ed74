resource "aws_vpc" "vpc-new" {
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = true

  tags = {
    Name  = "core"
    Owner = "platform"
  }
}

resource "aws_subnet" "private" {
  count = var.subnet_count

  vpc_id            = aws_vpc.vpc-new.id
  cidr_block        = cidrsubnet(aws_vpc.vpc-new.cidr_block, 8, count.index)
  availability_zone = "eu-west-1a"
}
