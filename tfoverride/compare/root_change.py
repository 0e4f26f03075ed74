"""What is known about one root once both its revisions are loaded."""

from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.compare.edits import ModuleEdits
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
    # The changed submodules that the root calls into, and that are not checked out.
    absent_submodules: Sequence[str] = ()

    @property
    def has_values(self) -> bool:
        return self.new.has_values and self.old_problem is None
