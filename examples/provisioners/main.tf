resource "aws_vpc" "vpc-new" {
  cidr_block = "10.0.0.0/16"

  connection {
    host     = "bastion.example.com"
    user     = "deploy"
    password = "not-a-real-password"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "./release-addresses"
  }
}
