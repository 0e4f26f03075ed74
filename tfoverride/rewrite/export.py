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


class _Layout:
    """The directories that are copied with all below them, and where to. All paths are real."""

    def __init__(self, root: str, out: str) -> None:
        self.out = out
        self.trees = {root: out}
        names = (f"{OUTSIDE_MODULES}{'_' * n}" for n in count())
        free = next(n for n in names if not os.path.lexists(os.path.join(root, n)))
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
    top, out = os.path.realpath(root.directory), os.path.realpath(out)
    layout = _Layout(top, out)
    family = {os.path.realpath(merge.directory): merge for merge in project.family(root)}
    # Sorted, so that a directory comes before the modules inside it.
    for directory in sorted(family):
        if layout.destination(directory) == directory and _has_overrides(
            project, family[directory]
        ):
            layout.add(directory)
    modules = {path: merge for path, merge in family.items() if layout.destination(path) != path}
    export = Export({".": top}, {}, {}, {}, [])
    for directory, merge in modules.items():
        _add_module(export, merge, Move(directory, top, layout.route), layout, origins)
    for tree in layout.trees:
        for entry in _entries(tree, layout):
            is_config = os.path.dirname(entry.path) in modules and discover.split_name(entry.name)
            if not is_config or entry.is_dir(follow_symlinks=False):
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
        shown = discover.shown_path(os.path.join(out, path))
        export.texts[path] = repoint(shown, text, module.grammar, move, unsure), models.get(name)
        export.notes.extend(
            f"{place}: if this is a relative path, it now leads elsewhere" for place in unsure
        )
    for name in (*module.listing.hidden_by, *filter(discover.split_name, module.listing.unread)):
        path = discover.join(module.directory, name)
        export.notes.append(f"left out {path}, which {module.engine.title} does not read")
    for call in merge.of_type("module"):
        if module_source(call) is None:
            place = call.first_block.header.place
            export.notes.append(f"{place}: the source is computed, so that module is not flattened")


def _entries(tree: str, layout: _Layout) -> Iterator[os.DirEntry[str]]:
    pending = [tree]
    while pending:
        directory = pending.pop()
        try:
            with os.scandir(directory) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as problem:
            shown = discover.shown_path(directory)
            raise UsageError(f"cannot read {shown}: {problem.strerror}") from None
        for entry in entries:
            if not (_is_left_out(entry.name) or entry.path in (layout.out, *layout.trees)):
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)


def _add_entry(export: Export, entry: os.DirEntry[str], layout: _Layout) -> None:
    new = layout.destination(entry.path)
    path = os.path.relpath(new, layout.out)
    if entry.is_symlink():
        export.links[path] = layout.route(os.path.dirname(entry.path), os.path.realpath(entry.path))
    elif entry.is_dir():
        export.directories[path] = entry.path
    elif entry.is_file():
        export.copies[path] = entry.path
