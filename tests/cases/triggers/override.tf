resource "terraform_data" "upd" { input = 2 }
resource "terraform_data" "rep" { triggers_replace = 2 }
resource "terraform_data" "grow" { count = 2 }
resource "terraform_data" "born" { count = 1 }
resource "terraform_data" "shrink" { count = 1 }
resource "terraform_data" "ign" { input = 2 }
resource "terraform_data" "ignkey" { input = { a = 2, b = 1 } }
resource "terraform_data" "map" { input = { a = 2, b = 1 } }
resource "terraform_data" "typ" { input = tolist(["a"]) }
resource "terraform_data" "sens" { input = sensitive("a") }
resource "terraform_data" "nul" { input = null }
resource "terraform_data" "many" { input = count.index }
resource "terraform_data" "rep_with_input" { triggers_replace = 2 }
resource "null_resource" "null" { triggers = { a = 2 } }
resource "random_pet" "pet" { keepers = { a = 2 } }
resource "terraform_data" "ignall" { input = 2 }
resource "terraform_data" "ignother" { input = { a = 2, b = 1 } }
resource "terraform_data" "keyed" { for_each = { a = 1, b = 2 } }
