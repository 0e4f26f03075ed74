terraform { source = "../../modules//app" }

generate "skipped" {
  path      = "extra.tf"
  if_exists = "skip"
  contents  = "not even HCL"
}

generate "overwritten" {
  path      = "a_override.tf"
  if_exists = "overwrite"
  contents  = "locals { tier = \"generated\" }"
}

generate "disabled" {
  path      = "b_override.tf"
  if_exists = "error"
  disable   = true
  contents  = "locals { tier = \"disabled\" }"
}

generate "json" {
  path              = "c_override.tf.json"
  if_exists         = "overwrite"
  disable_signature = true
  contents          = jsonencode({ variable = { replicas = { default = 5 } } })
}
