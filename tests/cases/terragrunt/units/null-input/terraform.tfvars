untyped = "loses"
