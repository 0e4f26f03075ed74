locals {
  region = read_terragrunt_config(find_in_parent_folders("region.hcl"))
  top    = get_repo_root()
}

generate "tier" {
  path      = "tier_override.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<-TEXT
    locals { tier = "${basename(get_terragrunt_dir())}-${local.region.locals.name}" }
  TEXT
}

inputs = {
  replicas = 2
  tags     = { Owner = "platform", Team = trimspace(file("team.txt")) }
  zones    = ["a"]
  anything = {
    to_include   = path_relative_to_include()
    from_include = path_relative_from_include()
    parent       = trimprefix(get_parent_terragrunt_dir(), local.top)
    from_top     = get_path_from_repo_root()
    to_top       = get_path_to_repo_root()
    read         = local.region.locals.directories
    fallback     = find_in_parent_folders("no-such-file.hcl", "fallback")
    default      = read_terragrunt_config("no-such-file.hcl", { inputs = 1 }).inputs
  }
}
