locals {
  steps = { for step in var.steps : step.priority => step }
}
