"""The units that a `terragrunt.stack.hcl` generates, worked out in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from tfoverride import limits
from tfoverride.module import discover
from tfoverride.module.remote import Remote
from tfoverride.source import Span
from tfoverride.syntax.body import Block
from tfoverride.terragrunt.config import AUTOINCLUDE_FILES, VALUES_FILE, Config
from tfoverride.terragrunt.files import Shared, Unavailable, UnitFiles
from tfoverride.terragrunt.functions import flag_of, text_of
from tfoverride.terragrunt.source import Base, find_base, leftovers, remote_of
from tfoverride.terragrunt.working_directory import files_below
from tfoverride.values.value import Value
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, shown_path

_MANIFEST = ".terragrunt-stack-manifest"


class Component(NamedTuple):
    """A `unit` or `stack` block, and the real path of the directory that it generates.

    `workspace` has the files of its `template` there. If those cannot be had, `problem` says why,
    and the component stands for all that may be generated at or below its directory.
    """

    directory: str
    workspace: Workspace
    stack: UnitFiles
    written: tuple[Config, Block] | None = None
    template: Base | None = None
    problem: Unavailable | None = None
    remote: Remote | None = None
    # The components of the stacks that it is in, the outermost first.
    around: tuple[Component, ...] = ()

    @property
    def at(self) -> Span | None:
        return self.written[1].header if self.written else None

    @property
    def values(self) -> Value | None:
        value = self.written[0].setting(self.written[1], "values") if self.written else None
        return None if value is None or value.is_null else value

    @property
    def autoinclude(self) -> tuple[Config, Block] | None:
        if self.written:
            config, block = self.written
            for inner in block.blocks("autoinclude"):
                return config, inner
        return None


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
            return found._replace(directory=directory)
        return None

    def _expand(self, files: UnitFiles, around: tuple[Component, ...]) -> None:
        path = os.path.join(files.directory, discover.STACK_FILE)
        generated = os.path.join(files.directory, discover.STACK_DIRECTORY)
        whole = Component(generated, files.workspace, files, around=around)
        try:
            config = Config.top(files, path, around[-1].autoinclude if around else None)
        except Unavailable as cause:
            self.units[generated] = whole._replace(problem=cause)
            return
        found = list(map(self._with_template, _components(config, whole)))
        workspace = _with_templates(files.workspace, found)
        for component in found:
            component = component._replace(workspace=workspace)
            assert component.written
            if component.problem or component.written[1].type == "unit":
                self.units[component.directory] = component
                continue
            inner = UnitFiles(workspace, component.directory, self._shared, component.values)
            inner.count_as_read(files.policy)
            inner.lacks_values = files.lacks_values
            self._expand(inner, (*around, component))

    def _with_template(self, component: Component) -> Component:
        if component.problem:
            return component
        assert component.written
        config, block = component.written
        files = component.stack
        value = config.setting(block, "source")
        source = text_of(value)
        try:
            if not source or "\0" in source:
                raise Unavailable(value.reason or "`source` is no path")
            remote = remote_of(files.workspace, files.directory, source)
            component = component._replace(remote=remote)
            template = find_base(files.workspace, files.directory, source, remote)
            files.policy.looked_at.add(template.directory)
            if not _holds(files.workspace, template.directory, block.type):
                raise Unavailable(f"the `source` at {block.header.place} is no {block.type}")
            if not (template.download or files.is_in_bounds(template.directory)):
                raise Unavailable(f"the `source` at {block.header.place} is outside the repository")
            is_again = any(outer.template == template for outer in component.around)
            if is_again or len(self.units) > limits.INSTANCES:
                raise Unavailable(f"the stacks at {block.header.place} nest without end")
        except Unavailable as cause:
            # What `terragrunt stack generate` has left there is better than nothing.
            if _holds(files.workspace, component.directory, block.type):
                return component
            return component._replace(problem=cause)
        self.templates.add(template.directory)
        return component._replace(template=template)


def _components(stack: Config, whole: Component) -> Iterator[Component]:
    """`whole` stands for all that the stack generates, and so for a block with an unknown path."""
    for (type, _), (config, block) in stack.components.items():
        if flag_of(config.setting(block, "enabled")) is False:
            continue
        component = whole._replace(written=(config, block))
        if directory := config.directory_of(block):
            yield component._replace(directory=directory)
        else:
            cause = f"the `path` of the {type} at {block.header.place} is not known"
            yield component._replace(problem=Unavailable(cause))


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
