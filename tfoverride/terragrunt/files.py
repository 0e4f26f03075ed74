"""Access to the files that a unit's configuration names."""

import os
from collections.abc import Sequence

from tfoverride.lang.files import FilePolicy, OffLimits
from tfoverride.source import Source
from tfoverride.syntax.body import Item
from tfoverride.syntax.parser import Parsed, parse_file
from tfoverride.values.budget import Budget
from tfoverride.values.value import Value
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import is_inside, shown_path


class Unavailable(Exception):
    """Something that we cannot know. The message is the cause, and holds no value."""


class UnitFiles:
    """Reads for one unit, within the bounds of the file functions, and notes every path.

    `parsed` is shared by the units of a run, which mostly include the same files.
    """

    def __init__(
        self,
        workspace: Workspace,
        directory: str,
        allow_read: Sequence[str],
        parsed: dict[str, Parsed],
    ) -> None:
        self.workspace = workspace
        self.directory = directory
        self.repository = workspace.repository(directory)
        top = self.repository.root if self.repository else directory
        self.policy = FilePolicy(workspace, [top, *allow_read])
        self.budget = Budget()
        # What `read_terragrunt_config` has given, by path.
        self.results: dict[str, Value] = {}
        self._parsed = parsed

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
        shown = shown_path(path)
        policy = self.policy
        real = self.workspace.real_path(path)
        if self.repository is None and real.endswith(".hcl"):
            # Outside git nothing marks the top of the project, and includes lie above the unit.
            policy = FilePolicy(self.workspace, [os.path.dirname(real)])
        try:
            return Source.decode(shown, policy.read(path))
        except OffLimits as cause:
            raise Unavailable(f"{shown} is not read: {cause}") from None
        except OSError as problem:
            raise Unavailable(f"{shown}: {(problem.strerror or '').lower()}") from None

    def items(self, path: str) -> Sequence[Item]:
        """The arguments and blocks of a file. Raises `Unavailable`."""
        source = self.source(path)
        if source.is_json:
            raise Unavailable(f"{source.path} is JSON, which is not read for Terragrunt")
        if path not in self._parsed:
            self._parsed[path] = parse_file(source)
        items, errors = self._parsed[path]
        if errors:
            raise Unavailable(f"{errors[0].at.span.place} has a syntax error")
        return items
