"""Which files differ between a commit and the working tree, and which of those can be read."""

import os
from collections.abc import Mapping

from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.git import GitError, Mode
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.repository import GitEntry
from tfoverride.workspace.snapshot import DOWNLOADS, Snapshot


def differing(old: Mapping[str, GitEntry], new: Mapping[str, GitEntry]) -> set[str]:
    """The paths that two listings do not have alike. A rename gives both of its names."""
    return {path for path, _ in old.items() ^ new.items()}


def changed_since(old: Snapshot) -> set[str]:
    """The locations of the files that are otherwise in the working tree than in `old`.

    A submodule stands for its files only where they are not to be had.
    """
    repository, disk = old.tracked_by, old.disk
    untracked = repository.untracked_paths - old.local
    doubtful = repository.unstaged_files | {
        path for path in untracked if set(DOWNLOADS).isdisjoint(path.split(os.sep))
    }
    changed = differing(old.files, repository.index) - doubtful
    changed |= {path for path in doubtful if not _is_alike(old, disk, path)}
    for path, entry in repository.index.items():
        if entry.mode is Mode.SUBMODULE:
            try:
                inner = old.submodule(path)
            except GitError:  # It lacks the old commit, which matters only if a root reads it.
                changed.add(path)
                continue
            if inner:
                changed = changed - {path} | changed_since(inner)
    return changed


def _is_alike(old: Workspace, new: Workspace, path: str) -> bool:
    try:
        if old.is_link(path) or new.is_link(path):
            return old.link_target(path) == new.link_target(path)
        if not (old.is_file(path) and new.is_file(path)):
            return old.is_file(path) == new.is_file(path)
        return old.read(path) == new.read(path)
    except (Unreadable, GitError):
        return False


def why_unreadable(old: Workspace, new: Workspace, path: str) -> str | None:
    """Why a changed file cannot be compared, as a phrase. A side that lacks it is no obstacle."""
    for subject, view in (("it", new), ("its old version", old)):
        try:
            if submodule := view.absent_submodule(path):
                return f"{subject} needs `git submodule update --init {shown_path(submodule)}`"
            if view.is_file(path):
                view.read(path)
        except (Unreadable, GitError) as cause:
            return f"{subject} cannot be read: {cause}"
    return None
