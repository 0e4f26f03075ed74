"""The files as git has them, in the index or in a commit, and which of them have changed since."""

from __future__ import annotations

import errno
import os
from collections.abc import Collection, Mapping

from tfoverride import limits
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace, too_large
from tfoverride.workspace.filters import FilterFailed
from tfoverride.workspace.git import GitError, Mode
from tfoverride.workspace.paths import enclosing, is_inside, shown_path
from tfoverride.workspace.repository import GitEntry, Repository, submodules_in

# Where `init` and Terragrunt keep downloads. No commit has them, and every commit needs them.
DOWNLOADS = (".terraform", ".terragrunt-cache")
# Each changed file is asked for several times, and git takes far longer than the disk.
_REMEMBERED_BYTES = 4 * 1024 * 1024
_KINDS = {
    Mode.FILE: EntryKind.FILE,
    Mode.LINK: EntryKind.LINK,
    Mode.SUBMODULE: EntryKind.DIRECTORY,
}


def commit_view(disk: Workspace, repository: Repository, commit: str | None) -> Snapshot:
    """What a commit has. None is the time before the first commit."""
    return Snapshot(disk, repository, repository.files_of(commit))


def revision_view(disk: Workspace, repository: Repository, commit: str | None) -> Snapshot:
    """What the working tree would hold at a commit.

    What git ignores is no part of any change, nor is another clone or work tree. They stay.
    """
    untracked = repository.untracked_paths
    nested = {path for path in untracked if os.path.isdir(path) and not os.path.islink(path)}
    local = repository.ignored_paths | nested
    return Snapshot(disk, repository, repository.files_of(commit), local)


def working_view(disk: Workspace, repository: Repository) -> Workspace:
    """The working tree, with the files that a sparse checkout leaves out taken from the index."""
    if not repository.sparse_files:
        return disk
    files = {path: repository.index[path] for path in repository.sparse_files}
    others = {*repository.index, *repository.untracked_paths, *repository.ignored_paths}
    return Snapshot(disk, repository, files, others)


def empty_view(disk: Workspace, repository: Repository, directory: str) -> Snapshot:
    """A repository that has only `directory`, with nothing in it."""
    view = Snapshot(disk, repository, {})
    view.add_directory(directory)
    return view


