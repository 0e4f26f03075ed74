terraform { source = "../../modules//app" }

inputs = { untyped = null, anything = null, unused = 1 }
