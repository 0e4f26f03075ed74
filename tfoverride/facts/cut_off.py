"""Variables and locals that overrides cut off from all that would use them."""

from typing import NamedTuple

from tfoverride.facts.users import users_in
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.project import Project
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address


class Use(NamedTuple):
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
        found = [Use(merge, *user) for user in users.former(address)]
        for target, slot in users.of(address):
            # A variable's own validation does nothing with its value.
            further = [] if target.address == address else self._passed_on(merge, target, slot)
            if further is None:
                return None
            found += further
        return list(dict.fromkeys(found))
