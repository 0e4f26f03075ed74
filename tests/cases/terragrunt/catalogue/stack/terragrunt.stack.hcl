unit "app" {
  source = "${get_repo_root()}/catalogue/unit"
  path   = "app"
  values = { replicas = values.replicas * 2 }

  no_dot_terragrunt_stack = true
}
