"""Parsed files are shared between roots and revisions, so nothing may change them."""

import json
from collections.abc import Mapping
from pathlib import Path

import pytest
from msgspec.structs import astuple

from tfoverride.engines import TERRAFORM
from tfoverride.merge.project import Project
from tfoverride.module import load
from tfoverride.records import Record
from tfoverride.source import Source
from tfoverride.syntax.tree import Node
from tfoverride.workspace.disk import Disk

CASES = Path(__file__).parents[1] / "cases"
MODULES = sorted(CASES.glob("merge/*/module"))
# Every case with JSON, where keys are read again as blocks, and a spread of the others.
SAMPLE = sorted({*MODULES[::8], *(path for path in MODULES if any(path.glob("*.tf.json")))})


def fingerprint(part):
    """All that can be reached from `part`, with the identity of each node."""
    if isinstance(part, Source):
        return part.path, part.text
    if isinstance(part, Node):
        return id(part), fingerprint(astuple(part))
    if isinstance(part, Record):
        return fingerprint(astuple(part))
    if isinstance(part, list | tuple):
        return [fingerprint(each) for each in part]
    return part


@pytest.fixture
def parsed(monkeypatch):
    """Each file that is loaded, with its fingerprint at that moment."""
    seen = []
    original = load.ParsedFiles.load

    def recording(*arguments):
        file = original(*arguments)
        seen.append((file, fingerprint(file)))
        return file

    monkeypatch.setattr(load.ParsedFiles, "load", recording)
    return seen


@pytest.mark.parametrize("directory", SAMPLE, ids=lambda path: path.parent.name)
def test_no_command_changes_a_parsed_file(directory, parsed, run):
    for command in ("preview", "merge"):
        run(command, "--schema", CASES / "schemas.json", cwd=directory)
    assert parsed and all(fingerprint(file) == before for file, before in parsed)


def test_reading_keys_inside_a_json_dynamic_block_makes_new_nodes(module, parsed, run):
    inner = {"dynamic": {"rule": {"for_each": [1], "content": {"port": 1}}}}
    body = {"dynamic": {"group": {"for_each": [1], "content": {"rules": inner}}}}
    module(
        {
            "main.tf.json": json.dumps({"resource": {"example_thing": {"a": body}}}),
            "override.tf": 'resource "example_thing" "a" { name = "b" }',
        }
    )
    assert 'dynamic "rule"' in run("merge").out
    assert parsed and all(fingerprint(file) == before for file, before in parsed)


def test_the_record_of_a_merge_refuses_changes(module):
    module({"main.tf": 'variable "a" {}\nlocals { b = 1 }', "override.tf": 'variable "a" {}'})
    merge = Project(Disk(), TERRAFORM).merge(".")
    for record in (merge, merge.module, *merge.targets.values()):
        for name in record.__struct_fields__:
            assert not isinstance(getattr(record, name), list | dict | set), name
            with pytest.raises(AttributeError):
                setattr(record, name, None)
    for target in merge.targets.values():
        assert isinstance(target.cascades, Mapping) and not isinstance(target.cascades, dict)
        assert all(isinstance(each.decisions, tuple) for each in target.cascades.values())


def test_finding_a_cycle_of_calls_leaves_the_merge_as_it_was(module):
    module({"main.tf": 'module "again" { source = "./" }'})
    project = Project(Disk(), TERRAFORM)
    merge = project.merge(".")
    assert [found.code for found in project.call_errors(merge)] == ["module-cycle"]
    assert merge.diagnostics == []
