locals {
  name        = "north"
  directories = [basename(get_terragrunt_dir()), basename(get_original_terragrunt_dir())]
}
