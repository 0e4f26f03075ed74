locals { name = "from the stack" }

unit "app" {
  source = "../../catalogue/unit"
  path   = "a/app"
  values = { replicas = 2 }

  autoinclude {
    inputs = { untyped = local.name, replicas = 7 }
  }
}
