"""The units that a `terragrunt.stack.hcl` generates, worked out in memory."""

from __future__ import annotations

import os

from tfoverride import limits
from tfoverride.module import discover
from tfoverride.module.remote import Remote
from tfoverride.records import Record, replace
from tfoverride.terragrunt.config import AUTOINCLUDE_FILES, VALUES_FILE, Body, Config
from tfoverride.terragrunt.files import Shared, Unavailable, UnitFiles
from tfoverride.terragrunt.functions import flag_of
from tfoverride.terragrunt.source import Base, ModuleSource, leftovers
from tfoverride.terragrunt.working_directory import files_below
from tfoverride.values.value import Value
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, shown_path

_MANIFEST = ".terragrunt-stack-manifest"


class Component(Record):
    """A `unit` or `stack` block, and the real path of the directory that it generates.

    `workspace` has the files of its `template` there. If those cannot be had, `problem` says why,
    and the component stands for all that may be generated at or below its directory.
    """

    directory: str
    workspace: Workspace
    stack: UnitFiles
    written: Body | None = None
    template: Base | None = None
    problem: Unavailable | None = None
    remote: Remote | None = None
    # The components of the stacks that it is in, the outermost first.
    around: tuple[Component, ...] = ()

    @property
    def values(self) -> Value | None:
        value = self.written.value("values") if self.written else None
        return None if value is None or value.is_null else value


class Stack:
    """One stack file with the stacks inside it. `units` are by directory."""

    def __init__(self, workspace: Workspace, directory: str, shared: Shared) -> None:
        self.units: dict[str, Component] = {}
        self.templates: set[str] = set()
        self._shared = shared
        self._expand(UnitFiles(workspace, directory, shared), ())

    def unit_at(self, directory: str) -> Component | None:
        """The unit that is generated there, or that may be."""
        above = directory
        while above not in self.units and above != os.path.dirname(above):
            above = os.path.dirname(above)
        found = self.units.get(above)
        if found and (found.problem or above == directory):
            return replace(found, directory=directory)
        return None

    def _expand(self, files: UnitFiles, around: tuple[Component, ...]) -> None:
        path = os.path.join(files.directory, discover.STACK_FILE)
        generated = os.path.join(files.directory, discover.STACK_DIRECTORY)
        whole = Component(generated, files.workspace, files, around=around)
        try:
            config = Config.top(files, path, around[-1].written if around else None)
        except Unavailable as cause:
            self.units[generated] = replace(whole, problem=cause)
            return
        blocks = [b for b in config.components.values() if flag_of(b.value("enabled")) is not False]
        found = [self._component(whole, block, config.directory_of(block)) for block in blocks]
        workspace = _with_templates(files.workspace, found)
        for block, component in zip(blocks, found, strict=True):
            component = replace(component, workspace=workspace)
            if component.problem or block.type == "unit":
                self.units[component.directory] = component
                continue
            inner = UnitFiles(workspace, component.directory, self._shared, component.values)
            inner.count_as_read(files.policy)
            inner.lacks_values = files.lacks_values
            self._expand(inner, (*around, component))

    def _component(self, whole: Component, block: Body, directory: str | None) -> Component:
        """`whole` stands for all that the stack generates, as a block with no known path does."""
        component = replace(whole, written=block, directory=directory or whole.directory)
        if directory is None:
            cause = Unavailable(f"the `path` of the {block.type} at {block.at.place} is not known")
            return replace(component, problem=cause)
        files = whole.stack
        try:
            source = ModuleSource(files.workspace, files.directory, block.value("source"))
            component = replace(component, remote=source.remote)
            template = source.base()
            files.policy.looked_at.add(template.directory)
            if not _holds(files.workspace, template.directory, block.type):
                raise Unavailable(f"the `source` at {block.at.place} is no {block.type}")
            if not (template.download or files.is_in_bounds(template.directory)):
                raise Unavailable(f"the `source` at {block.at.place} is outside the repository")
            is_again = any(outer.template == template for outer in component.around)
            if is_again or len(self.units) > limits.INSTANCES:
                raise Unavailable(f"the stacks at {block.at.place} nest without end")
        except Unavailable as problem:
            # What `terragrunt stack generate` has left there is better than nothing.
            if _holds(files.workspace, component.directory, block.type):
                return component
            return replace(component, problem=problem)
        self.templates.add(template.directory)
        return replace(component, template=template)


def _holds(workspace: Workspace, directory: str, type: str) -> bool:
    names = discover.UNIT_FILES if type == "unit" else [discover.STACK_FILE]
    return any(workspace.is_file(os.path.join(directory, name)) for name in names)


def _with_templates(workspace: Workspace, components: list[Component]) -> Workspace:
    """A view in which each template is copied, in place of what an earlier run has generated."""
    laid = {}
    removed: list[str] = []
    for component in components:
        if component.template is None:
            continue
        template, download, _ = component.template
        directory = component.directory
        removed += [os.path.join(directory, name) for name in (VALUES_FILE, *AUTOINCLUDE_FILES)]
        if workspace.is_readable_directory(directory):
            removed += leftovers(workspace, directory, _MANIFEST)
        bounds = download or workspace.top(template)
        for name in files_below(workspace, template):
            path = os.path.join(template, name)
            # A copy would hide where a link leads.
            if is_inside(workspace.real_path(path), bounds):
                laid[os.path.join(directory, name)] = LaidFile(workspace, shown_path(path))
    return Overlay(workspace, laid, removed)
