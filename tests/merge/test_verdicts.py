"""Nothing that an override file holds may vanish unreported."""

from pathlib import Path

import pytest

from tfoverride.engines import ENGINES
from tfoverride.merge.build import rules_for
from tfoverride.merge.model import VERDICTS
from tfoverride.merge.project import Project
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.module.grammar import ESCAPE, GRAMMARS
from tfoverride.syntax.body import Block, arguments_in
from tfoverride.workspace.disk import Disk

MODULES = sorted((Path(__file__).parents[1] / "cases").glob("*/*/module"))


def covers(item, argument):
    """A JSON property that turned out to be blocks is their header."""
    is_inside = item.start <= argument.start < item.end or item.header.start == argument.start
    return item.source is argument.source and is_inside


@pytest.mark.parametrize("engine", ENGINES.values(), ids=list(ENGINES))
def test_each_argument_of_an_override_file_gets_exactly_one_verdict(engine):
    checked = 0
    for directory in MODULES:
        merge = Project(Disk(), engine).merge(str(directory))
        targets = [*merge.targets.values(), *merge.unmatched_blocks]
        decisions = [d for t in targets for c in t.cascades.values() for d in c.decisions]
        judged = [d.entry.items for d in decisions if d.outcome in VERDICTS]
        for file in merge.module.override_files:
            for argument in arguments_in(item for item in file.items if isinstance(item, Block)):
                verdicts = sum(any(covers(item, argument) for item in items) for items in judged)
                # A provider's alias is part of its address.
                assert verdicts == (argument.name != "alias"), (directory, argument.name)
                checked += 1
    assert checked > 300


def patterns(grammar, path):
    yield from (f"{path}.{name}" for name in grammar.arguments if name != "alias")
    if grammar.rest:
        yield f"{path}.?"
    for name, inner in grammar.blocks.items():
        if inner.merges and name != ESCAPE:
            yield from patterns(inner, f"{path}.{name}")
        elif name not in (ESCAPE, "dynamic", "cloud"):
            yield f"{path}.{name}"


@pytest.mark.parametrize("engine", ENGINES.values(), ids=list(ENGINES))
def test_every_slot_of_the_grammar_has_a_rule(engine):
    grammars = {t: s for t, s in GRAMMARS[engine].blocks.items() if t in ADDRESSED_TYPES}
    slots = [pattern for type, grammar in grammars.items() for pattern in patterns(grammar, type)]
    general = {"json-empty-blocks"}
    unruled = [s for s in slots if {rule.name for rule in rules_for(engine, s)} <= general]
    assert len(slots) > 60 and unruled == []
