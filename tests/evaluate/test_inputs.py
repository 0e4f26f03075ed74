"""Where a variable's value comes from."""

import pytest

from tests.evaluate.hcl import variable
from tests.evaluate.support import module
from tfoverride.errors import UsageError
from tfoverride.lang.errors import EvalError
from tfoverride.merge.model import Side
from tfoverride.values.types import NUMBER
from tfoverride.values.value import Mark

FILES = ("terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars")


@pytest.mark.parametrize("present", range(len(FILES) + 1))
def test_later_source_wins(present, tmp_path):
    names = FILES[:present]
    files = {name: {"v": name} if name.endswith("json") else f'v = "{name}"' for name in names}
    sides = module(tmp_path, variable("v", "default = 0"), "", files, env={"TF_VAR_v": "TF_VAR_v"})
    winner = ("TF_VAR_v", *names)[-1]
    assert sides.data("var.v") == winner
    assert sides.inputs.given["v"].origin.endswith(winner)


@pytest.mark.parametrize(("order", "winner"), [(1, "file"), (-1, "a=b")])
def test_options_win_in_the_order_given(order, winner, tmp_path):
    files = {"z.auto.tfvars": 'v = "auto"', "given": 'v = "file"'}
    cli = [("var", "v=a=b"), ("var-file", str(tmp_path / "given"))][::order]
    assert module(tmp_path, variable("v"), "", files, cli=cli).data("var.v") == winner


@pytest.mark.parametrize(
    ("type", "value"), [("", "[1]"), ("type = string", "[1]"), ("type = any", [1])]
)
def test_type_decides_whether_an_option_is_text(type, value, tmp_path):
    assert module(tmp_path, variable("v", type), cli=[("var", "v=[1]")]).data("var.v") == value


@pytest.mark.parametrize("text", ["canary", "=canary", "v =canary", "w=canary"])
def test_bad_option_is_refused_without_its_value(text, tmp_path):
    with pytest.raises(UsageError) as refusal:
        module(tmp_path, variable("v"), cli=[("var", text)])
    assert "canary" not in str(refusal.value)


def test_option_that_is_no_expression_fails_without_its_value(tmp_path):
    sides = module(tmp_path, variable("v", "type = list(string)"), cli=[("var", "v=[canary")])
    with pytest.raises(EvalError, match="--var") as refusal:
        sides.value("var.v")
    assert "canary" not in str(refusal.value)


def test_missing_variable_file_is_misuse(tmp_path):
    with pytest.raises(UsageError, match="--var-file"):
        module(tmp_path, "", cli=[("var-file", str(tmp_path / "gone"))])


@pytest.mark.parametrize("text", ["v =", "v {}", "v = 1\nv = 2"])
def test_broken_variable_file_is_a_diagnostic(text, tmp_path):
    sides = module(tmp_path, variable("v"), "", {"terraform.tfvars": text})
    assert [error.code for error in sides.inputs.errors] == ["syntax"]


def test_json_variable_file_holds_no_templates(tmp_path):
    sides = module(tmp_path, variable("v"), "", {"terraform.tfvars.json": {"v": "${1}"}})
    assert sides.data("var.v") == "${1}"


def test_variable_with_no_value_is_unknown_of_its_type(tmp_path):
    value = module(tmp_path, variable("v", "type = number", "sensitive = true")).value("var.v")
    assert (value.type, value.reason) == (NUMBER, "`var.v` has no value")
    assert value.has(Mark.SENSITIVE)


def test_optional_defaults_come_from_the_base_type(tmp_path):
    main = variable("v", "type = object({ a = optional(number, 1) })")
    override = variable(
        "v", 'type = object({ a = optional(string, "2"), b = optional(number, 3) })'
    )
    sides = module(tmp_path, main, override, {"terraform.tfvars": "v = {}"})
    assert sides.data("var.v", Side.BEFORE) == {"a": 1}
    assert sides.data("var.v") == {"a": "1", "b": None}


def test_null_gives_way_to_the_default_unless_nullable(tmp_path):
    main, override = variable("v", "default = 1"), variable("v", "nullable = false")
    sides = module(tmp_path, main, override, {"terraform.tfvars": "v = null"})
    assert (sides.data("var.v", Side.BEFORE), sides.data("var.v")) == (None, 1)


@pytest.mark.parametrize(
    ("files", "env", "name"),
    [
        ({}, {}, "default"),
        ({".terraform/environment": "blue\n"}, {}, "blue"),
        ({".terraform/environment": "blue"}, {"TF_WORKSPACE": "green"}, "green"),
        ({"work/environment": "red"}, {"TF_DATA_DIR": "work"}, "red"),
    ],
)
def test_workspace_is_the_selected_one(files, env, name, tmp_path):
    assert module(tmp_path, "", "", files, env=env).data("terraform.workspace") == name
