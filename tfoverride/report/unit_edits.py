"""The source diff of a Terragrunt unit: what its `source`, inputs and state come to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.variables import declared_marks
from tfoverride.merge.model import Side, SlotChange
from tfoverride.merge.slots import STATE
from tfoverride.module.address import Address
from tfoverride.report import redact
from tfoverride.report.model import Block, Layer, LayerOutcome, Setting, Snippet
from tfoverride.report.source_lines import source_lines
from tfoverride.terragrunt.config import attributes
from tfoverride.terragrunt.inputs import Input
from tfoverride.values.identity import difference, identity_of
from tfoverride.values.printing import MASKED, UNKNOWN, UNKNOWN_TEXT, inline

if TYPE_CHECKING:
    from tfoverride.compare.edits import EditedBlock
    from tfoverride.compare.inputs import UnitEdit
    from tfoverride.compare.root_change import RootChange

_STATE = ("remote_state.backend", "remote_state.config")
# Any other setting, such as a hook or a generated file, is text that may hold a secret anywhere.
_SHOWN = ("inputs.", "values.", "source", "terraform.source", *_STATE)


def unit_blocks(change: RootChange) -> Iterator[Block]:
    shown = [edit for edit in change.unit_edits if edit.name.startswith(_SHOWN)]
    settings = [_setting(change, part) for edit in shown for part in _parts(edit)]
    if settings:
        first = settings[0].after or settings[0].before
        assert first
        yield Block("terragrunt", first.place, (), tuple(settings), "terragrunt", ())


def repeats_remote_state(change: RootChange, block: EditedBlock) -> bool:
    """Whether a block differs only in the backend that an edited `remote_state` generates."""
    edited = {slot: edit for slot, edit in block.settings.items() if edit.is_changed}
    if edited.keys() != {STATE} or not any(edit.name in _STATE for edit in change.unit_edits):
        return False
    sides = filter(None, (edited[STATE].before, edited[STATE].after))
    return all(entry.blocks[0].source.generated for entry in sides)


def _parts(edit: UnitEdit) -> Iterator[UnitEdit]:
    """Each setting of the state by itself, so that what is known of an unknown one shows."""
    name, before, after = edit
    had, has = (attributes(side.value) if side else None for side in (before, after))
    if name != "remote_state.config" or not (before and after and had and has):
        yield edit
        return
    for key in {**has, **had}:
        if difference(had.get(key), has.get(key)):
            was = Input(had[key], before.at) if key in had else None
            now = Input(has[key], after.at) if key in has else None
            yield edit._replace(name=f"{name}.{key}", before=was, after=now)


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
        known = side.redactor.plain(value, known_parts=True)
        text = f"(unknown: {value.reason})" if known is UNKNOWN else inline(known)
    secrets = [hash(identity_of(value).digest)] * text.count(MASKED)
    snippet = Snippet(name, source_lines(text, "", secrets))
    place = redact.place(given.at)
    return Layer(*place, text, LayerOutcome.EFFECTIVE, None, None, False, (snippet,), None)
