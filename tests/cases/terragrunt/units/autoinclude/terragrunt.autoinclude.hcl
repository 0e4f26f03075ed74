inputs = { replicas = 3 }

generate "a" {
  path      = "a_override.tf"
  if_exists = "overwrite"
  contents  = "locals { tier = \"automatic\" }"
}
