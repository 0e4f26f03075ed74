variable "stage" {
  type = string
}

resource "aws_instance" "app" {
  ami           = "ami-0aaaaaaaaaaaaaaaa"
  instance_type = "t3.micro"
  monitoring    = false
}
