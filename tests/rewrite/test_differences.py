"""What the comparison with the engines has found, and that it can find something."""

import json
from pathlib import Path

import pytest

from tests.conformance import product
from tests.conformance.engine import Engine, EngineFailure
from tests.conformance.plans import (
    effect_differences,
    plan_differences,
    planned_effects,
    reported_effects,
)
from tfoverride.engines import ENGINES

FOUND = sorted((Path(__file__).parent.parent / "cases" / "conformance").glob("*/expected.json"))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("path", FOUND, ids=lambda path: path.parent.name)
def test_errors_are_reported_and_stop_the_merge(path, engine, tmp_path):
    wanted = json.loads(path.read_text("utf-8"))[engine]["reported"]
    module, options = path.parent / "module", ["--engine", engine]
    errors = [
        d for d in product.preview(module, options)["diagnostics"] if d["severity"] == "error"
    ]
    assert [f"{error['file']}:{error['line']}" for error in errors] == wanted
    assert bool(product.flatten(module, tmp_path / "flat", options)) == bool(wanted)


def plan(value, expression):
    change = {"after": {"input": value}, "after_unknown": {}}
    return {
        "resource_changes": [{"address": "x.a", "mode": "managed", "type": "x", "change": change}],
        "configuration": {"input": expression},
    }


@pytest.mark.parametrize(
    ("other", "differs"),
    [
        (plan(1, {"references": ["var.a"], "constant_value": "${var.a}"}), False),
        (plan(1, {"references": ["var.b"]}), True),
        (plan(True, {"references": ["var.a"]}), True),
        (plan("1", {"references": ["var.a"]}), True),
    ],
)
def test_plans_differ_by_value_type_and_reference_but_not_by_syntax(other, differs):
    assert bool(plan_differences(plan(1, {"references": ["var.a"]}), other, "optional(")) == differs


@pytest.mark.parametrize(("afters", "differs"), [([2], False), ([3], True), ([], True)])
def test_a_wrong_or_missing_effect_is_a_difference(afters, differs):
    arguments = {"x": {"input": ()}}
    effects = [
        {
            "address": "x.a",
            "action": "changed",
            "arguments": {"input": {"before": 1, "after": after}},
        }
        for after in afters
    ]
    planned = planned_effects(plan(1, {}), plan(2, {}), arguments)
    reported = reported_effects({"modules": [{"effects": effects}]}, arguments)
    assert bool(effect_differences(planned, reported)) == differs


def test_a_missing_engine_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EngineFailure, match="`tofu` is neither in"):
        Engine("opentofu", tmp_path, tmp_path)
