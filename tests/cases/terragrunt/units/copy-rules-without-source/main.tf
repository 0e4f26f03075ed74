locals { tier = "standard" }
output "tier" { value = local.tier }
