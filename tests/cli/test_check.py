import pytest

LOSING = {"main.tf": "locals { a = { b = 1, c = 2 } }", "override.tf": "locals { a = { b = 1 } }"}
NOTED = {
    "main.tf": 'variable "a" { sensitive = true }',
    "override.tf": 'variable "a" { sensitive = false }',
}


@pytest.mark.parametrize(
    ("files", "threshold", "status"),
    [(LOSING, "error", 0), (LOSING, "warning", 1), (NOTED, "warning", 0), (NOTED, "note", 1)],
)
def test_threshold_sets_the_status(files, threshold, status, module, run):
    module(files)
    assert run("check", "--fail-on", threshold).status == status


def test_notes_are_shown_on_request(module, run):
    module(NOTED)
    assert run("check").out == "No problems in 1 override file.\n"
    assert "note[guard-off]" in run("check", "--notes").out


def test_files_stand_for_their_directory_once(module, run):
    module({f"app/{name}": text for name, text in LOSING.items()})
    result = run("check", "--format", "concise", "app/main.tf", "app/deleted.tf", "./app/")
    assert result.out == "app/override.tf:1:10: warning[lost-keys]: `a` loses c\n"


def test_module_that_no_override_touches_is_passed_over(module, run):
    module({"main.tf": "not even HCL"})
    assert run("check") == (0, "", "")
    assert run("check", "--format", "json").json == {"format_version": "1.0", "diagnostics": []}


def test_caller_is_checked_for_its_childs_override(module, run):
    module(
        {"main.tf": 'module "m" {\n  source = "./m"\n}', **{f"m/{n}": t for n, t in LOSING.items()}}
    )
    assert "m/override.tf" in run("check").out


@pytest.mark.parametrize(
    "text",
    [
        'resource "a" "b" {}\n',
        "locals {\n\tx = {\n\t\ty = 1\n\t}\n}\n",
        'provider "aws" {\r\n  alias = "w"\r\n}\r\n',
        '\ufeffoutput "o" { value = 1 }',
    ],
)
def test_block_in_two_ordinary_files_is_found(text, module, run):
    module({"a.tf": text.encode(), "b.tf": text.encode()})
    assert "error[duplicate-base]" in run("check").out


def test_eval_goes_on_after_a_bad_expression(module, run):
    module(LOSING)
    result = run("eval", "local.nope", "local.a.b", "timestamp()")
    assert (result.status, result.out) == (1, "1\n(known after apply)\n")
    assert "error: Reference to undeclared local value" in result.err and "unknown: " in result.err


def test_eval_before_works_while_an_override_is_broken(module, run):
    module({**LOSING, "override.tf": "locals {"})
    assert run("eval", "local.a.c").status == 1
    assert run("eval", "--before", "local.a.c").out == "2\n"
