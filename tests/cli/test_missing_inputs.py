"""A failure is a note only if it is not the override's, and an input could cure it."""

import pytest

ROOT = 'terraform {\n  backend "local" {}\n}\n'
SUBNETS = 'variable "subnets" { default = [] }\n'
SIZE = "locals { size = %s }\n"
NODES = """
resource "terraform_data" "node" {
  count = local.size
  input = %s
}
"""
CALL = """
module "m" {
  source  = "./m"
  count   = local.size
  subnets = var.subnets
}
"""
CHILD = 'variable "subnets" {}\nresource "terraform_data" "a" { input = var.subnets[0] }\n'
FIRST = NODES % "var.subnets[0]"
NOTE = ["missing-inputs"]
ERROR = ["failing-expression"]
CASES = {
    "same instance": (SUBNETS + SIZE % 1 + 'output "o" { value = var.subnets[local.size] }', NOTE),
    "new instance beside one that fails": (SUBNETS + SIZE % 1 + FIRST, NOTE),
    "new instance that reads a failure": (
        SUBNETS + SIZE % 0 + "locals { first = var.subnets[0] }" + NODES % "local.first",
        NOTE,
    ),
    "new instance of a module": (SUBNETS + SIZE % 1 + CALL, NOTE),
    "first instance, with a variable unset": (SUBNETS + SIZE % 0 + FIRST + 'variable "a" {}', NOTE),
    "first instance, in a module that fails on its defaults": (
        SUBNETS + SIZE % 0 + FIRST + 'output "o" { value = coalescelist(var.subnets) }',
        NOTE,
    ),
    "no input can cure a wrong call": (SUBNETS + SIZE % 1 + NODES % "upper(var.subnets, 1)", ERROR),
    "first instance, in a module that ran": (SUBNETS + SIZE % 0 + FIRST, ERROR),
    "first instance of a module that ran": (SUBNETS + SIZE % 0 + CALL, ERROR),
    "new instance beside one that works": (
        'variable "subnets" { default = ["a"] }\nvariable "a" {}\n'
        + SIZE % 1
        + NODES % "var.subnets[count.index]",
        ERROR,
    ),
    "file that a script writes": (SIZE % 1 + NODES % 'jsondecode(file("made.json"))', NOTE),
    "template that a script writes": (SIZE % 0 + NODES % 'templatefile("made.tpl", {})', NOTE),
    "file that only the new instance reads": (
        SIZE % 1 + NODES % 'file(["main.tf", "none"][count.index])',
        ERROR,
    ),
    "no input can cure it": (SIZE % 1 + "locals { none = [] }" + NODES % "local.none[0]", ERROR),
}


def codes(result):
    return [found["code"] for found in result.json["diagnostics"]]


@pytest.mark.parametrize("name", CASES)
def test_whose_failure_it_is(name, module, run):
    main, expected = CASES[name]
    module({"main.tf": ROOT + main, "override.tf": SIZE % 2, "m/main.tf": CHILD})
    for command in (["check", "--notes"], ["preview"]):
        result = run(*command, "--format", "json")
        assert codes(result) == expected
        assert result.status == (expected == ERROR)


def test_note_names_the_variable_and_goes_once_it_is_given(module, run):
    module({"main.tf": ROOT + SUBNETS + SIZE % 1 + FIRST, "override.tf": SIZE % 2})
    (note,) = run("check", "--notes", "--format", "json").json["diagnostics"]
    assert note["help"] == "pass `--var-file`, since nothing here sets var.subnets"
    assert codes(run("check", "--notes", "--format", "json", "--var", "subnets=a")) == ERROR


def test_variables_of_the_failing_expression_are_named_first(module, run):
    main = SUBNETS + 'variable "a" {}\n' + SIZE % 1 + NODES % "[var.a, var.subnets[0]]"
    module({"main.tf": main, "override.tf": SIZE % 2})
    (note,) = run("check", "--notes", "--format", "json").json["diagnostics"]
    assert note["help"].endswith("var.subnets, var.a")


def test_error_of_the_base_is_not_blamed_on_the_override(module, run):
    main = ROOT + SIZE % 1 + 'output "o" { value = [][local.size] }'
    module({"main.tf": main, "override.tf": SIZE % 2})
    (error,) = run("check", "--format", "json").json["diagnostics"]
    assert (error["severity"], error["related"]) == ("error", [])
    assert error["help"] == "this also fails with nothing overridden"


def test_chosen_workspace_is_no_missing_input(module, run, monkeypatch):
    main = ROOT + SIZE % 1 + NODES % "{ prod = 1 }[terraform.workspace]"
    module({"main.tf": main, "override.tf": SIZE % 2})
    (note,) = run("check", "--notes", "--format", "json").json["diagnostics"]
    assert note["help"] == "choose the workspace with `TF_WORKSPACE`"
    for workspace, expected in (("prod", []), ("test", ERROR)):
        monkeypatch.setenv("TF_WORKSPACE", workspace)
        assert codes(run("check", "--notes", "--format", "json")) == expected


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("overrides.yaml", 0),
        ("governing_override_policy.json", 0),
        ("governing_override_policy.tf", 0),
        ("overridden.tf", 0),
        ("docker-compose.override.yml", 0),
        ("extra.tofu", 0),
        ("overrides.tf", 1),
        ("dev-override.tf", 1),
        ("override_dev.tf", 1),
        ("override.json", 1),
        ("override.tf", 1),
    ],
)
def test_only_an_attempt_at_an_override_gets_a_module_judged(name, status, module, run):
    module({"main.tf": 'variable "odd" { type = 1 }', name: ""})
    assert run("check").status == status
