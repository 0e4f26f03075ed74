"""What the real engines recorded, through whole-module evaluation."""

import shutil
from functools import cache

import pytest

from tests.evaluate.support import CASES, Sides, plain, read_json, strict
from tfoverride.engines import ENGINES, TERRAFORM
from tfoverride.lang.errors import EvalError
from tfoverride.merge.model import Side
from tfoverride.syntax.errors import ParseError
from tfoverride.values.printing import to_console
from tfoverride.values.types import type_to_json
from tfoverride.values.value import Mark

SYNTAX = read_json((CASES / "syntax" / "expected.json").read_text("utf-8"))
ROWS = [
    read_json(line)
    for path in sorted((CASES / "expressions").glob("*.jsonl"))
    for line in path.read_text("utf-8").split("\n")
    if line
]
each_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)


@cache
def expression_module(engine):
    return Sides(CASES / "expressions" / "module", engine)


@each_engine
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_expression_has_the_recorded_result(row, engine):
    wanted, sides = row.get(engine.name, row["result"]), expression_module(engine)
    if "error" in wanted:
        with pytest.raises((EvalError, ParseError)):
            sides.value(row["expr"])
        return
    value = sides.value(row["expr"])
    if wanted.get("unknown"):
        assert value.reason
    else:
        assert plain(value) == strict(wanted["value"])
        assert type_to_json(value.type) == wanted["type"]
        assert value.contains(Mark.SENSITIVE) == wanted.get("sensitive", False)
    if engine is TERRAFORM and "console" in row:
        assert to_console(value) == row["console"]


@pytest.mark.parametrize("name", [name for name, case in SYNTAX.items() if "value" in case])
def test_syntax_case_has_the_recorded_value(name, tmp_path):
    shutil.copy(CASES / "syntax" / name, tmp_path / "main.tf")
    assert plain(Sides(tmp_path).value("local.v")) == strict(SYNTAX[name]["value"])


def value_case(folder, engine):
    expected = read_json((folder / "expected.json").read_text("utf-8"))
    has_sets = any("archive_file" in address for address in expected["after"]["instances"])
    schema = CASES / "schemas.json" if has_sets else None
    return Sides(folder / "module", engine, schema=schema), expected


each_case = pytest.mark.parametrize(
    "folder", sorted(p.parent for p in CASES.glob("values/*/expected.json")), ids=lambda p: p.name
)


@each_engine
@each_case
@pytest.mark.parametrize("side", Side, ids=lambda side: side.name.lower())
def test_module_has_the_recorded_instances_and_outputs(folder, engine, side):
    sides, expected = value_case(folder, engine)
    evaluation = sides.before if side is Side.BEFORE else sides.after
    wanted, found, sensitive = expected[side.name.lower()], {}, False
    for call in evaluation.root.descendants():
        for target in (*call.merge.of_type("data"), *call.merge.of_type("resource")):
            instances = evaluation.instances(call.path, target.address)
            addresses = [instance.address for instance in instances]
            assert addresses == [a for a in wanted["instances"] if a in addresses]
            for instance in instances:
                found[instance.address] = {n: plain(v) for n, v in instance.arguments.items()}
                sensitive |= any(v.contains(Mark.SENSITIVE) for v in instance.arguments.values())
    assert found == strict(wanted["instances"])
    outputs = {
        target.address.names[0]: evaluation.instances((), target.address)[0].arguments["value"]
        for target in sides.merge.of_type("output")
    }
    assert {name: plain(value) for name, value in outputs.items()} == strict(wanted["outputs"])
    sensitive |= any(value.contains(Mark.SENSITIVE) for value in outputs.values())
    assert sensitive == bool(wanted.get("sensitive"))


@each_engine
@each_case
def test_effects_are_exactly_the_recorded_differences(folder, engine):
    sides, expected = value_case(folder, engine)
    old, new = (
        strict(
            side["instances"] | {f"output.{n}": {"value": v} for n, v in side["outputs"].items()}
        )
        for side in (expected["before"], expected["after"])
    )
    wanted = {}
    for address in old | new:
        before, after = old.get(address, {}), new.get(address, {})
        pairs = {name: (before.get(name), after.get(name)) for name in before | after}
        action = "added" if address not in old else "removed" if address not in new else "changed"
        differing = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
        if differing or action != "changed":
            wanted[address] = action, differing
    impact = sides.impact()
    found = {}
    for effect in impact.effects:
        pairs = {name: (plain(c.before), plain(c.after)) for name, c in effect.arguments.items()}
        differing = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
        # The records are of first plans, which cannot tell a replacement from an update.
        action = effect.action if effect.action in ("added", "removed") else "changed"
        if differing or action != "changed":
            found[effect.address] = action, differing
    assert found == wanted
    assert impact.failures == impact.gave_up == []
