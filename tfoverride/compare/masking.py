"""Edits that change nothing, because an override that was not edited replaces them."""

from collections.abc import Iterator, Sequence

from tfoverride.compare.edited_parts import PartEdit, hidden_part_edits
from tfoverride.compare.edits import EditedBlock, ModuleEdits, SettingEdit, same_entry
from tfoverride.compare.inputs import edited_inputs
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.facts.users import CutOff, Use
from tfoverride.merge.model import Cascade, Merge, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import Record
from tfoverride.source import Span


class MaskedEdit(Record):
    """An edit at `at`, of one setting, and the overridden settings that keep it from any effect.

    An override that replaces the setting itself makes it `is_direct`. Otherwise the setting
    gives a value to a variable or a local that only those settings would use.
    """

    merge: Merge
    target: Target
    slot: Slot
    at: Span
    overridden: Sequence[Use]
    is_direct: bool
    old: Entry | None = None
    new: Entry | None = None
    parts: Sequence[PartEdit] = ()


def masked_edits(
    old: Configuration, new: Configuration, modules: Sequence[ModuleEdits]
) -> list[MaskedEdit]:
    if not (old.has_overrides and new.has_overrides):
        return []
    return list(_Search(old, new, modules).run())


class _Search:
    def __init__(
        self, old: Configuration, new: Configuration, modules: Sequence[ModuleEdits]
    ) -> None:
        self._old = old
        self._new = new
        self._modules = {module.new: module for module in modules}
        self._cut_off = CutOff(new.project)

    def run(self) -> Iterator[MaskedEdit]:
        for module in self._modules.values():
            for block in module.blocks.values():
                yield from self._in_block(module.new, block)
        for name, given in edited_inputs(self._old, self._new).items():
            target = self._new.root.targets.get(Address("variable", (name,)))
            if target and given and given.at:
                slot = meta_arguments.VALUE
                uses = self._cut_off.by(self._new.root, target, slot)
                if self._are_unedited(uses):
                    yield MaskedEdit(self._new.root, target, slot, given.at, uses, is_direct=False)

    def _in_block(self, merge: Merge, block: EditedBlock) -> Iterator[MaskedEdit]:
        if block.old is None or block.new is None:
            return
        for slot, setting in block.settings.items():
            if not setting.is_changed:
                yield from self._under_override(Use(merge, block.new, slot), setting)
            elif setting.after:
                uses = self._cut_off.by(merge, block.new, slot)
                if self._are_unedited(uses):
                    at = setting.after.at
                    yield MaskedEdit(merge, block.new, slot, at, uses, is_direct=False)

    def _under_override(self, use: Use, setting: SettingEdit) -> Iterator[MaskedEdit]:
        override = setting.after
        if not (setting.old and setting.new and setting.before and override):
            return
        if not (setting.before.layer and override.layer):
            return
        is_type = use.target.address.type == "variable" and use.slot == meta_arguments.TYPE
        for old, new in _losers(setting.old, setting.new):
            if same_entry(old, new) or same_entry(new, override):
                continue
            redactors = (self._old.redactor, self._new.redactor)
            parts, at = hidden_part_edits(old, new, override, redactors, is_type)
            if parts:
                at = at or (new.at if new else use.target.first_block.header)
                yield MaskedEdit(use.merge, use.target, use.slot, at, [use], True, old, new, parts)

    def _are_unedited(self, uses: Sequence[Use]) -> bool:
        """Whether there are any, and each has in effect what it had at the old revision."""
        for use in uses:
            if use.merge not in self._modules:
                return False
            block = self._modules[use.merge].blocks.get(use.target.address)
            if block and block.settings[use.slot].is_changed:
                return False
        return bool(uses)


def _losers(old: Cascade, new: Cascade) -> Iterator[tuple[Entry | None, Entry | None]]:
    """What the base wrote at each revision, and then what each shadowed override did."""
    yield old.before, new.before
    earlier = {decision.entry.file: decision.entry for decision in old.shadowed}
    for decision in new.shadowed:
        if decision.entry.file in earlier:
            yield earlier[decision.entry.file], decision.entry
