"""What is known about one root once both its revisions are loaded."""

from collections.abc import Sequence

from tfoverride.compare.edits import ModuleEdits
from tfoverride.compare.inputs import BeatenEdit, UnitEdit, beaten_edits, unit_edits
from tfoverride.compare.masking import MaskedEdit
from tfoverride.compare.sharing import Sharers
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module.address import Address
from tfoverride.records import Record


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
        if self.why_unknown or not self.has_values:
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
