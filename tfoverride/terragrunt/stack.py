"""The units that a `terragrunt.stack.hcl` generates, worked out in memory."""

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
    # Its source, and those of the stacks around it, where they are remote.
    remotes: tuple[Remote, ...] = ()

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
        self._expand(UnitFiles(workspace, directory, shared), None, [directory])

    def unit_at(self, directory: str) -> Component | None:
        """The unit that is generated there, or that may be."""
        above = directory
        while above not in self.units and above != os.path.dirname(above):
            above = os.path.dirname(above)
        found = self.units.get(above)
        if found and (found.problem or above == directory):
            return found._replace(directory=directory)
        return None

    def _expand(self, files: UnitFiles, outer: Component | None, chain: list[str]) -> None:
        """`chain` has the templates of this stack and of those around it."""
        path = os.path.join(files.directory, discover.STACK_FILE)
        try:
            config = Config.top(files, path, outer.autoinclude if outer else None)
        except Unavailable as cause:
            self._give_up(Component(_generated(files), files.workspace, files), cause)
            return
        remotes = outer.remotes if outer else ()
        blocks = (each._replace(remotes=remotes) for each in self._components(config))
        found = [self._with_template(each, chain) for each in blocks]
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
            template = component.template.directory if component.template else component.directory
            self._expand(inner, component, [*chain, template])

    def _components(self, stack: Config) -> Iterator[Component]:
        files = stack.files
        for (type, _), (config, block) in stack.components.items():
            if flag_of(config.setting(block, "enabled")) is False:
                continue
            component = Component(_generated(files), files.workspace, files, (config, block))
            if directory := config.directory_of(block):
                yield component._replace(directory=directory)
            else:
                cause = f"the `path` of the {type} at {block.header.place} is not known"
                self._give_up(component, Unavailable(cause))

    def _give_up(self, component: Component, cause: Unavailable) -> None:
        self.units[component.directory] = component._replace(problem=cause)

    def _with_template(self, component: Component, chain: list[str]) -> Component:
        assert component.written
        config, block = component.written
        files = component.stack
        value = config.setting(block, "source")
        source = text_of(value)
        try:
            if not source or "\0" in source:
                raise Unavailable(value.reason or "`source` is no path")
            remote = remote_of(files.workspace, files.directory, source)
            if remote:
                component = component._replace(remotes=(*component.remotes, remote))
            template = find_base(files.workspace, files.directory, source, remote)
            files.policy.looked_at.add(template.directory)
            if not _holds(files.workspace, template.directory, block.type):
                raise Unavailable(f"the `source` at {block.header.place} is no {block.type}")
            if not (template.download or files.is_in_bounds(template.directory)):
                raise Unavailable(f"the `source` at {block.header.place} is outside the repository")
            if template.directory in chain or len(self.units) > limits.INSTANCES:
                raise Unavailable(f"the stacks at {block.header.place} nest without end")
        except Unavailable as cause:
            # What `terragrunt stack generate` has left there is better than nothing.
            if _holds(files.workspace, component.directory, block.type):
                return component
            return component._replace(problem=cause)
        self.templates.add(template.directory)
        return component._replace(template=template)


def _generated(stack: UnitFiles) -> str:
    return os.path.join(stack.directory, discover.STACK_DIRECTORY)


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
