tags = { From = "tfvars" }
