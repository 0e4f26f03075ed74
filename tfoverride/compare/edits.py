"""How the source and the inputs that are in effect differ between two revisions."""

import os
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.inputs import Given
from tfoverride.merge.model import Cascade, Merge, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import ADDRESSED_TYPES, Address
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import read_config
from tfoverride.records import Record
from tfoverride.roots.since import Change
from tfoverride.secrets.unparsed import unread_words
from tfoverride.syntax.body import Block
from tfoverride.syntax.equivalence import expression_meaning, meaning, same_meaning
from tfoverride.terragrunt.unit import Input
from tfoverride.values.identity import difference, identity_of
from tfoverride.values.value import Value
from tfoverride.workspace.paths import shown_path

_PARSED_SUFFIXES = (".tf", ".tofu", ".tfvars", ".tfbackend", ".hcl", ".json")


class SettingEdit(Record):
    """One slot at both revisions. A side is None where no file writes in it."""

    old: Cascade | None
    new: Cascade | None
    # Whether what is in effect differs.
    is_changed: bool

    @property
    def before(self) -> Entry | None:
        """What was in effect at the old revision."""
        return self.old.after if self.old else None

    @property
    def after(self) -> Entry | None:
        """What is in effect now."""
        return self.new.after if self.new else None


class EditedBlock(Record):
    """A block whose text differs in some file, with all its settings.

    A side is None where that revision does not have the block.
    """

    address: Address
    old: Target | None
    new: Target | None
    settings: Mapping[Slot, SettingEdit]

    @property
    def is_changed(self) -> bool:
        """Whether it differs in effect, and not only in layout or under an override."""
        if self.old is None or self.new is None:
            return True
        return any(setting.is_changed for setting in self.settings.values())


class ModuleEdits(Record):
    """One directory that both revisions load, with its edited blocks in the new one's order."""

    old: Merge
    new: Merge
    blocks: Mapping[Address, EditedBlock]


def same_entry(old: Entry | None, new: Entry | None) -> bool:
    if old is None or new is None:
        return old is new
    # Most settings of an edited block keep their text, which is far quicker to compare.
    had, has = ([item.span.text for item in entry.items] for entry in (old, new))
    is_native = not any(item.json for item in old.items + new.items)
    return (is_native and had == has) or same_meaning(old.items, new.items)


def is_edited(change: Change, path: str) -> bool:
    """Whether a changed file differs in more than its layout and its comments."""
    if not path.endswith(_PARSED_SUFFIXES):
        return True
    meanings = set()
    for workspace in (change.old.workspace, change.new.workspace):
        if not workspace.exists(path):
            return True
        _, (items, errors) = read_config(workspace, path, VARIABLE_FILE)
        if errors:
            return True
        meanings.add(meaning(items))
    return len(meanings) > 1


def module_edits(old: Configuration, new: Configuration) -> list[ModuleEdits]:
    """The edits of a root and its children.

    A child that only one revision calls has none: its caller's edit accounts for all of it.
    """
    old_merges = {merge.directory: merge for merge in old.merges}
    # The root may be elsewhere now, and then the same sources lead to other directories.
    for merge in old.merges if old.root.directory != new.root.directory else ():
        from_root = os.path.relpath(merge.directory, old.root.directory)
        old_merges[shown_path(os.path.join(new.root.directory, from_root))] = merge
    found = []
    for merge in new.merges:
        if earlier := old_merges.get(merge.directory):
            found.append(edits_between(earlier, merge))
    return found


def edits_between(old: Merge, new: Merge) -> ModuleEdits:
    return ModuleEdits(old, new, {edit.address: edit for edit in _block_edits(old, new)})


