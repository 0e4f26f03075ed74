include "root" { path = find_in_parent_folders("root.hcl") }

terraform { source = "../../modules//app" }

generate "tier" {
  path      = "tier_override.tf"
  if_exists = "overwrite"
  contents  = "locals { tier = \"own\" }"
}
