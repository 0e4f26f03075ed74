terraform { source = "../../modules//app" }
