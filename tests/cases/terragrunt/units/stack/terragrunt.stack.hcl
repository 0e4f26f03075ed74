locals { replicas = 3 }

stack "inner" {
  source = "${get_repo_root()}/catalogue/stack"
  path   = "inner"
  values = { replicas = local.replicas + 1 }
}
