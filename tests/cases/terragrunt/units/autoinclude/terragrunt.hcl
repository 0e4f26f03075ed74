terraform { source = "../../modules//app" }

inputs = { replicas = 2, untyped = "unit" }
