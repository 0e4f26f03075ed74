terraform { source = "../../modules//app" }

inputs = { untyped = "open }
