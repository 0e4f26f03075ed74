resource "aws_vpc_security_group_ingress_rule" "admin" {
  cidr_ipv4 = "192.0.2.0/24"
}
