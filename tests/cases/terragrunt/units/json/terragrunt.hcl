# The JSON file beside this one wins.
terraform { source = "../../modules//app" }
inputs = { replicas = 9 }
