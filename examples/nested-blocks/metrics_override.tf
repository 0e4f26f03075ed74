resource "aws_default_security_group" "vpc-new" {
  ingress {
    protocol  = "tcp"
    from_port = 9100
    to_port   = 9100
  }
}
