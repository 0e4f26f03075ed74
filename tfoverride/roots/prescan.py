"""What a module calls and whether an override may touch it, found without loading it.

This is what keeps `check` instant where no override is involved.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

from tfoverride.engines import OPENTOFU
from tfoverride.module import discover
from tfoverride.options import Options
from tfoverride.roots.outline import has_surely_no_duplicates, quick_sources
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace
from tfoverride.workspace.paths import shown_path

# A run that meets no settings and no Terragrunt unit does not pay for importing their readers.
if TYPE_CHECKING:
    from tfoverride.roots.assembly import Assembler, Assembly
    from tfoverride.roots.settings import SettingsFile
    from tfoverride.terragrunt.files import OutputsOf
    from tfoverride.terragrunt.stack import Component

SETTINGS_FILE = ".tfoverride.toml"
# Every name that is an override file's, or nearly one, has this in it.
_LIKE_OVERRIDE = "over[ri]"
# Git searches a whole repository in less time than we take to read more modules than this.
_FEW_MODULES = 50


class _Outline:
    """What one directory's files say, as far as it is asked. One that cannot be listed has none."""

    def __init__(self, workspace: Workspace, directory: str) -> None:
        self._workspace = workspace
        self._directory = directory
        try:
            entries = workspace.entries(directory)
        except (OSError, ValueError):
            entries = {}
        self.names = [name for name, kind in entries.items() if kind is not EntryKind.DIRECTORY]
        self.link_names = [name for name in self.names if entries[name] is EntryKind.LINK]
        # Those of its calls, as they are written.
        self.sources: Collection[str] | None = None
        self.children: list[str] | None = None

    def texts(self, skipped: Collection[str] = ()) -> dict[str, bytes]:
        texts = {}
        for name in self.names:
            path = f"{self._directory}{os.sep}{name}"
            if path not in skipped and discover.split_name(name):
                with suppress(Unreadable):
                    texts[name] = self._workspace.read(path)
        return texts

    @cached_property
    def has_attempt(self) -> bool:
        """Whether it has an override file, or what may be meant for one."""
        # One search rules out nearly every directory.
        if re.search(_LIKE_OVERRIDE, "/".join(self.names).lower()):
            for name in self.names:
                if discover.is_override(name) or discover.is_near_miss(name):
                    return True
        texts = self.texts()
        # The calls are asked for next, and would otherwise take a second reading.
        if self.sources is None:
            self.sources = _sources_in(texts)
        if has_surely_no_duplicates(texts):
            return False
        # Importing the parser takes longer than all the rest of a run that does not need it.
        from tfoverride.roots.parsed_outline import has_duplicates

        return has_duplicates(texts)

    @cached_property
    def settings_file(self) -> SettingsFile | None:
        workspace, directory = self._workspace, self._directory
        top = workspace.top(directory)
        if SETTINGS_FILE in self.names:
            from tfoverride.roots.settings_reader import read_settings

            if workspace.exists(path := os.path.join(directory, SETTINGS_FILE)):
                return read_settings(workspace, path, top)
        if directory == top:
            return None
        return _outline(workspace, os.path.dirname(directory)).settings_file


def _outline(workspace: Workspace, directory: str) -> _Outline:
    outlines: dict[str, _Outline] = workspace.outlines
    if directory not in outlines:
        outlines[directory] = _Outline(workspace, directory)
    return outlines[directory]


