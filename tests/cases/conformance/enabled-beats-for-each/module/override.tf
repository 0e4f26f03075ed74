resource "terraform_data" "a" {
  for_each = { x = 1 }
}

module "m" {
  for_each = { x = 1 }
}