def _block_edits(old: Merge, new: Merge) -> Iterator[EditedBlock]:
    unread = set[str]().union(*unread_words(old), *unread_words(new))
    for address in {**new.targets, **old.targets}:
        was = old.targets.get(address)
        now = new.targets.get(address)
        if was and now and _texts(was) == _texts(now):
            continue
        # The side that lacks the block may have it in a file that could not be parsed.
        name = address.names[-1] if address.names else address.type
        if not (was and now) and name in unread:
            continue
        old_cascades = was.cascades if was else {}
        new_cascades = now.cascades if now else {}
        settings = {}
        for slot in {**new_cascades, **old_cascades}:
            had, has = old_cascades.get(slot), new_cascades.get(slot)
            is_changed = not same_entry(had.after if had else None, has.after if has else None)
            settings[slot] = SettingEdit(had, has, is_changed)
        yield EditedBlock(address, was, now, settings)


def _texts(target: Target) -> tuple[list[str], list[str]]:
    bases = [block.span.text for block in target.bases]
    overrides = [block.span.text for block in target.overrides]
    return bases, overrides


def other_edited_blocks(old: Merge, new: Merge) -> list[Block]:
    """Those with no address, such as `import`: the new ones, and the old ones that are gone."""
    had = _other_blocks(old)
    has = _other_blocks(new)
    come = _not_among(has, had)
    edited = {(block.type, block.labels) for block in come}
    gone = [block for block in _not_among(had, has) if (block.type, block.labels) not in edited]
    return come + gone


def _not_among(blocks: list[Block], others: list[Block]) -> list[Block]:
    known = {meaning([block]) for block in others}
    return [block for block in blocks if meaning([block]) not in known]


def _other_blocks(merge: Merge) -> list[Block]:
    with_address = (*ADDRESSED_TYPES, "locals")
    return [block for block in merge.module.base_blocks if block.type not in with_address]


def edited_inputs(old: Configuration, new: Configuration) -> dict[str, Given | None]:
    """Each variable that is given something else than before, with what it is given now."""
    had = old.inputs.given
    has = new.inputs.given
    names = [name for name in {**has, **had} if _meaning(had.get(name)) != _meaning(has.get(name))]
    if difference(old.inputs.others, new.inputs.others):
        # The inputs whose names are not known may set any other variable.
        declared = (variable.address.names[0] for variable in new.root.of_type("variable"))
        names += [name for name in declared if name not in has]
    return {name: has.get(name) for name in names}


class BeatenEdit(NamedTuple):
    """An edit of the value that `origin` gives a variable, where `winner` gives one later."""

    name: str
    origin: str
    winner: str


def beaten_edits(old: Configuration, new: Configuration) -> Iterator[BeatenEdit]:
    had = {(name, given.origin): given for name, given in old.inputs.every}
    has = {(name, given.origin): given for name, given in new.inputs.every}
    edited = edited_inputs(old, new)
    for (name, origin), given in has.items():
        winner = new.inputs.given.get(name, given)
        # A value that has only moved to another file, or caught up with the winner, is not lost.
        is_lost = _meaning(given) not in (_meaning(had.get((name, origin))), _meaning(winner))
        if is_lost and name not in edited:
            yield BeatenEdit(name, origin, winner.origin)


class UnitEdit(NamedTuple):
    """One setting of a Terragrunt unit at two revisions. A side is None where it is not set."""

    name: str
    before: Input | None
    after: Input | None


def has_unread_unit(old: Configuration, new: Configuration) -> bool:
    return any(side.setup.unit and side.setup.unit.is_unread for side in (old, new))


def unit_edits(old: Configuration, new: Configuration) -> Iterator[UnitEdit]:
    if has_unread_unit(old, new):
        return
    had, has = (side.setup.unit.settings if side.setup.unit else {} for side in (old, new))
    for name in {**has, **had}:
        # An input that is not named may be among those whose names are not known.
        others = "inputs" if name.startswith("inputs.") else name
        before, after = (side.get(name) or side.get(others) for side in (had, has))
        if difference(before and before.value, after and after.value):
            yield UnitEdit(name, before, after)


def _meaning(given: Given | None) -> Hashable:
    if given is None:
        return None
    if isinstance(given.written, str):
        return given.written
    if isinstance(given.written, Value):
        return identity_of(given.written).digest
    return expression_meaning(given.written)
