resource "aws_vpc" "vpc-new" {
  tags = {
    Name = "staging"
  }
}

variable "subnet_count" {
  default = 2
}

resource "aws_subnet" "private" {
  availability_zone = "eu-west-1b"
}
