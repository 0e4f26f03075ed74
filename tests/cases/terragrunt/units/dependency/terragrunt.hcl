terraform { source = "../../modules//app" }

dependency "upstream" {
  config_path  = "upstream"
  mock_outputs = { all = { name = "mock", replicas = 0 } }
}

inputs = {
  untyped  = dependency.upstream.outputs.all.name
  replicas = dependency.upstream.outputs.all.replicas + 1
}
