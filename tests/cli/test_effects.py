"""How `preview` tells conditional changes and replacements, and `check` an early stop."""

NETWORK = {
    "main.tf": """
        variable "owner" { default = "a" }
        resource "acme_vpc" "main" { tags = { Owner = var.owner } }
        resource "acme_subnet" "a" {
          vpc_id = acme_vpc.main.id
          tags   = { Owner = var.owner }
        }
        resource "acme_route_table" "a" { vpc_id = acme_vpc.main.id }
    """,
    "override.tf": 'variable "owner" { default = "b" }',
}
RESTART = {
    "main.tf": """
        resource "terraform_data" "revision" { input = 1 }
        resource "null_resource" "restart" {
          count = 2
          lifecycle { replace_triggered_by = [terraform_data.revision] }
        }
        output "id" { value = null_resource.restart[0].id }
    """,
    "override.tf": 'resource "terraform_data" "revision" { input = 2 }',
}
TOO_MANY = {
    "main.tf": 'resource "terraform_data" "a" { count = 1 }',
    "override.tf": 'resource "terraform_data" "a" { count = 1e9 }',
}


def effects(result):
    return {effect["address"]: effect for effect in result.json["modules"][0]["effects"]}


def test_conditional_changes_share_one_line_and_stay_out_of_the_summary(module, run):
    module(NETWORK)
    text = run("preview").out
    assert [line for line in text.splitlines() if line.startswith("?   O")] == [
        "?   Only if acme_vpc.main is replaced: 2 more change (--full lists them)"
    ]
    assert "acme_route_table" not in text
    assert "0 to add, 2 to change, 0 to replace, 0 to remove" in " ".join(text.split())


def test_full_lists_each_conditional_argument(module, run):
    module(NETWORK)
    words = run("preview", "--full").words
    assert "? acme_route_table.a: vpc_id main.tf:8 ? acme_subnet.a: vpc_id main.tf:4" in words
    assert "0 to add, 2 to change, 0 to replace, 0 to remove" in words


def test_json_has_a_condition_only_where_nothing_else_changes(module, run):
    module(NETWORK)
    found = effects(run("preview", "--format", "json"))
    assert {name: (each["action"], each["only_if_replaced"]) for name, each in found.items()} == {
        "acme_route_table.a": ("may-change", ["acme_vpc.main"]),
        "acme_subnet.a": ("changed", []),
        "acme_vpc.main": ("changed", []),
    }


def test_replacement_is_told_with_its_trigger(module, run):
    module(RESTART)
    words = run("preview").words
    assert (
        "-/+ null_resource.restart[0], [1] replace_triggered_by names terraform_data.revision"
        in words
    )
    assert "0 to add, 1 to change, 2 to replace, 0 to remove" in words
    found = effects(run("preview", "--format", "json"))
    assert found["null_resource.restart[1]"]["triggered_by"] == ["terraform_data.revision"]
    assert found["output.id"]["only_if_replaced"] == []


def test_check_tells_of_a_limit_without_failing(module, run):
    module(TOO_MANY)
    result = run("check")
    assert result.status == 0
    assert "note[evaluation-limit]" in result.out and "No problems" not in result.out


def test_check_claims_no_more_than_it_checked_when_the_limit_is_ignored(module, run):
    module(TOO_MANY)
    result = run("check", "--ignore", "evaluation-limit")
    assert result.status == 0
    assert result.out == "Evaluation stopped at a limit. Nothing was found up to there.\n"
