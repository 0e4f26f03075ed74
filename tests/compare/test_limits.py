"""Input that would never end costs a note, and the rest is still compared."""

import pytest

from tests.evaluate.hcl import block, call, data, dynamic, local, output, variable
from tests.evaluate.support import module
from tfoverride import limits
from tfoverride.lang.errors import EvalError
from tfoverride.values.budget import Budget, LimitExceeded

BESIDE, CHANGED = output("1", "beside"), output("2", "beside")


def doubling(template):
    links = (local(template.replace("X", f"local.x{n}"), f"x{n + 1}") for n in range(60))
    return local("local.x", "x0") + "".join(links) + output("local.x60")


@pytest.mark.parametrize(
    ("main", "value", "limit"),
    [
        (data("r", "count = local.x"), "1e9", "instances"),
        (output("local.x"), "1e999999999 * 1", "digits in a number"),
        (doubling('"${X}${X}"'), '"a"', "characters in a string"),
        (doubling("[X, X]"), "2", "parts in a value"),
    ],
    ids=["count", "number", "string", "tuple"],
)
def test_limit_is_no_failure_and_spares_other_effects(main, value, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "COLLECTION_SIZE", 10_000)
    monkeypatch.setattr(limits, "STRING_LENGTH", 10_000)
    impact = module(tmp_path, main + local("1") + BESIDE, local(value) + CHANGED).impact()
    assert impact.failures == []
    assert any(found.message.endswith(limit) for found in impact.gave_up)
    assert "output.beside" in [effect.address for effect in impact.effects]


def test_instances_count_across_modules(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INSTANCES", 100)
    files = {"m/main.tf": data("r", "count = 30")}
    impact = module(tmp_path, call("count = local.x") + local("0"), local("30"), files).impact()
    assert [found.message for found in impact.gave_up] == [
        "evaluation stopped at the limit of 100 instances"
    ]
    assert sum(effect.action == "added" for effect in impact.effects) <= 100


def test_nested_dynamic_blocks_stop_at_the_step_budget(tmp_path):
    nest = dynamic("a", "local.x", dynamic("b", "local.x", dynamic("c", "local.x")))
    sides = module(tmp_path, block('resource "x_y" "r"', nest) + local("[]"), local("range(1000)"))
    sides.after.runtime.budget = Budget(5000)
    impact = sides.impact()
    assert [found.message[-22:] for found in impact.gave_up] == ["5,000 evaluation steps"]
    assert sides.before.runtime.budget.left > 0


def test_large_value_is_charged_wherever_it_is_used(tmp_path):
    main = data("r", "count = 100", "input = local.x") + local("[]")
    sides = module(tmp_path, main, local("range(1000)"))
    sides.after.runtime.budget = Budget(10_000)
    assert len(sides.impact().gave_up) == 1


def test_module_that_calls_itself_is_unknown(tmp_path):
    main = block('module "m"', 'source = "./"') + output("module.m.o")
    assert "calls itself" in module(tmp_path, main).value("module.m.o").reason


def test_modules_that_nest_too_deep_give_up(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MODULE_DEPTH", 3)
    passing = variable("v") + call("v = var.v")
    files = {"m/" * depth + "main.tf": passing for depth in range(1, 6)}
    impact = module(tmp_path, call("v = local.x") + local("1"), local("2"), files).impact()
    assert [found.message[-19:] for found in impact.gave_up] == ["3 levels of modules"]


def test_tree_of_calls_that_doubles_at_each_level_gives_up(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INSTANCES", 200)

    def calls(source):
        return "".join(block(f'module "{n}"', f'source = "{source}"') for n in "ab")

    files = {f"m{depth}/main.tf": calls(f"../m{depth + 1}") for depth in range(40)}
    files |= {"m40/main.tf": data("r"), "m40/override.tf": data("r", "input = 1")}
    impact = module(tmp_path, calls("./m0"), "", files).impact()
    assert [found.message[-16:] for found in impact.gave_up] == ["200 module calls"]


def test_chain_too_long_for_the_stack_is_a_limit(tmp_path):
    links = "".join(local(f"local.x{n}", f"x{n + 1}") for n in range(5000))
    with pytest.raises(LimitExceeded, match="nested evaluation steps"):
        module(tmp_path, links + local("1", "x0")).value("local.x5000")


def test_long_cycle_is_an_error(tmp_path):
    links = "".join(local(f"local.x{(n + 1) % 5000}", f"x{n}") for n in range(5000))
    with pytest.raises(EvalError, match="4992 more depend on each other"):
        module(tmp_path, links).value("local.x0")


def test_each_expression_has_a_budget_of_its_own(tmp_path):
    sides = module(tmp_path, local("1"))
    sides.after.runtime.budget.left = 0
    assert sides.data("local.x") == 1
