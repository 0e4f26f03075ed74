include "shared" {
  path           = "shared.hcl"
  merge_strategy = "deep"
}

terraform {
  source            = "../../modules//app"
  exclude_from_copy = ["override.tf"]
}
