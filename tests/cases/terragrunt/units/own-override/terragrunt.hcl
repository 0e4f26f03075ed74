terraform { source = "../../modules//app" }

inputs = {
  replicas = 3
  untyped  = { passed = ["as", "text"] }
  anything = { set = toset(["b", "a"]), template = "$${kept}" }
  zones    = null
  tags     = { Beaten = "by the tfvars file" }
}
