terraform {
  required_providers {
    github = { version = "~> 6.0" }
  }
}

provider "aws" {
  region = "us-east-2"
}
