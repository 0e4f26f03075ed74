resource "aws_vpc" "vpc-new" {
  connection {
    host     = "sandbox.example.com"
    password = "nor-is-this"
  }

  provisioner "remote-exec" {
    inline = ["./register-network"]
  }
}
