"""Directories that are no module by themselves, but are laid over one before the engine runs."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.module import discover
from tfoverride.roots.settings import NamedPath
from tfoverride.syntax.parser import Parsed
from tfoverride.terragrunt.files import UnitFiles
from tfoverride.terragrunt.read import read_unit
from tfoverride.terragrunt.unit import Unit
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.working_copy import WorkingCopy


class Assembly(NamedTuple):
    """The module that a patch directory or a Terragrunt unit stands for.

    It is in `workspace.base`. A patch has a `unit` too if that is what it applies to.
    """

    workspace: WorkingCopy
    unit: Unit | None
    is_patch: bool


class Assembler:
    """Assembles the modules of one workspace. It parses a file that many units include once."""

    def __init__(self, workspace: Workspace, allow_read: Sequence[str]) -> None:
        self._workspace = workspace
        self._allow_read = allow_read
        self._parsed: dict[str, Parsed] = {}

    def assemble(self, directory: str, applies_to: NamedPath | None) -> Assembly | None:
        """Raises `UsageError` if `applies_to` is no directory."""
        base = applies_to.path if applies_to else None
        if applies_to and not self._workspace.is_directory(applies_to.path):
            shown = shown_path(applies_to.path)
            raise UsageError(
                f"{applies_to.place}: `applies-to` names {shown}, which is no directory"
            )
        if unit := self._unit(directory, base):
            return Assembly(unit.workspace, unit, is_patch=False)
        if base is None:
            return None
        return self._patch(directory, base)

    def _unit(self, directory: str, source: str | None = None) -> Unit | None:
        if not self._workspace.exists(os.path.join(directory, discover.TERRAGRUNT_FILE)):
            return None
        files = UnitFiles(self._workspace, directory, self._allow_read, self._parsed)
        return read_unit(files, source)

    def _patch(self, directory: str, base: str) -> Assembly:
        """Lay the configuration files of a directory over another, as `--with` does."""
        below = self._workspace
        unit = self._unit(base)
        if unit:
            below = unit.workspace
            base = unit.workspace.base
        laid = {}
        for name in filter(discover.split_name, self._workspace.file_names(directory)):
            original = shown_path(os.path.join(directory, name))
            laid[os.path.join(base, name)] = LaidFile(self._workspace, original)
        return Assembly(WorkingCopy(below, directory, base, laid), unit, is_patch=True)
