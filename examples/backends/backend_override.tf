terraform {
  backend "local" {
    path = "sandbox.tfstate"
  }
}
