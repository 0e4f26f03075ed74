"""What is known about one root once both its revisions are loaded."""

from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.compare.edits import ModuleEdits
from tfoverride.compare.inputs import BeatenEdit, beaten_edits
from tfoverride.compare.masking import MaskedEdit
from tfoverride.compare.sharing import Sharers
from tfoverride.evaluate.configuration import Configuration


class RootChange(NamedTuple):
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
    def beaten(self) -> list[BeatenEdit]:
        return list(beaten_edits(self.old, self.new)) if self.has_values else []

    @property
    def has_values(self) -> bool:
        return self.new.has_values and self.old_problem is None
