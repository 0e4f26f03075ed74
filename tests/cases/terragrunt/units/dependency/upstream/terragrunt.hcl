terraform { source = "../../../modules//app" }

inputs = { replicas = 6 }
