resource "terraform_data" "a" {
  lifecycle {
    enabled = true
  }
}

output "id" {
  value = terraform_data.a.id
}
