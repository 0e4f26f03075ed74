"""The released surface. A name here may never be removed."""

import gc
import inspect
import re
from decimal import Decimal
from pathlib import Path

import pytest

import tfoverride

FILES = {
    "main.tf": """\
        variable "size" { default = 1 }
        variable "scale" { default = 1 }
        output "total" { value = var.size * var.scale }
        """,
    "override.tf": 'variable "size" { default = 2.5 }',
}


def test_report_has_blocks_decisions_and_effects(module):
    report = tfoverride.analyse(module(FILES), variables={"scale": "3"})
    (found,) = report.modules
    (setting,) = found.blocks[0].settings
    assert (found.blocks[0].address, found.blocks[0].base.line) == ("var.size", 1)
    assert [(layer.text, layer.outcome) for layer in setting.layers] == [
        ("1", "replaced"),
        ("2.5", "effective"),
    ]
    assert found.effects[0].arguments == {"value": {"before": 3, "after": Decimal("7.5")}}
    assert (report.has_changes, report.has_errors, report.diagnostics) == (True, False, ())


def test_problem_in_the_module_is_a_diagnostic_and_a_wrong_request_an_exception(module):
    directory = module({**FILES, "override.tf": 'variable "sise" {}'})
    assert [d.code for d in tfoverride.analyse(directory).diagnostics] == ["missing-base"]
    with pytest.raises(tfoverride.LoadError, match=r"override\.tf:1: Missing base variable"):
        tfoverride.load(directory)
    with pytest.raises(tfoverride.UsageError, match="no such directory"):
        tfoverride.analyse(directory / "nowhere")


def test_every_documented_field_and_keyword_exists():
    page = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| ([A-Z]\w+) \| (`.*) \|$", page)
    assert len(rows) == 8
    for record, fields in rows:
        named = set(re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", fields)))
        assert named <= set(dir(getattr(tfoverride, record)))
    for keyword in list(inspect.signature(tfoverride.analyse).parameters)[1:]:
        assert f"`{keyword}`" in page


def test_all_else_is_private():
    assert all(getattr(tfoverride, name) for name in tfoverride.__all__)
    with pytest.raises(AttributeError):
        tfoverride.Options  # noqa: B018


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_a_call_leaves_the_garbage_collector_as_it_was(switch, tmp_path):
    switch()
    was_enabled = gc.isenabled()
    try:
        with pytest.raises(tfoverride.UsageError):
            tfoverride.analyse(tmp_path / "missing")
        assert gc.isenabled() is was_enabled
    finally:
        gc.enable()
