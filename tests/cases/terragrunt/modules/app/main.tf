variable "replicas" {
  type    = number
  default = 1
}
variable "untyped" { default = "unset" }
variable "anything" {
  type    = any
  default = "unset"
}
variable "tags" {
  type    = map(string)
  default = {}
}
variable "zones" {
  type    = list(string)
  default = []
}

locals { tier = "standard" }

module "name" {
  source = "../name"
  tier   = local.tier
}

output "all" {
  value = {
    replicas = var.replicas
    untyped  = var.untyped
    anything = var.anything
    tags     = var.tags
    zones    = var.zones
    name     = module.name.name
  }
}
