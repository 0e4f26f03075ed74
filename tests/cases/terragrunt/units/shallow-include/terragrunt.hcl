include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "${get_repo_root()}/modules//app" }

inputs = { tags = { Name = "replaces the map" } }
