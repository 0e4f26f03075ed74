"""What a `.tfoverride.toml` says, and what that comes to for one module."""

import os
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from tfoverride.diagnostics import Severity
from tfoverride.records import Record, Subject, asdict, remembered, replace
from tfoverride.workspace.paths import glob_matches, segments

MODULE_NAME = "{name}"


class NamedPath(Record):
    """A path that the settings name, made absolute. `place` is `FILE:LINE`, for messages."""

    path: str
    place: str
    # An environment's file that only some modules have. The others do not have the environment.
    is_per_module: bool = False


class IgnoredCode(NamedTuple):
    """One code of an `ignore` list in the settings, and where it is written."""

    code: str
    place: str


class Environment(Record):
    """One set of variable files, and perhaps a workspace, with which a root is planned.

    One that `is_inferred` is a lone variable file, which no settings name.
    """

    name: str
    var_files: tuple[NamedPath, ...] = ()
    workspace: str | None = None
    is_inferred: bool = False


class Settings(Record):
    """The settings of the top of the file, of one `[[module]]`, or of all that apply to a module.

    None stands for a key that is not set.
    """

    engine: str | None = None
    schema: NamedPath | None = None
    ignore: tuple[IgnoredCode, ...] = ()
    fail_on: Severity | None = None
    applies_to: NamedPath | None = None
    var_files: tuple[NamedPath, ...] | None = None
    workspace: str | None = None
    environments: tuple[Environment, ...] = ()

    def followed_by(self, later: "Settings") -> "Settings":
        """A later key beats an earlier one, but `ignore` lists and environments add up."""
        set_later = {key: value for key, value in asdict(later).items() if value is not None}
        by_name = {each.name: each for each in self.environments + later.environments}
        return replace(
            replace(self, **set_later),
            ignore=self.ignore + later.ignore,
            environments=tuple(by_name.values()),
        )

    @property
    def input_files(self) -> list[str]:
        """The files that a module's analysis reads because of these settings."""
        files = [self.schema, *(self.var_files or ())]
        files += [file for each in self.environments for file in each.var_files]
        return [named.path for named in files if named]


class ModuleTable(Record):
    """One `[[module]]`."""

    pattern: str
    settings: Settings


class SettingsFile(Subject):
    """One file. Its patterns start at `directory`, which is a real path."""

    directory: str
    exclude: tuple[str, ...]
    top: Settings
    modules: tuple[ModuleTable, ...]

    @remembered
    def for_module(self, directory: str) -> Settings:
        names = self._names(directory)
        starts = (names[:length] for length in range(len(names) + 1))
        settings = self.top
        for position in sorted(each for start in starts for each in self._by_start.get(start, ())):
            table = self.modules[position]
            if glob_matches(segments(table.pattern), names):
                settings = settings.followed_by(table.settings)
        if settings.applies_to and settings.applies_to.path == directory:
            # A pattern for the patches may match the module that they apply to.
            settings = replace(settings, applies_to=None)
        name = os.path.basename(directory)
        return replace(settings, environments=tuple(_for(name, e) for e in settings.environments))

    @cached_property
    def _by_start(self) -> dict[tuple[str, ...], list[int]]:
        """The positions of the tables, by the names that stand before their first wildcard."""
        positions: dict[tuple[str, ...], list[int]] = {}
        for position, table in enumerate(self.modules):
            start = takewhile(set("*?[").isdisjoint, segments(table.pattern))
            positions.setdefault(tuple(start), []).append(position)
        return positions

    def excludes(self, directory: str) -> bool:
        """Whether a pattern matches the directory, or one above it."""
        names = self._names(directory)
        return any(glob_matches(segments(f"{pattern}/**"), names) for pattern in self.exclude)

    @cached_property
    def ignored_codes(self) -> list[IgnoredCode]:
        """Each code once, where it is first written."""
        every = [self.top, *(table.settings for table in self.modules)]
        first: dict[str, IgnoredCode] = {}
        for settings in every:
            for ignored in settings.ignore:
                first.setdefault(ignored.code, ignored)
        return list(first.values())

    def _names(self, directory: str) -> tuple[str, ...]:
        return segments(os.path.relpath(directory, self.directory).replace(os.sep, "/"))


def _for(module_name: str, environment: Environment) -> Environment:
    """An environment with `{name}` filled in."""
    files = []
    for file in environment.var_files:
        if MODULE_NAME in file.path:
            file = NamedPath(file.path.replace(MODULE_NAME, module_name), file.place, True)
        files.append(file)
    return replace(environment, var_files=tuple(files))
