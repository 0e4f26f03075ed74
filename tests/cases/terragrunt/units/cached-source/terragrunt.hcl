terraform { source = "git::file://${get_repo_root()}//modules/app?ref=v1" }

inputs = jsondecode(read_tfvars_file("values.tfvars"))
