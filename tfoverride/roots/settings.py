"""What a `.tfoverride.toml` says, and what that comes to for one module."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfoverride.diagnostics import Severity


class NamedPath(NamedTuple):
    """A path that the settings name, made absolute. `place` is `FILE:LINE`, for messages."""

    path: str
    place: str


class IgnoredCode(NamedTuple):
    """One code of an `ignore` list in the settings, and where it is written."""

    code: str
    place: str


class Settings(NamedTuple):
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

    def followed_by(self, later: "Settings") -> "Settings":
        """A later key beats an earlier one, but `ignore` lists add up."""
        set_later = {key: value for key, value in later._asdict().items() if value is not None}
        return self._replace(**set_later)._replace(ignore=self.ignore + later.ignore)

    @property
    def input_files(self) -> list[str]:
        """The files that a module's analysis reads because of these settings."""
        return [named.path for named in (self.schema, *(self.var_files or ())) if named]


class ModuleTable(NamedTuple):
    """One `[[module]]`."""

    pattern: str
    settings: Settings


class SettingsFile(NamedTuple):
    """One file. Its patterns start at `directory`, which is a real path."""

    directory: str
    exclude: tuple[str, ...]
    top: Settings
    modules: tuple[ModuleTable, ...]

    def for_module(self, directory: str) -> Settings:
        settings = self.top
        for table in self.modules:
            if self._matches(table.pattern, directory):
                settings = settings.followed_by(table.settings)
        if settings.applies_to and settings.applies_to.path == directory:
            # A pattern for the patches may match the module that they apply to.
            return settings._replace(applies_to=None)
        return settings

    def excludes(self, directory: str) -> bool:
        """Whether a pattern matches the directory, or one above it."""
        return any(self._matches(f"{pattern}/**", directory) for pattern in self.exclude)

    @property
    def ignored_codes(self) -> list[IgnoredCode]:
        every = [self.top, *(table.settings for table in self.modules)]
        return [ignored for settings in every for ignored in settings.ignore]

    def _matches(self, pattern: str, directory: str) -> bool:
        names = _segments(os.path.relpath(directory, self.directory).replace(os.sep, "/"))
        return _glob_matches(_segments(pattern), names)


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment not in ("", ".")]


def _glob_matches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """`**` stands for any number of directories, and no other wildcard crosses a `/`."""
    # How many of the names the pattern can have taken so far.
    taken = {0}
    for segment in pattern:
        if not taken:
            return False
        if segment == "**":
            taken = set(range(min(taken), len(names) + 1))
        else:
            taken = {n + 1 for n in taken if n < len(names) and fnmatchcase(names[n], segment)}
    return len(names) in taken