class Snapshot(Workspace):
    """One repository's files, as a listing of git objects.

    A submodule is seen at the commit that the listing records. The disk gives what lies outside
    the repository, what `init` has downloaded, and the files and directories named in `local`.
    """

    def __init__(
        self,
        disk: Workspace,
        repository: Repository,
        files: Mapping[str, GitEntry],
        local: Collection[str] | None = None,
    ) -> None:
        super().__init__(disk.environment)
        self.files = files
        self._disk = disk
        self.tracked_by = repository
        self._view_of = commit_view if local is None else revision_view
        self._submodule_paths = submodules_in(files)
        self._submodules: dict[str, Snapshot | None] = {}
        self._texts: dict[str, bytes] = {}
        self._room = _REMEMBERED_BYTES
        self._directories: dict[str, dict[str, EntryKind]] = {repository.root: {}}
        for path, entry in files.items():
            self._list(path, _KINDS[entry.mode])
        self.local = {path for path in local or () if path not in files and os.path.lexists(path)}
        for path in self.local:
            self._list(path, _kind_on_disk(disk, path))

    def add_directory(self, directory: str) -> None:
        if directory not in self._directories:
            self._directories[directory] = {}
            self._list(directory, EntryKind.DIRECTORY)

    def _list(self, path: str, kind: EntryKind) -> None:
        """Enter `path` in its directory, and that in the directories above."""
        directory, _, name = path.rpartition(os.sep)
        if directory not in self._directories:
            # This also spells the top of a drive right, which the quicker split does not.
            directory = os.path.dirname(path)
            self.add_directory(directory)
        self._directories[directory][name] = kind

    def files_without(self, word: str) -> set[str]:
        """Some of the files that lack a word. Git searches the disk faster than its objects."""
        index = self.tracked_by.index
        found = self.tracked_by.files_without(word)
        return found if self.files is index else found - differing(self.files, index)

    def _resolve(self, path: str) -> str:
        # All that the listing has is under its real path, and a hook asks about all of it.
        entry = self.files.get(path)
        if path in self._directories or (entry and entry.mode is not Mode.LINK):
            return path
        return super()._resolve(path)

    @property
    def disk(self) -> Workspace:
        return self._disk

    def repository(self, directory: str) -> Repository | None:
        real = self.real_path(directory)
        return self.tracked_by if real in self._directories else self._disk.repository(real)

    def absent_submodule(self, path: str) -> str | None:
        directory = enclosing(self.real_path(path), self._submodule_paths)
        if directory is None:
            return None
        view = self.submodule(directory)
        return view.absent_submodule(path) if view else directory

    def entries(self, directory: str) -> Mapping[str, EntryKind]:
        real = self.real_path(directory)
        if real in self._directories:
            return self._directories[real]
        if other := self._other_view(real):
            return other.entries(real)
        if self.kind(directory) is EntryKind.DIRECTORY:
            # A submodule that is not checked out is an empty directory.
            return {}
        raise _os_error(errno.ENOTDIR, directory)

    def kind(self, path: str) -> EntryKind:
        real = self.real_path(path)
        if real in self._directories:
            return EntryKind.DIRECTORY
        if entry := self.files.get(real):
            if entry.mode is Mode.LINK:
                raise _os_error(errno.ELOOP, path)
            return _KINDS[entry.mode]
        if other := self._other_view(real):
            return other.kind(real)
        raise _os_error(errno.ENOENT, path)

    def link_target(self, path: str) -> str | None:
        location = self.location(path)
        if location in self._directories:
            return None
        if entry := self.files.get(location):
            if entry.mode is not Mode.LINK:
                return None
            return os.fsdecode(self._stored(entry, location, limits.FILE_BYTES))
        if other := self._other_view(location):
            return other.link_target(location)
        return None

    def contents(self, path: str, most: int) -> bytes:
        real = self.real_path(path)
        entry = self.files.get(real)
        if entry is None:
            if other := self._other_view(real):
                return other.contents(real, most)
            raise _os_error(errno.ENOENT, path)
        if self.tracked_by.is_on_disk(real, entry):
            return self._disk.contents(real, most)
        data = self._texts.get(real)
        if data is None:
            data = self._checked_out(entry, real, most)
            if len(data) <= min(most, self._room):
                self._texts[real] = data
                self._room -= len(data)
        if len(data) > most:
            raise too_large(most)
        return self._unless_withheld(real, data)

    def _checked_out(self, entry: GitEntry, location: str, most: int) -> bytes:
        """The bytes that the engine would see, with git's filters and line ends applied."""
        repository = self.tracked_by
        data = self._stored(entry, location, most)
        # No revision of a sparse file is on the disk, so line ends are not worth a process each.
        if location not in repository.sparse_files or repository.filters.name(location):
            try:
                data = repository.filters.checked_out(location, entry.object_id, data, most)
            except FilterFailed as name:
                raise Unreadable(f"git's `{name}` filter fails on it") from None
        return data

    def _stored(self, entry: GitEntry, location: str, most: int) -> bytes:
        data = self.tracked_by.read_object(entry.object_id, location, most)
        if data is None:
            raise too_large(most)
        return data

    def _other_view(self, real: str) -> Workspace | None:
        """The view that has `real`, if the listing is not where it would be."""
        if not is_inside(real, self.tracked_by.root):
            return self._disk
        while real not in self._directories:
            if real in self.local:
                return self._disk
            if real in self._submodule_paths:
                return self.submodule(real)
            real, name = os.path.split(real)
            if name in DOWNLOADS:
                return self._disk
        return None

    def submodule(self, directory: str) -> Snapshot | None:
        """A submodule at the commit that the listing records, or None if it is not checked out."""
        if directory not in self._submodules:
            repository = self._disk.repository(directory)
            view = None
            if repository and repository.root == directory:
                commit = self.files[directory].object_id if directory in self.files else None
                if commit and repository.commit_of(commit) is None:
                    shown = shown_path(directory)
                    raise GitError(
                        f"the submodule {shown} lacks its commit {commit[:7]}, and tfoverride "
                        f"never fetches; run `git -C {shown} fetch origin {commit}`"
                    )
                view = self._view_of(self._disk, repository, commit)
            self._submodules[directory] = view
        return self._submodules[directory]


def _kind_on_disk(disk: Workspace, path: str) -> EntryKind:
    return EntryKind.LINK if disk.is_link(path) else disk.kind(path)


def _os_error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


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
    for path in repository.submodules:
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
