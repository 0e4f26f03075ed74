"""Variables and locals that overrides cut off from all that would use them."""

from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.lang.references import references
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.syntax.body import Block, Item, arguments_in

# These blocks can refer to a value, and no override can replace them.
_UNMERGED_USERS = ("check", "import", "removed")


class Use(NamedTuple):
    """One setting of one module."""

    merge: Merge
    target: Target
    slot: Slot

    @property
    def entry(self) -> Entry | None:
        return self.target.entry(self.slot)


class _Users(NamedTuple):
    """The settings that refer to one value: those in effect, and those that overrides replace."""

    effective: list[Use]
    replaced: list[Use]


class _ModuleUsers(NamedTuple):
    """The users of each variable and local of a module."""

    of: dict[Address, _Users]
    always_used: set[Address]


class Uses:
    """Follows a value through locals and module inputs to the settings that it ends in."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules: dict[Merge, _ModuleUsers] = {}
        self._answers: dict[tuple[Merge, Address], list[Use] | None] = {}

    def cutting_off(self, merge: Merge, address: Address) -> list[Use]:
        """The overridden settings that would use a variable or a local, if nothing else does."""
        return self._replaced_uses(merge, address) or []

    def cutting_off_input(self, merge: Merge, call: Target, name: str) -> list[Use]:
        """The same for one input of a module call."""
        return self._replaced_in_child(merge, call, name) or []

    def _replaced_uses(self, merge: Merge, address: Address) -> list[Use] | None:
        """None if the value has a use that is in effect."""
        if (merge, address) not in self._answers:
            # A value that leads back to itself counts as used.
            self._answers[merge, address] = None
            self._answers[merge, address] = self._follow(merge, address)
        return self._answers[merge, address]

    def _follow(self, merge: Merge, address: Address) -> list[Use] | None:
        module = self._users_in(merge)
        if address in module.always_used:
            return None
        users = module.of.get(address, _Users([], []))
        found = list(users.replaced)
        for _, target, slot in users.effective:
            if target.address.type == "locals":
                further = self._replaced_uses(merge, target.address)
            elif target.address.type == "module" and not slot.is_meta:
                further = self._replaced_in_child(merge, target, slot.name)
            else:
                return None
            if further is None:
                return None
            found += further
        return list(dict.fromkeys(found))

    def _replaced_in_child(self, merge: Merge, call: Target, name: str) -> list[Use] | None:
        directory = self._project.child_directory(merge, call)
        if directory is None:
            return None
        return self._replaced_uses(self._project.merge(directory), Address("variable", (name,)))

    def _users_in(self, merge: Merge) -> _ModuleUsers:
        if merge not in self._modules:
            self._modules[merge] = _index(merge)
        return self._modules[merge]


def _index(merge: Merge) -> _ModuleUsers:
    module = _ModuleUsers({}, set())
    for target in merge.targets.values():
        for slot, cascade in target.cascades.items():
            use = Use(merge, target, slot)
            effective = _named_in(cascade.after.items) if cascade.after else set()
            # A variable's own validation does nothing with its value.
            for address in effective - {target.address}:
                module.of.setdefault(address, _Users([], [])).effective.append(use)
            if cascade.before and cascade.after and cascade.before is not cascade.after:
                for address in _named_in(cascade.before.items) - effective:
                    module.of.setdefault(address, _Users([], [])).replaced.append(use)
    module.always_used.update(_named_in(_unmerged_users(merge)))
    return module


def _unmerged_users(merge: Merge) -> list[Block]:
    return [block for block in merge.module.base_blocks if block.type in _UNMERGED_USERS]


def _named_in(items: Iterable[Item]) -> set[Address]:
    """The variables and locals that these items refer to."""
    found = set()
    for argument in arguments_in(items):
        for reference in references(argument.expr):
            if reference.root in ("var", "local") and reference.steps:
                found.add(Address(TYPE_OF_PREFIX[reference.root], (str(reference.steps[0]),)))
    return found
