"""The plan for a copy of a module, and of what it needs, that has no override files."""

import os
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.merge.model import Merge
from tfoverride.merge.project import Project
from tfoverride.merge.sources import module_source
from tfoverride.module import discover
from tfoverride.rewrite.flatten import flatten
from tfoverride.rewrite.paths import Move, repoint
from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.paths import join, shown_path

OUTSIDE_MODULES = "outside_modules"
_STATE = r".*\.tfstate(\..*)?"


class Export(NamedTuple):
    """Keys are paths below the output directory.

    `directories` and `texts` come with the path whose mode they take. `copies` are files to copy
    as they are, and `links` hold what each symbolic link points to.
    """

    directories: dict[str, str]
    texts: dict[str, tuple[str, str | None]]
    copies: dict[str, str]
    links: dict[str, str]
    notes: list[str]


class _Entry(NamedTuple):
    """One name in a directory that is copied."""

    name: str
    path: str
    kind: EntryKind


class _Layout:
    """The directories that are copied with all below them, and where to. All paths are real."""

    def __init__(self, workspace: Workspace, root: str, out: str) -> None:
        self.workspace = workspace
        self.out = out
        self.trees = {root: out}
        names = (f"{OUTSIDE_MODULES}{'_' * n}" for n in count())
        free = next(n for n in names if n not in workspace.entries(root))
        self._shelf = os.path.join(out, free)

    def add(self, directory: str) -> None:
        name = os.path.basename(directory) or "module"
        taken = {path.lower() for path in self.trees.values()}
        paths = (os.path.join(self._shelf, f"{name}-{n}" if n > 1 else name) for n in count(1))
        self.trees[directory] = next(path for path in paths if path.lower() not in taken)

    def route(self, start: str, target: str) -> str:
        """The way from `start` to `target`, once both have moved."""
        old, new = map(self.destination, (start, target))
        try:
            return os.path.relpath(new, old).replace(os.sep, "/")
        except ValueError:  # On another Windows drive.
            return new.replace(os.sep, "/")

    def destination(self, path: str) -> str:
        """Where the copy of `path` is, or `path` itself if it is not copied."""
        top, steps = path, list[str]()
        while top not in self.trees:
            top, step = os.path.split(top)
            if not step or _is_left_out(step):
                return path
            steps.append(step)
        return os.path.join(self.trees[top], *reversed(steps))


def _is_left_out(name: str) -> bool:
    return name in discover.SKIPPED_DIRECTORIES or re.fullmatch(_STATE, name) is not None


def plan_export(project: Project, root: Merge, out: str, origins: bool = False) -> Export:
    """Raises `MergeError` for a module that cannot be flattened, `UsageError` for a bad path."""
    workspace = project.workspace
    top, out = workspace.real_path(root.directory), workspace.real_path(out)
    layout = _Layout(workspace, top, out)
    family = {workspace.real_path(merge.directory): merge for merge in project.family(root)}
    # Sorted, so that a directory comes before the modules inside it.
    for directory in sorted(family):
        if layout.destination(directory) == directory and _has_overrides(
            project, family[directory]
        ):
            layout.add(directory)
    modules = {path: merge for path, merge in family.items() if layout.destination(path) != path}
    export = Export({".": top}, {}, {}, {}, [])
    for directory, merge in modules.items():
        _add_module(export, merge, Move(workspace, directory, top, layout.route), layout, origins)
    for tree in layout.trees:
        for entry in _entries(tree, layout):
            is_config = os.path.dirname(entry.path) in modules and discover.split_name(entry.name)
            if not is_config or entry.kind is EntryKind.DIRECTORY:
                _add_entry(export, entry, layout)
    return export


def _has_overrides(project: Project, merge: Merge) -> bool:
    return any(member.module.override_files for member in project.family(merge))


def _add_module(export: Export, merge: Merge, move: Move, layout: _Layout, origins: bool) -> None:
    module, out = merge.module, layout.out
    flat = flatten(merge, origins)
    models = {file.name: file.source.path for file in module.base_files}
    export.notes.extend(flat.notes)
    for name, text in flat.texts.items():
        path = os.path.relpath(os.path.join(layout.destination(move.directory), name), out)
        unsure: list[str] = []
        shown = shown_path(os.path.join(out, path))
        export.texts[path] = repoint(shown, text, module.grammar, move, unsure), models.get(name)
        export.notes.extend(
            f"{place}: if this is a relative path, it now leads elsewhere" for place in unsure
        )
    for name in (*module.listing.hidden_by, *filter(discover.split_name, module.listing.unread)):
        path = join(module.directory, name)
        export.notes.append(f"left out {path}, which {module.engine.title} does not read")
    for call in merge.of_type("module"):
        if module_source(call) is None:
            place = call.first_block.header.place
            export.notes.append(f"{place}: the source is computed, so that module is not flattened")


def _entries(tree: str, layout: _Layout) -> Iterator[_Entry]:
    pending = [tree]
    while pending:
        directory = pending.pop()
        try:
            kinds = layout.workspace.entries(directory)
        except OSError as problem:
            shown = shown_path(directory)
            raise UsageError(f"cannot read {shown}: {problem.strerror}") from None
        for name in sorted(kinds):
            entry = _Entry(name, os.path.join(directory, name), kinds[name])
            if not (_is_left_out(entry.name) or entry.path in (layout.out, *layout.trees)):
                yield entry
                if entry.kind is EntryKind.DIRECTORY:
                    pending.append(entry.path)


def _add_entry(export: Export, entry: _Entry, layout: _Layout) -> None:
    new = layout.destination(entry.path)
    path = os.path.relpath(new, layout.out)
    if entry.kind is EntryKind.LINK:
        export.links[path] = layout.route(
            os.path.dirname(entry.path), layout.workspace.real_path(entry.path)
        )
    elif entry.kind is EntryKind.DIRECTORY:
        export.directories[path] = entry.path
    elif entry.kind is EntryKind.FILE:
        export.copies[path] = entry.path
