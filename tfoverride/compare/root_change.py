"""One root at two revisions: how its source differs, and the comparison that starts from there."""

from collections.abc import Iterator, Sequence

from tfoverride.compare.affected import StartingPoint
from tfoverride.compare.comparison import Impact, compare
from tfoverride.compare.edits import (
    BeatenEdit,
    EditedBlock,
    ModuleEdits,
    SettingEdit,
    UnitEdit,
    beaten_edits,
    edited_inputs,
    same_entry,
    unit_edits,
)
from tfoverride.compare.file_readers import Reader, file_readers, may_read
from tfoverride.compare.masking import MaskedEdit, Sharers
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module.address import Address
from tfoverride.records import Record, replace
from tfoverride.roots.changes import ChangedFiles
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import is_constant


class RootChange(Record):
    """One root at two revisions, and how its source differs. Checks and reports read this.

    A revision that lacks the root has an empty module in its place.
    """

    old: Configuration
    new: Configuration
    modules: Sequence[ModuleEdits] = ()
    masked: Sequence[MaskedEdit] = ()
    # One entry for each of the `masked` edits.
    sharers: Sequence[Sharers] = ()
    # Why the old revision does not load, if it does not.
    old_problem: str | None = None

    @property
    def either(self) -> Configuration:
        """The later revision that has the root."""
        return self.new if self.new.root.module.files else self.old

    @property
    def old_name(self) -> str | None:
        """Its old directory, if it is renamed."""
        return self.old.setup.name if self.old.setup.name != self.new.setup.name else None

    @property
    def why_unknown(self) -> str:
        """Why the module of a Terragrunt unit cannot be had at one revision, or at both."""
        old, new = map(_why_unknown, (self.old, self.new))
        if new:
            return f"the unit's module cannot be read: {new}"
        return old and f"the unit's old module cannot be read: {old}"

    @property
    def is_one_sided(self) -> bool:
        """Whether one revision has the unit's module, and the other's is unknown."""
        has_both = bool(self.old.root.module.files and self.new.root.module.files)
        return has_both and bool(_why_unknown(self.old)) != bool(_why_unknown(self.new))

    @property
    def has_values(self) -> bool:
        """A variable file that cannot be read must not pass for one that sets nothing."""
        has_both = self.new.has_values and self.old_problem is None and not self.is_one_sided
        return has_both and not self.new.inputs.errors

    @property
    def beaten(self) -> list[BeatenEdit]:
        return list(beaten_edits(self.old, self.new)) if self.has_values else []

    @property
    def unit_edits(self) -> list[UnitEdit]:
        """Those that can have an effect."""
        lost = {edit.name for edit in self.beaten} | set(self.unused_inputs)
        edits = unit_edits(self.old, self.new)
        return [edit for edit in edits if _input_name(edit) not in lost]

    @property
    def unused_inputs(self) -> dict[str, UnitEdit]:
        """The edits of a unit's inputs for which the module has no variable, by name."""
        # A generated file that we lack may declare any variable.
        if self.why_unknown or not self.has_values or self.new.root.module.unavailable:
            return {}
        edits = {_input_name(edit): edit for edit in unit_edits(self.old, self.new)}
        declared = {*self.old.root.targets, *self.new.root.targets}
        return {
            name: edit
            for name, edit in edits.items()
            if name and Address("variable", (name,)) not in declared
        }


def _why_unknown(side: Configuration) -> str:
    return side.setup.unit.why_unknown if side.setup.unit else ""


def _input_name(edit: UnitEdit) -> str:
    kind, _, name = edit.name.partition(".")
    return name if kind == "inputs" else ""


def compare_revisions(change: RootChange, files: ChangedFiles) -> Impact | None:
    """The effects of a change, or None if one of its sides has no values."""
    if not change.has_values:
        return None
    return compare(change.old.after, change.new.after, _edited(change, files), is_edit=True)


def edits_an_override(change: RootChange) -> bool:
    blocks = (block for module in change.modules for block in module.blocks.values())
    edits = (edit for block in blocks for edit in block.settings.values() if edit.is_changed)
    return any(entry and entry.layer for edit in edits for entry in (edit.before, edit.after))


def _edited(change: RootChange, files: ChangedFiles) -> Iterator[StartingPoint]:
    old, new = change.old, change.new
    by_merge = {module.new: module for module in change.modules}
    readers = file_readers(new.after)
    reads_a_changed_file = may_read(readers, files, new)
    # Of two starting points for one setting the later counts, so the more telling come last.
    for reader in readers:
        if not reader.has_value:
            yield _at_reader(reader)
    for call in new.after.root.descendants():
        if module := by_merge.get(call.merge):
            for block in module.blocks.values():
                if block.address.type != "terraform":
                    yield from _in_block(call.path, block)
    for name, given in edited_inputs(old, new).items():
        address = Address("variable", (name,))
        if target := new.root.targets.get(address):
            at = (given and given.at) or target.first_block.header
            yield StartingPoint((), address, meta_arguments.VALUE, at, is_in_diff=False)
    if reads_a_changed_file:
        for reader in readers:
            if reader.may_differ(old, new):
                yield replace(_at_reader(reader), at=reader.entry.at)


def _at_reader(reader: Reader) -> StartingPoint:
    return StartingPoint(reader.module_path, reader.target.address, reader.slot, is_in_diff=False)


def _in_block(path: tuple[str, ...], block: EditedBlock) -> Iterator[StartingPoint]:
    target = block.new or block.old
    assert target
    header = target.first_block.header
    if block.old and block.new:
        yield StartingPoint(path, block.address)
    else:
        yield StartingPoint(path, block.address, at=header)
        # This reaches all its settings, and so those that it had before it was moved.
        yield StartingPoint(path, block.address, meta_arguments.COUNT)
    if block.address.type == "variable" and (type := block.settings.get(meta_arguments.TYPE)):
        # The defaults in the base's type apply even where an override replaces the type.
        had, has = (side.before if side else None for side in (type.old, type.new))
        if not same_entry(had, has):
            at = has.at if has else header
            yield StartingPoint(path, block.address, meta_arguments.TYPE, at, is_in_diff=False)
    for slot, setting in block.settings.items():
        if setting.is_changed:
            at = setting.after.at if setting.after else header
            # The diff shows a new block as a whole, and not against the one that it is moved from.
            is_in_diff = bool(block.old and block.new) and not path and _is_plain(setting)
            yield StartingPoint(path, block.address, slot, at, is_in_diff=is_in_diff)


def _is_plain(setting: SettingEdit) -> bool:
    """Whether the diff of its text says all about its value, so that no effect need repeat it."""
    items = [item for entry in (setting.before, setting.after) if entry for item in entry.items]
    return all(is_constant(argument.expr) for argument in arguments_in(items))