class Prescan:
    """The call graph of a workspace, explored on demand. Directories are real paths.

    It may see a call that an override replaces, but it misses none that has a literal source.
    `files_without` gives files that surely lack a word, and so need not be read for it.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options | None = None,
        files_without: Callable[[str], Collection[str]] | None = None,
    ) -> None:
        self.workspace = workspace
        self._files_without = files_without and cache(files_without)
        self._options = options or Options()
        self._assemblies: dict[str, Assembly | None] = {}
        self._stack_directories: dict[str, list[str]] = {}

    def settings_file(self, directory: str) -> SettingsFile | None:
        """The nearest one from `directory` up. Raises `UsageError` if it is wrong."""
        if not self.workspace.disk.reads_settings:
            return None
        return _outline(self.workspace, directory).settings_file

    def input_files(self, directory: str) -> list[str]:
        """The files that a module's analysis reads because of its settings."""
        settings_file = self.settings_file(directory)
        return settings_file.for_module(directory).input_files if settings_file else []

    def is_excluded(self, directory: str, top: str) -> bool:
        """Whether the settings leave the module out of a run that starts at `top`.

        Those of `top` count too, since a vendored repository may bring settings of its own.
        """
        for place in (top, directory):
            settings_file = self.settings_file(place)
            if settings_file and settings_file.excludes(directory):
                return True
        return False

    def assembly(self, directory: str, outputs_of: OutputsOf | None = None) -> Assembly | None:
        """What the directory stands for as a root, if it is laid over another module.

        A unit gets the outputs of its dependencies from `outputs_of`. Otherwise they are unknown.
        """
        if directory not in self._assemblies:
            self._assemblies[directory] = self._assemble(directory, None)
        found = self._assemblies[directory]
        if outputs_of and found and found.unit and found.unit.dependencies:
            return self._assemble(directory, outputs_of)
        return found

    def _assemble(self, directory: str, outputs_of: OutputsOf | None) -> Assembly | None:
        settings_file = self.settings_file(directory)
        applies_to = settings_file.for_module(directory).applies_to if settings_file else None
        names = self.names(directory)
        component = self._component(directory)
        if component or discover.is_unit(names) or (applies_to and names):
            return self._assembler.assemble(directory, applies_to, component, outputs_of)
        return None

    def has_directory(self, directory: str) -> bool:
        """Whether the directory is there, once the stacks above it are generated afresh."""
        if self.is_generated(directory):
            return True
        is_stale = discover.STACK_DIRECTORY in directory and self._stacks_above(directory)
        return not is_stale and self.workspace.is_directory(directory)

    def has_module(self, directory: str) -> bool:
        return discover.is_root(self.names(directory)) or self.is_generated(directory)

    def is_generated(self, directory: str) -> bool:
        """Whether it is a unit that a stack generates, which need not be on the disk."""
        return self._component(directory) is not None

    def directory_named(self, path: str) -> str:
        """As `discover.module_directory`, but it may also be one that a stack generates."""
        real = self.workspace.real_path(path)
        if self.is_generated(real):
            return shown_path(real)
        return discover.module_directory(self.workspace, path)

    def with_stacks_expanded(self, directories: Iterable[str]) -> list[str]:
        """These, as `shown_path` spells them, with each stack's units in place of its templates."""
        by_real_path = {self.workspace.real_path(each): each for each in directories}
        stacks = {
            real: self._assembler.stack(real)
            for real in by_real_path
            if discover.STACK_FILE in self.names(real) and discover.STACK_DIRECTORY not in real
        }
        if not stacks:
            return list(by_real_path.values())
        templates = set[str]().union(*(stack.templates for stack in stacks.values()))
        found = []
        for real, directory in by_real_path.items():
            if real in templates or not self.has_directory(real):
                continue
            names = self.names(real)
            if real not in stacks or discover.is_root(set(names) - {discover.STACK_FILE}):
                found.append(directory)
            if real in stacks:
                found += map(shown_path, stacks[real].units)
        return list(dict.fromkeys(found))

    def _component(self, directory: str) -> Component | None:
        for above in self._stacks_above(directory):
            if component := self._assembler.stack(above).unit_at(directory):
                return component
        return None

    def _stacks_above(self, directory: str) -> list[str]:
        """The directories above this one that have a stack file which no other generates."""
        parent = os.path.dirname(directory)
        if parent == directory:
            return []
        if parent not in self._stack_directories:
            is_stack = self.workspace.is_file(os.path.join(parent, discover.STACK_FILE))
            own = [parent] if is_stack and discover.STACK_DIRECTORY not in parent else []
            self._stack_directories[parent] = self._stacks_above(parent) + own
        return self._stack_directories[parent]

    @cached_property
    def _assembler(self) -> Assembler:
        from tfoverride.roots.assembly import Assembler

        return Assembler(self.workspace, self._options)

    def _as_root(self, directory: str) -> tuple[Prescan, str]:
        """The prescan that sees a root's files as the engine would, and where it has them."""
        assembly = self.assembly(directory)
        if assembly is None:
            return self, directory
        return Prescan(assembly.workspace), assembly.workspace.base

    def is_involved(self, directory: str) -> bool:
        """Whether the module, or one that it calls, has an override file or an attempt at one.

        A block that two ordinary files declare counts as an attempt. In a remote module, only an
        override file counts.
        """
        assembly = self.assembly(directory)
        if assembly and assembly.unit and assembly.unit.is_broken:
            # What cannot be read may generate an override.
            return True
        prescan, base = self._as_root(directory)
        called = prescan._called_from(base)
        if any(_outline(prescan.workspace, module).has_attempt for module in called):
            return True
        sources = chain.from_iterable(map(prescan._sources, prescan._called_from(base)))
        if all(map(discover.is_local_source, sources)):
            return False
        return _has_remote_override(prescan.workspace, base, assembly)

    def family(self, directory: str) -> Iterator[str]:
        """The root, any module that it is laid over, and every module that is called from there."""
        prescan, base = self._as_root(directory)
        yield directory
        for module in prescan._called_from(base):
            if module != directory:
                yield module

    def _called_from(self, directory: str) -> Iterator[str]:
        """The module, and then every module that it calls, directly or not."""
        pending = [directory]
        seen = {directory}
        for module in pending:
            yield module
            for child in self.children(module):
                if child not in seen:
                    seen.add(child)
                    pending.append(child)

    def children(self, directory: str) -> list[str]:
        """The directories that the module's local sources name, whether or not they exist."""
        outline = _outline(self.workspace, directory)
        if outline.children is None:
            sources = self.local_sources(directory)
            found = {discover.source_directory(self.workspace, directory, s) for s in sources}
            outline.children = sorted(found)
        return outline.children

    def local_sources(self, directory: str) -> list[str]:
        """The sources of the module's calls that are local paths, as they are written."""
        return list(filter(discover.is_local_source, self._sources(directory)))

    def _sources(self, directory: str) -> Collection[str]:
        outline = _outline(self.workspace, directory)
        if outline.sources is None:
            outline.sources = _sources_in(self.texts(directory, "module"))
        return outline.sources

    def names(self, directory: str) -> list[str]:
        """The module's file names."""
        return _outline(self.workspace, directory).names

    def link_names(self, directory: str) -> list[str]:
        return _outline(self.workspace, directory).link_names

    def texts(self, directory: str, word: str = "") -> dict[str, bytes]:
        """The module's readable configuration files, by name. One without `word` may be missing."""
        outline = _outline(self.workspace, directory)
        if word and self._files_without and len(self.workspace.outlines) > _FEW_MODULES:
            return outline.texts(self._files_without(word))
        return outline.texts()


def _has_remote_override(workspace: Workspace, root: str, assembly: Assembly | None) -> bool:
    # A run that meets no remote module pays for neither import, and few need the second.
    from tfoverride.module.resolver import ModuleResolver, Site

    site = (
        assembly.site(workspace, root) if assembly else Site(ModuleResolver(workspace, root), root)
    )
    if not site.resolver.has_remote_overrides:
        return False
    from tfoverride.merge.project import Project

    # OpenTofu reads every name that Terraform does.
    project = Project(workspace, OPENTOFU)
    return any(merge.module.override_files for merge in project.family(project.merge_at(site)))


def _sources_in(texts: dict[str, bytes]) -> Collection[str]:
    sources: set[str] = set()
    for name, data in texts.items():
        found = quick_sources(name, data)
        if found is None:
            # As above, only a run that needs the parser imports it.
            from tfoverride.roots.parsed_outline import parsed_sources

            found = parsed_sources(name, data)
        sources |= found
    return tuple(sources)
