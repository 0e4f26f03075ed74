"""Access to the files that a unit's configuration names, and what the units of a run share."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from copy import copy
from typing import TypeAlias

from tfoverride.diagnostics import Diagnostic
from tfoverride.lang.files import FilePolicy, OffLimits
from tfoverride.lang.memo import Memo
from tfoverride.module.grammar import ArgumentKind, BlockSchema
from tfoverride.module.json_syntax import parse_json_file
from tfoverride.options import Options
from tfoverride.records import Record, replace
from tfoverride.secrets.private import PrivateFiles
from tfoverride.secrets.values import Search
from tfoverride.source import Source
from tfoverride.syntax.body import Item
from tfoverride.syntax.parser import Parsed, parse_file
from tfoverride.values.budget import Budget
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, unknown
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import is_inside, shown_path

# The outputs of the unit in a directory, as an object, or None if they cannot be worked out.
OutputsOf: TypeAlias = Callable[[str], Value | None]

# In JSON, only a grammar can say which keys are blocks and labels.
_BARE = BlockSchema(rest=ArgumentKind.EXPRESSION)
_NAMED = replace(_BARE, labels=1)
_IN_TERRAFORM = ("extra_arguments", "before_hook", "after_hook", "error_hook")
_BLOCKS = {
    **dict.fromkeys(("locals", "remote_state"), _BARE),
    **dict.fromkeys(("generate", "dependency", "feature"), _NAMED),
    "terraform": replace(_BARE, blocks=dict.fromkeys(_IN_TERRAFORM, _NAMED)),
}


class Unavailable(Exception):
    """Something that we cannot know. The message is the cause, and holds no value.

    With an `error`, Terragrunt cannot go on either.
    """

    def __init__(self, cause: str, error: Diagnostic | None = None) -> None:
        super().__init__(cause)
        self.error = error


class _Reading(Record):
    """What `read_terragrunt_config` gives for one file, and what it took to work that out."""

    value: Value
    policy: FilePolicy
    is_particular: bool


class Shared:
    """What the units of one workspace have in common. They mostly read the same few files."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        self.allow_read = options.allow_read
        self.secrets = Search(PrivateFiles([workspace], options), set())
        self.parsed: dict[str, Parsed] = {}
        self.memo = Memo()
        self.readings: dict[tuple[str, str], _Reading] = {}


class UnitFiles:
    """Reads for one unit or stack, within the file functions' bounds, and notes every path."""

    def __init__(
        self,
        workspace: Workspace,
        directory: str,
        shared: Shared,
        values: Value | None = None,
        outputs_of: OutputsOf | None = None,
    ) -> None:
        self.workspace = workspace
        self.directory = directory
        self.shared = shared
        # What the stack that generates the unit gives it.
        self.values = values
        self.outputs_of = outputs_of
        self.repository = workspace.repository(directory)
        self._top = self.repository.root if self.repository else directory
        self.policy = FilePolicy(workspace, [self._top, *shared.allow_read])
        self.budget = Budget()
        # The outputs that were asked for, by their unit. An empty name stands for all.
        self.dependencies: dict[str, set[str]] = {}
        # Whether `values` was asked for, and nothing gives any.
        self.lacks_values = False
        # Whether a result depends on which unit asks.
        self.is_particular = False
        self._readings: dict[str, _Reading] = {}

    def is_in_bounds(self, path: str) -> bool:
        if self.repository is None:
            return True
        return any(is_inside(os.path.normcase(path), root) for root in self.policy.roots)

    def exists(self, path: str) -> bool:
        """What lies above the repository differs between machines, and so does not count."""
        if not self.is_in_bounds(path):
            return False
        self.policy.looked_at.add(self.workspace.location(path))
        return self.workspace.exists(path)

    def source(self, path: str) -> Source:
        """Raises `Unavailable`."""
        shown = self.workspace.origin(shown_path(path))
        # In a unit that a stack generates, it is the template's file that is edited.
        self.policy.looked_at.add(self.workspace.location(shown))
        try:
            return Source.decode(shown, self._policy_for(path).read(path))
        except OffLimits as cause:
            raise Unavailable(f"{shown} is not read: {cause}") from None
        except OSError as problem:
            raise Unavailable(f"{shown}: {(problem.strerror or '').lower()}") from None

    def _policy_for(self, path: str) -> FilePolicy:
        real = self.workspace.real_path(path)
        if self.repository is None and real.endswith((".hcl", ".hcl.json")):
            # Outside git nothing marks the top of the project, and includes lie above the unit.
            return FilePolicy(self.workspace, [os.path.dirname(real)])
        return self.policy

    def items(self, path: str) -> Sequence[Item]:
        """The arguments and blocks of a file. Raises `Unavailable`."""
        source = self.source(path)
        parsed = self.shared.parsed
        if source.path not in parsed:
            parsed[source.path] = _parse_json(source) if source.is_json else parse_file(source)
        items, errors = parsed[source.path]
        if errors:
            raise Unavailable(f"{errors[0].at.span.place} has a syntax error", errors[0])
        return items

    def read_once(self, path: str, work_out: Callable[[UnitFiles], Value]) -> Value:
        """The value of a whole file. It is worked out once for all units, or else once for each."""
        reading = self._readings.get(path) or self.shared.readings.get((self._top, path))
        if reading is None:
            inner = copy(self)
            inner.policy = FilePolicy(self.workspace, self.policy.roots)
            inner.is_particular = False
            circle = unknown(ANY, "the configuration files read one another in a circle")
            self._readings[path] = _Reading(circle, inner.policy, is_particular=True)
            reading = _Reading(work_out(inner), inner.policy, inner.is_particular)
            self._readings[path] = reading
            if not reading.is_particular:
                self.shared.readings[self._top, path] = reading
        self.count_as_read(reading.policy)
        self.is_particular |= reading.is_particular
        return reading.value

    def count_as_read(self, other: FilePolicy) -> None:
        self.policy.looked_at |= other.looked_at
        self.policy.opened |= other.opened


def _parse_json(source: Source) -> Parsed:
    """An `include` need not have a label."""
    for include in (_NAMED, _BARE):
        parsed = parse_json_file(source, replace(_BARE, blocks={**_BLOCKS, "include": include}))
        if not parsed.errors:
            break
    return parsed
