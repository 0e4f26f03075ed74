terraform { source = "../../modules//app" }

generate "a" {
  path      = "a_override.tf"
  if_exists = "overwrite"
  contents  = "locals { tier = \"above\" }"
}
