resource "terraform_data" "a" {
  lifecycle {
    enabled = true
  }
}

module "m" {
  source = "./child"

  lifecycle {
    enabled = false
  }
}
