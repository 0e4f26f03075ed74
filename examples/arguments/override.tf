resource "aws_vpc" "vpc-new" {
  cidr_block           = "172.16.0.0/16"
  enable_dns_hostnames = true
  instance_tenancy     = "default"
}
