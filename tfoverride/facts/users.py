"""Finds the settings that refer to a block, and the values that overrides cut off from all users.

Finding every reference in a module would take a fifth of the time of `check -r`. Splitting text
into words is far cheaper, and a setting can only refer to a block whose name is among its words.
So the words lead to a few blocks, then to a few of their settings, and only those are searched.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from tfoverride.facts.references import named_block, named_output, references_in
from tfoverride.lang.references import Reference, references
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import Record, remembered
from tfoverride.syntax.body import Item, arguments_in

# These blocks can refer to a value, and no override can replace them.
_UNMERGED = ("check", "import", "removed")
# All but `-` and `_`, which names may hold.
_PUNCTUATION = b"!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~"
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


class User(Record):
    """A setting that refers to a block."""

    target: Target
    slot: Slot


class Users:
    """Who refers to what in one merged module. Get it from `users_in`."""

    def __init__(self, merge: Merge) -> None:
        self._targets = merge.targets
        self._module = merge.module
        self._blocks_by_word: defaultdict[str, list[Target]] = defaultdict(list)
        self._settings_by_word: defaultdict[str, list[User]] = defaultdict(list)
        self._seen: set[Target | User] = set()
        # By the block that is used and, for a module call, by the output. None is all outputs.
        self._users: dict[Address, dict[str | None, list[User]]] = {}
        self._former_users: dict[Address, list[User]] = {}
        for target in merge.targets.values():
            self._add_block(target)

    def of(self, address: Address, output: str | None = None) -> list[User]:
        """The settings in effect that refer to a block. `output` narrows a call to one output."""
        self._search_for(address)
        by_output = self._users.get(address, {})
        wanted = [None, output] if output else by_output
        return [user for name in wanted for user in by_output.get(name, ())]

    def former(self, address: Address) -> list[User]:
        """The settings that refer to a block in the base, and not once they are overridden."""
        self._search_for(address)
        return self._former_users.get(address, [])

    @cached_property
    def used_by_unmerged_blocks(self) -> set[Address]:
        blocks = [block for block in self._module.base_blocks if block.type in _UNMERGED]
        return {named[0] for named in map(named_block, _all_references(blocks)) if named}

    def _search_for(self, address: Address) -> None:
        rarest = min(address.names, key=lambda name: len(self._blocks_by_word.get(name, ())))
        for target in self._blocks_by_word.pop(rarest, ()):
            self._add_settings(target)
        for user in self._settings_by_word.pop(rarest, ()):
            self._add_references(user)

    def _add_block(self, target: Target) -> None:
        items = [item for block in target.bases + target.overrides for item in block.body]
        if target.address.type == "variable":
            # Nothing else in a variable can hold a reference, and descriptions are long.
            items = [item for item in items if item.name == "validation"]
        words = _words(items)
        if words is None:
            self._add_settings(target)
            return
        for word in words:
            self._blocks_by_word[word].append(target)

    def _add_settings(self, target: Target) -> None:
        if target in self._seen:
            return
        self._seen.add(target)
        before, after = target.settings(Side.BEFORE), target.settings(Side.AFTER)
        for slot, entry in after.items():
            replaced = before.get(slot) if entry.layer else None
            words = _words(entry.items + replaced.items if replaced else entry.items)
            if words is None:
                self._add_references(User(target, slot))
                continue
            for word in words:
                self._settings_by_word[word].append(User(target, slot))

    def _add_references(self, user: User) -> None:
        if user in self._seen:
            return
        self._seen.add(user)
        used = dict.fromkeys(self._used_by(user, Side.AFTER))
        for address, output in used:
            self._users.setdefault(address, {}).setdefault(output, []).append(user)
        entry = user.target.entry(user.slot)
        if entry and entry.layer:
            had = {address for address, _ in self._used_by(user, Side.BEFORE)}
            for address in had.difference(address for address, _ in used):
                self._former_users.setdefault(address, []).append(user)

    def _used_by(self, user: User, side: Side) -> Iterator[tuple[Address, str | None]]:
        entry = user.target.entry(user.slot, side)
        if entry is None:
            return
        found: Iterable[Reference] = references_in(user.target, user.slot, side)
        if user.slot.is_meta and not found:
            # Some meta-arguments name blocks and are never evaluated, as `replace_triggered_by`.
            found = _all_references(entry.items)
        for reference in found:
            if named := named_block(reference):
                # A block that a change has deleted may still have users.
                address, _ = named
                call = self._targets.get(address) if address.type == "module" else None
                yield address, named_output(reference, call, side) if call else None


users_in = remembered(Users)


def _all_references(items: Iterable[Item]) -> Iterable[Reference]:
    return (each for argument in arguments_in(items) for each in references(argument.expr))


def _words(items: Sequence[Item]) -> set[str] | None:
    """None where escapes or Unicode normalisation could spell a name in another way."""
    if not items:
        return set()
    text = " ".join([item.source.text[item.start : item.end] for item in items])
    if not text.isascii() or any(item.json for item in items):
        return None
    return set(text.encode().translate(_TO_SPACES).decode().split())


class Use(Record):
    """One setting of one module."""

    merge: Merge
    target: Target
    slot: Slot

    @property
    def entry(self) -> Entry | None:
        return self.target.entry(self.slot)


class CutOff:
    """Follows a value through locals and module inputs to the settings that it ends in."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._answers: dict[tuple[Merge, Address], list[Use] | None] = {}

    def by(self, merge: Merge, target: Target, slot: Slot) -> list[Use]:
        """The overridden settings that would use a setting's value, if nothing else does."""
        if target.address.type == "variable" and slot.name in ("value", "default"):
            return self._former_uses(merge, target.address) or []
        return self._passed_on(merge, target, slot) or []

    def _passed_on(self, merge: Merge, target: Target, slot: Slot) -> list[Use] | None:
        """None if the setting is itself a use, or leads to one that is in effect."""
        if target.address.type == "locals":
            return self._former_uses(merge, target.address)
        if target.address.type != "module" or slot.is_meta:
            return None
        directory = self._project.child_directory(merge, target)
        if directory is None:
            return None
        return self._former_uses(self._project.merge(directory), Address("variable", slot.path))

    def _former_uses(self, merge: Merge, address: Address) -> list[Use] | None:
        if (merge, address) not in self._answers:
            # A value that leads back to itself counts as used.
            self._answers[merge, address] = None
            self._answers[merge, address] = self._follow(merge, address)
        return self._answers[merge, address]

    def _follow(self, merge: Merge, address: Address) -> list[Use] | None:
        users = users_in(merge)
        if address in users.used_by_unmerged_blocks:
            return None
        found = [Use(merge, user.target, user.slot) for user in users.former(address)]
        # A variable's own validation does nothing with its value.
        for user in (each for each in users.of(address) if each.target.address != address):
            further = self._passed_on(merge, user.target, user.slot)
            if further is None:
                return None
            found += further
        return list(dict.fromkeys(found))
