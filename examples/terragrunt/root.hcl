generate "size" {
  path      = "size_override.tf"
  if_exists = "overwrite"
  contents  = <<-EOF
    resource "aws_instance" "app" {
      instance_type = "m6i.large"
    }
  EOF
}
