"""The source diff of a Terragrunt unit: what its `source`, inputs and state come to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.variables import declared_marks
from tfoverride.merge.model import Side, SlotChange
from tfoverride.module.address import Address
from tfoverride.report import redact
from tfoverride.report.model import Block, Layer, LayerOutcome, Setting, Snippet
from tfoverride.report.source_lines import source_lines
from tfoverride.terragrunt.inputs import Input
from tfoverride.values.identity import identity_of
from tfoverride.values.printing import MASKED, UNKNOWN_TEXT

if TYPE_CHECKING:
    from tfoverride.compare.inputs import UnitEdit
    from tfoverride.compare.root_change import RootChange

# Any other setting, such as a hook or a generated file, is text that may hold a secret anywhere.
_SHOWN = ("inputs.", "values.", "source", "terraform.source", "remote_state.config")


def unit_blocks(change: RootChange) -> Iterator[Block]:
    settings = [
        _setting(change, edit) for edit in change.unit_edits if edit.name.startswith(_SHOWN)
    ]
    if settings:
        first = settings[0].after or settings[0].before
        assert first
        yield Block("terragrunt", first.place, (), tuple(settings), "terragrunt", ())


def _setting(change: RootChange, edit: UnitEdit) -> Setting:
    before = edit.before and _layer(change, change.old, edit.name, edit.before)
    after = edit.after and _layer(change, change.new, edit.name, edit.after)
    kind = SlotChange.REPLACED
    if not (before and after):
        kind = SlotChange.ADDED if after else SlotChange.REMOVED
    layers = (after,) if after else ()
    return Setting(edit.name, kind, None, before, after, layers, (), (), True, None)


def _layer(change: RootChange, side: Configuration, name: str, given: Input) -> Layer:
    value = side.redactor.mark_by_name(name.rpartition(".")[2], given.value)
    # An input is as secret as the variable that takes it, at either revision.
    for each in (change.old, change.new):
        address = Address("variable", (name.removeprefix("inputs."),))
        if variable := each.root.targets.get(address):
            value = value.marked(declared_marks(variable, Side.AFTER))
            value = each.redactor.mark(each.root, variable, "default", value)
    text = side.redactor.console(value)
    text = text.replace("(sensitive value)", MASKED).replace(UNKNOWN_TEXT, "(unknown)")
    if not (value.is_known or side.redactor.hides(value)):
        text = f"(unknown: {value.reason})"
    secrets = [hash(identity_of(value).digest)] * text.count(MASKED)
    snippet = Snippet(name, source_lines(text, "", secrets))
    place = redact.place(given.at)
    return Layer(*place, text, LayerOutcome.EFFECTIVE, None, None, False, (snippet,), None)
