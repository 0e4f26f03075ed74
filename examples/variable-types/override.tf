variable "dns_hostnames" {
  type = bool
}

variable "cost_centre" {
  type = string
}
