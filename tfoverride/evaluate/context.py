"""What all the parts of one evaluation share."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from tfoverride import limits
from tfoverride.evaluate.failures import Failure
from tfoverride.evaluate.inputs import Inputs, selected_workspace
from tfoverride.lang.scope import Environment
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.project import Project
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.value import Value

# Marks the secret parts of a value, given its module, its block and the name of its setting.
Mask: TypeAlias = Callable[[Merge, Target, str, Value], Value]


class Context:
    """The inputs of one evaluation, and how much of its limits it has used."""

    def __init__(
        self,
        project: Project,
        root: Merge,
        side: Side,
        inputs: Inputs,
        environment: Environment,
        mask: Mask,
    ) -> None:
        self.project = project
        self.workspace = project.workspace
        self.engine = root.engine
        self.root_directory = root.directory
        self.side = side
        self.inputs = inputs
        self.environment = environment
        self.mask = mask
        # One for each module call that a limit kept us out of.
        self.unopened_calls: list[Failure] = []
        self._calls = 0

    @cached_property
    def selected_workspace(self) -> str:
        """The value of `terraform.workspace`."""
        return selected_workspace(self.workspace, self.root_directory)

    def spend(self, steps: int) -> None:
        self.environment.budget.spend(steps)

    def count_call(self) -> None:
        self._calls += 1
        if self._calls > limits.INSTANCES:
            raise LimitExceeded(limits.INSTANCES, "module calls")
