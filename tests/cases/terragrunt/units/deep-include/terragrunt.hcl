include "root" {
  path           = find_in_parent_folders("root.hcl")
  merge_strategy = "deep"
  expose         = true
}

terraform {
  source = "../../modules//app"
  extra_arguments "variables" {
    commands           = get_terraform_commands_that_need_vars()
    arguments          = ["-var", "replicas=7"]
    optional_var_files = ["${get_terragrunt_dir()}/absent.tfvars"]
  }
}

generate "tier" {
  path      = "tier_override.tf"
  if_exists = "overwrite"
  contents  = templatefile("tier.tftpl", { tier = "from-the-unit" })
}

inputs = {
  tags    = { Name = "joins the map" }
  zones   = ["b"]
  untyped = include.root.locals.region.locals.name
}
