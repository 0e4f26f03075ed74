"""What the rest of tfoverride needs to know about a unit."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tfoverride.terragrunt.inputs import UnitInputs
from tfoverride.workspace.working_copy import WorkingCopy


class Unit(NamedTuple):
    """A directory with a `terragrunt.hcl`, as Terragrunt would hand it to the engine.

    `arguments` has the `-var` and `-var-file` options that Terragrunt adds to a plan.
    `looked_at` has every path that its configuration asked about.
    """

    directory: str
    workspace: WorkingCopy
    inputs: UnitInputs
    arguments: Sequence[tuple[str, str]]
    engine: str | None
    looked_at: Collection[str]
