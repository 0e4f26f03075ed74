terraform { source = "../../modules//app" }

generate "child" {
  path      = "child.tf"
  if_exists = "overwrite"
  contents  = <<-TEXT
    module "remote" {
      source = "git::file://${get_repo_root()}//modules/name?ref=v1"
      tier   = "installed"
    }
    output "child" { value = module.remote.name }
  TEXT
}
