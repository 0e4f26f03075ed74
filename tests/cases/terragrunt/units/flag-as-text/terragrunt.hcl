terraform { source = "../../modules//app" }

generate "a" {
  path      = "a_override.tf"
  if_exists = "overwrite"
  disable   = "false"
  contents  = "locals { tier = \"generated\" }"
}

generate "b" {
  path      = "b_override.tf"
  if_exists = "overwrite"
  disable   = "true"
  contents  = "locals { tier = \"disabled\" }"
}
