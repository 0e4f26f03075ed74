resource "aws_instance" "app" {
  monitoring = var.stage == "prod"
}
