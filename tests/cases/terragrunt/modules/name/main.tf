variable "tier" { type = string }
output "name" { value = "app-${var.tier}" }
