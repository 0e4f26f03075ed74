"""Which modules `annotate` takes, which of their files it reads, and which it may change."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfoverride.module import discover
from tfoverride.rewrite.annotate import PREFIX
from tfoverride.roots import select
from tfoverride.roots.commit import find_commit
from tfoverride.roots.pre_commit import exclude_patterns
from tfoverride.roots.prescan import Prescan
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import join, shown_path

_HOOK_ID = "tfoverride-annotate"


class AnnotateScope(NamedTuple):
    """The modules to annotate, and the view of the files to load them from.

    `untracked` are the override files that the view lacks because git does not track them: a
    comment about one would be false in every other clone. `excluded` files are read, but must not
    be changed.
    """

    workspace: Workspace
    directories: list[str]
    untracked: list[str]
    excluded: frozenset[str] = frozenset()


def command_scope(
    disk: Workspace, paths: Sequence[str], recursive: bool, remove: bool, unreadable: list[OSError]
) -> AnnotateScope:
    """The modules that a command line names. `unreadable` gets what could not be listed."""
    directories = select.directories_of(disk, paths)
    if recursive:
        directories = select.modules_below(disk, directories, unreadable, as_written=True)
    return _scope(disk, directories, remove)


def hook_scope(disk: Workspace, paths: Sequence[str], remove: bool) -> AnnotateScope:
    """The modules that a commit touches, without the files that are not the repository's own.

    pre-commit passes only files. A directory comes from the hook's `args`, and then the modules
    below it are taken instead.
    """
    repository = disk.repository(".")
    if repository is None:
        return command_scope(disk, paths, recursive=False, remove=remove, unreadable=[])
    patterns = exclude_patterns(disk, _HOOK_ID)

    def is_excluded(path: str) -> bool:
        # prek runs a hook for each project of a repository, in that project's directory.
        name = shown_path(path)
        return name.startswith("../") or any(pattern.search(name) for pattern in patterns)

    tops = [path for path in paths if disk.is_directory(path)]
    if tops:
        modules = select.modules_below(disk, tops, [], as_written=True)
        # The files of a submodule are not in this index.
        touched = [
            path for path in _files(disk, modules) if disk.location(path) in repository.index
        ]
    else:
        changed = find_commit(disk, paths).changed.paths
        touched = sorted(path for path in changed if discover.split_name(os.path.basename(path)))
    selected = [path for path in touched if not is_excluded(path)]
    parents = dict.fromkeys(os.path.dirname(disk.location(path)) for path in selected)
    # A module may have been deleted whole.
    prescan = Prescan(disk)
    directories = [
        shown_path(parent)
        for parent in parents
        if disk.is_directory(parent) and not prescan.is_excluded(parent, repository.root)
    ]

    files = list(_files(disk, directories))
    scratch = [path for path in files if not _is_override(path) and disk.is_untracked(path)]
    scope = _scope(_without(disk, scratch), directories, remove)
    excluded = frozenset(filter(is_excluded, files))
    return scope._replace(excluded=excluded)


def _scope(workspace: Workspace, directories: list[str], remove: bool) -> AnnotateScope:
    overrides = list(filter(_is_override, _files(workspace, directories)))
    if remove:
        # Taking comments out needs only the base files, so no override file can prevent it.
        untracked = []
        workspace = _without(workspace, overrides)
    else:
        untracked = list(filter(workspace.is_untracked, overrides))
        workspace = _without(workspace, untracked)
    involved = [directory for directory in directories if _is_involved(workspace, directory)]
    return AnnotateScope(workspace, involved, untracked)


def _is_involved(workspace: Workspace, directory: str) -> bool:
    """Whether the module has an override file, or a comment that may be left over from one."""
    files = list(_files(workspace, [directory]))
    if any(map(_is_override, files)):
        return True
    for path in files:
        with suppress(Unreadable):
            if PREFIX.encode() in workspace.read(path):
                return True
    return False


def _files(workspace: Workspace, directories: Sequence[str]) -> Iterator[str]:
    """The configuration files of these modules."""
    for directory in directories:
        for name in sorted(filter(discover.split_name, workspace.file_names(directory))):
            yield join(directory, name)


def _is_override(path: str) -> bool:
    return discover.is_override(os.path.basename(path))


def _without(workspace: Workspace, paths: list[str]) -> Workspace:
    if not paths:
        return workspace
    return Overlay(workspace, {}, [workspace.location(path) for path in paths])
