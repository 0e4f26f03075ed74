resource "terraform_data" "upd" { input = 1 }
resource "terraform_data" "rep" { triggers_replace = 1 }
resource "terraform_data" "grow" { count = 1 }
resource "terraform_data" "born" { count = 0 }
resource "terraform_data" "shrink" { count = 2 }
resource "terraform_data" "ign" {
  input = 1
  lifecycle { ignore_changes = [input] }
}
resource "terraform_data" "ignkey" {
  input = { a = 1, b = 1 }
  lifecycle { ignore_changes = [input["a"]] }
}
resource "terraform_data" "map" { input = { a = 1, b = 1 } }
resource "terraform_data" "typ" { input = ["a"] }
resource "terraform_data" "sens" { input = "a" }
resource "terraform_data" "nul" {}
resource "terraform_data" "many" {
  count = 2
  input = 0
}
resource "terraform_data" "t_upd" {
  lifecycle { replace_triggered_by = [terraform_data.upd] }
}
resource "terraform_data" "t_upd_id" {
  lifecycle { replace_triggered_by = [terraform_data.upd.id] }
}
resource "terraform_data" "t_upd_output" {
  lifecycle { replace_triggered_by = [terraform_data.upd.output] }
}
resource "terraform_data" "t_upd_input" {
  lifecycle { replace_triggered_by = [terraform_data.upd.input] }
}
resource "terraform_data" "t_upd_triggers_replace" {
  lifecycle { replace_triggered_by = [terraform_data.upd.triggers_replace] }
}
resource "terraform_data" "t_rep" {
  lifecycle { replace_triggered_by = [terraform_data.rep] }
}
resource "terraform_data" "t_rep_id" {
  lifecycle { replace_triggered_by = [terraform_data.rep.id] }
}
resource "terraform_data" "t_rep_output" {
  lifecycle { replace_triggered_by = [terraform_data.rep.output] }
}
resource "terraform_data" "t_rep_input" {
  lifecycle { replace_triggered_by = [terraform_data.rep.input] }
}
resource "terraform_data" "t_grow" {
  lifecycle { replace_triggered_by = [terraform_data.grow] }
}
resource "terraform_data" "t_grow_0_" {
  lifecycle { replace_triggered_by = [terraform_data.grow[0]] }
}
resource "terraform_data" "t_shrink" {
  lifecycle { replace_triggered_by = [terraform_data.shrink] }
}
resource "terraform_data" "t_ign" {
  lifecycle { replace_triggered_by = [terraform_data.ign] }
}
resource "terraform_data" "t_ign_input" {
  lifecycle { replace_triggered_by = [terraform_data.ign.input] }
}
resource "terraform_data" "t_ign_output" {
  lifecycle { replace_triggered_by = [terraform_data.ign.output] }
}
resource "terraform_data" "t_ignkey" {
  lifecycle { replace_triggered_by = [terraform_data.ignkey] }
}
resource "terraform_data" "t_map_input_a" {
  lifecycle { replace_triggered_by = [terraform_data.map.input.a] }
}
resource "terraform_data" "t_map_input_b" {
  lifecycle { replace_triggered_by = [terraform_data.map.input.b] }
}
resource "terraform_data" "t_map_output_b" {
  lifecycle { replace_triggered_by = [terraform_data.map.output.b] }
}
resource "terraform_data" "t_typ" {
  lifecycle { replace_triggered_by = [terraform_data.typ] }
}
resource "terraform_data" "t_sens" {
  lifecycle { replace_triggered_by = [terraform_data.sens] }
}
resource "terraform_data" "t_nul" {
  lifecycle { replace_triggered_by = [terraform_data.nul] }
}
resource "terraform_data" "t_many" {
  lifecycle { replace_triggered_by = [terraform_data.many] }
}
resource "terraform_data" "t_many_0_" {
  lifecycle { replace_triggered_by = [terraform_data.many[0]] }
}
resource "terraform_data" "t_many_1_" {
  lifecycle { replace_triggered_by = [terraform_data.many[1]] }
}
resource "terraform_data" "t_many_0__input" {
  lifecycle { replace_triggered_by = [terraform_data.many[0].input] }
}
resource "terraform_data" "t_many_1__input" {
  lifecycle { replace_triggered_by = [terraform_data.many[1].input] }
}
resource "terraform_data" "t_t_upd" {
  lifecycle { replace_triggered_by = [terraform_data.t_upd] }
}
resource "terraform_data" "t_t_upd_id" {
  lifecycle { replace_triggered_by = [terraform_data.t_upd.id] }
}
resource "terraform_data" "t_t_upd_output" {
  lifecycle { replace_triggered_by = [terraform_data.t_upd.output] }
}
resource "terraform_data" "t_t_upd_input" {
  lifecycle { replace_triggered_by = [terraform_data.t_upd.input] }
}
resource "terraform_data" "t_grow_idx" {
  count = length(terraform_data.grow)
  lifecycle { replace_triggered_by = [terraform_data.grow[count.index].id] }
}
resource "terraform_data" "t_idx" {
  count = 2
  lifecycle { replace_triggered_by = [terraform_data.many[count.index]] }
}
resource "terraform_data" "rep_with_input" {
  input            = "a"
  triggers_replace = 1
}
resource "terraform_data" "t_rep_with_input_output" {
  lifecycle { replace_triggered_by = [terraform_data.rep_with_input.output] }
}
resource "null_resource" "null" { triggers = { a = 1 } }
resource "terraform_data" "t_null_id" {
  lifecycle { replace_triggered_by = [null_resource.null.id] }
}
resource "random_pet" "pet" { keepers = { a = 1 } }
resource "terraform_data" "t_pet_id" {
  lifecycle { replace_triggered_by = [random_pet.pet.id] }
}
resource "terraform_data" "ignall" {
  input = 1
  lifecycle { ignore_changes = all }
}
resource "terraform_data" "t_ignall" {
  lifecycle { replace_triggered_by = [terraform_data.ignall] }
}
resource "terraform_data" "ignother" {
  input = { a = 1, b = 1 }
  lifecycle { ignore_changes = [input["b"]] }
}
resource "terraform_data" "t_ignother" {
  lifecycle { replace_triggered_by = [terraform_data.ignother] }
}
resource "terraform_data" "keyed" {
  for_each = { a = 1, b = 1 }
  input    = each.value
}
resource "terraform_data" "t_keyed" {
  for_each = toset(["a", "b"])
  lifecycle { replace_triggered_by = [terraform_data.keyed[each.key]] }
}
resource "terraform_data" "user" { input = terraform_data.rep.id }
resource "terraform_data" "t_user" {
  lifecycle { replace_triggered_by = [terraform_data.user] }
}
