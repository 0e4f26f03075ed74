# The included `terraform` block keeps its own rules, which are none.
include "shared" { path = "shared.hcl" }

terraform {
  source            = "../../modules//app"
  exclude_from_copy = ["override.tf"]
}
