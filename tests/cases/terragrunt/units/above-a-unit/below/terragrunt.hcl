terraform { source = "../../../modules//app" }
