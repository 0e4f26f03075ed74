resource "aws_vpc" "vpc-new" {
  tags = {
    Name = "staging"
  }
}

variable "subnet_count" {
  default = 2
}
