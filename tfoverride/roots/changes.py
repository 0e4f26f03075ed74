"""Which modules a set of changed files can reach."""

import os
import re
from collections.abc import Collection
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

from tfoverride.module import discover
from tfoverride.roots.prescan import SETTINGS_FILE, Prescan
from tfoverride.workspace.paths import enclosing, upwards

if TYPE_CHECKING:
    from tfoverride.terragrunt.unit import Unit

# Every function that reads a file has `file` in its name, and so does `fileset`.
_FILE_CALL = rb"file\w*+\s*+[(/#]"
_OF_TERRAGRUNT = r"terragrunt(\.\w+)?\.hcl(\.json)?"
_ENGINE_HCL = (".lock.hcl", ".tftest.hcl")


class Reach(IntEnum):
    """Whether a change reaches a module. `PERHAPS` is for a file that a function may read."""

    NO = 0
    PERHAPS = 1
    YES = 2


def is_module_input(path: str) -> bool:
    """Whether an engine reads a file of this name unasked, or may be given it as variables."""
    name = os.path.basename(path)
    return discover.split_name(name) is not None or name.endswith(discover.VARIABLE_SUFFIXES)


def is_hook_input(path: str) -> bool:
    """Whether `files` in `.pre-commit-hooks.yaml` matches, so that pre-commit passes the file."""
    name = os.path.basename(path)
    stem = name.removesuffix(".json")
    is_for_terragrunt = stem.endswith(".hcl") and not stem.endswith(_ENGINE_HCL)
    return is_module_input(path) or is_for_terragrunt or name == SETTINGS_FILE


def has_known_kind(path: str) -> bool:
    """Whether its name shows that a file is configuration, variables, a lock or settings."""
    name = os.path.basename(path)
    is_named = name in (discover.LOCK_FILE, SETTINGS_FILE) or re.fullmatch(_OF_TERRAGRUNT, name)
    return bool(is_named) or is_module_input(path)


class ChangedFiles:
    """The files that a change adds, edits or deletes, by location, in one view of the files."""

    def __init__(self, prescan: Prescan, paths: Collection[str]) -> None:
        self.paths = frozenset(paths)
        self._prescan = prescan
        self._reach: dict[str, Reach] = {}
        self._reached_units: dict[str, bool] = {}
        self._calls_file: dict[str, bool] = {}
        # Each root asks about the change, so no question may go through all of it.
        self._by_directory: dict[str, list[str]] = {}
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(self.paths):
            directory, name = os.path.split(path)
            self._by_directory.setdefault(directory, []).append(path)
            self._by_name.setdefault(name, []).append(path)

    def reach(self, directory: str) -> Reach:
        """Whether the change reaches this module or one that it calls."""
        # A unit that is deleted has no assembly left to ask.
        if directory in self._units or not self._prescan.has_directory(directory):
            return Reach.YES
        if enclosing(directory, self._with_settings):
            return Reach.YES
        if not self.paths.isdisjoint(self._prescan.input_files(directory)):
            return Reach.YES
        assembly = self._prescan.assembly(directory)
        if assembly and assembly.unit and self._reaches_unit(assembly.unit):
            return Reach.YES
        return max(map(self._reach_alone, self._prescan.family(directory)))

    @cached_property
    def _units(self) -> set[str]:
        return {os.path.dirname(path) for name in discover.UNIT_FILES for path in self.named(name)}

    @cached_property
    def _with_settings(self) -> set[str]:
        return set(map(os.path.dirname, self.named(SETTINGS_FILE)))

    @cached_property
    def _has_other_files(self) -> bool:
        return not all(map(is_module_input, self._by_name))

    def named(self, name: str) -> list[str]:
        """The changed files that have this name, in any directory."""
        return self._by_name.get(name, [])

    def among(self, looked_at: Collection[str]) -> list[str]:
        """The changed files that are among these paths, or directly in one of them."""
        found = []
        for path in looked_at:
            if path in self.paths:
                found.append(path)
            found += self._by_directory.get(path, [])
        return found

    def touches(self, looked_at: Collection[str]) -> bool:
        """Whether one of these files changed, or one of these directories' listings may have."""
        return bool(self.among(looked_at))

    def inside(self, place: str) -> list[str]:
        """The changed files that are at this path or below it."""
        return self._inside.get(place, [])

    @cached_property
    def _inside(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.paths:
            for place in upwards(path):
                found.setdefault(place, []).append(path)
        return found

    def _reaches_unit(self, unit: "Unit") -> bool:
        """Whether Terragrunt would read or copy a changed file, or pass on a changed output."""
        if unit.directory not in self._reached_units:
            # This ends a cycle of dependencies.
            self._reached_units[unit.directory] = False
            self._reached_units[unit.directory] = (
                not self.paths.isdisjoint(unit.looked_at)
                or any(map(self.inside, unit.copied))
                or any(map(self.reach, unit.dependencies))
            )
        return self._reached_units[unit.directory]

    def _reach_alone(self, directory: str) -> Reach:
        if directory not in self._reach:
            self._reach[directory] = self._find_reach(directory)
        return self._reach[directory]

    def _find_reach(self, directory: str) -> Reach:
        if any(map(is_module_input, self._by_directory.get(directory, ()))):
            return Reach.YES
        links = filter(is_module_input, self._prescan.link_names(directory))
        workspace = self._prescan.workspace
        if any(workspace.real_path(os.path.join(directory, n)) in self.paths for n in links):
            return Reach.YES
        # Git names a submodule or a link to a directory, and none of the files below it.
        for source in (".", *self._prescan.local_sources(directory)):
            if enclosing(os.path.normpath(os.path.join(directory, source)), self.paths):
                return Reach.YES
        return Reach.PERHAPS if self._has_other_files and self.calls_file(directory) else Reach.NO

    def calls_file(self, module: str) -> bool:
        """Whether the text of this one module seems to call a file function."""
        if module not in self._calls_file:
            texts = self._prescan.texts(module, "file").values()
            self._calls_file[module] = any(re.search(_FILE_CALL, text) for text in texts)
        return self._calls_file[module]
