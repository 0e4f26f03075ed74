"""Directories that are no module by themselves, but are laid over one before the engine runs."""

import os
import re

from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.module.resolver import ModuleResolver, Package, Site
from tfoverride.options import Options
from tfoverride.records import Record
from tfoverride.roots.settings import NamedPath
from tfoverride.terragrunt.files import OutputsOf, Shared, UnitFiles
from tfoverride.terragrunt.read import UnitReader
from tfoverride.terragrunt.stack import Component, Stack
from tfoverride.terragrunt.unit import Unit
from tfoverride.terragrunt.working_directory import unit_file
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.working_copy import WorkingCopy


class Assembly(Record):
    """The module that a patch directory or a Terragrunt unit stands for.

    It is in `workspace.base`. A patch has a `unit` too if that is what it applies to.
    """

    workspace: WorkingCopy
    unit: Unit | None
    is_patch: bool

    def site(self, workspace: Workspace, directory: str) -> Site:
        """Where its root module is. `workspace` is its own, perhaps with more files laid over."""
        unit = self.unit
        resolver = ModuleResolver(workspace, (unit and unit.initialised) or directory)
        top = unit.download if unit and unit.is_fetched else None
        return Site(resolver, directory, package=Package(top, top) if top else None)


class Assembler:
    """Assembles the modules of one workspace, and expands its stacks. Paths are real."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        self._workspace = workspace
        self._shared = Shared(workspace, options)
        self._stacks: dict[str, Stack] = {}

    def stack(self, directory: str) -> Stack:
        if directory not in self._stacks:
            self._stacks[directory] = Stack(self._workspace, directory, self._shared)
        return self._stacks[directory]

    def assemble(
        self,
        directory: str,
        applies_to: NamedPath | None,
        component: Component | None,
        outputs_of: OutputsOf | None,
    ) -> Assembly | None:
        """Raises `UsageError` if `applies_to` is no directory."""
        base = applies_to.path if applies_to else None
        if applies_to and not self._workspace.is_directory(applies_to.path):
            shown = shown_path(applies_to.path)
            raise UsageError(
                f"{applies_to.place}: `applies-to` names {shown}, which is no directory"
            )
        if unit := self._unit(directory, base, component, outputs_of):
            return Assembly(unit.workspace, unit, is_patch=False)
        if base is None:
            return None
        return self._patch(directory, base)

    def _unit(
        self,
        directory: str,
        source: str | None = None,
        component: Component | None = None,
        outputs_of: OutputsOf | None = None,
    ) -> Unit | None:
        workspace = component.workspace if component else self._workspace
        if not (component or unit_file(workspace, directory)):
            return None
        values = component.values if component else None
        files = UnitFiles(workspace, directory, self._shared, values, outputs_of)
        reader = UnitReader(files, component, lambda: self._is_template(files))
        return reader.read(source)

    def _is_template(self, files: UnitFiles) -> bool:
        """Whether a unit is written for a stack to copy. This may search the whole repository."""
        path = unit_file(files.workspace, files.directory)
        if path and re.search(r"(?<![\w.])values[.,[]", files.source(path).text):
            return True
        modules = discover.walk_modules(self._workspace, self._workspace.top(files.directory), [])
        stacks = (self.stack(found) for found, names in modules if discover.STACK_FILE in names)
        return any(files.directory in stack.templates for stack in stacks)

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
