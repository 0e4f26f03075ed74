variable "zones" {
  type = list(string)
}

resource "aws_subnet" "private" {
  count = length(var.zones)

  vpc_id            = "vpc-0123456789abcdef0"
  availability_zone = var.zones[count.index]
  cidr_block        = cidrsubnet("10.0.0.0/16", 8, count.index)
}

output "ranges" {
  value = aws_subnet.private[*].cidr_block
}
