variable "steps" {
  default = [
    { priority = 1, name = "users" },
    { priority = 2, name = "disks" },
    { priority = 10, name = "app" },
  ]
}

locals {
  steps = var.steps
}

data "cloudinit_config" "boot" {
  dynamic "part" {
    for_each = local.steps

    content {
      content = "./set-up ${part.value.name}"
    }
  }
}
