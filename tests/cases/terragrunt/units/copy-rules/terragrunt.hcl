terraform {
  source            = "../../modules//app"
  include_in_copy   = [".data/*.txt"]
  exclude_from_copy = ["{y,z}_override.tf", "**/extra.tf"]
}
