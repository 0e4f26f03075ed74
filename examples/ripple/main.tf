locals {
  zones = ["eu-west-1a", "eu-west-1b", "eu-west-1c", "eu-west-1d"]
}

module "network" {
  source = "./network"
  zones  = local.zones
}

output "subnets" {
  value = module.network.ranges
}
