"""The files as git has them, in the index or in a commit."""

from __future__ import annotations

import errno
import os
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from tfoverride import limits
from tfoverride.workspace.base import EntryKind, Workspace, too_large
from tfoverride.workspace.git import (
    GitEntry,
    GitError,
    MissingObject,
    Mode,
    Repository,
    submodule_above,
)
from tfoverride.workspace.paths import is_inside, shown_path

# Where `init` and Terragrunt keep downloads. No commit has them, and every commit needs them.
_DOWNLOADS = (".terraform", ".terragrunt-cache")
_KINDS = {
    Mode.FILE: EntryKind.FILE,
    Mode.LINK: EntryKind.LINK,
    Mode.SUBMODULE: EntryKind.DIRECTORY,
}


def index_view(disk: Workspace, repository: Repository) -> Snapshot:
    """What the next commit would have."""
    return Snapshot(disk, repository, repository.index)


def revision_view(
    disk: Workspace, repository: Repository, commit: str | None, local: Collection[str] = ()
) -> Snapshot:
    """What a commit has. None stands for the time before the first commit."""
    files = {} if commit is None else repository.files_of(commit)
    return Snapshot(disk, repository, files, local)


def working_view(disk: Workspace, repository: Repository) -> Workspace:
    """The working tree, with the files that a sparse checkout leaves out taken from the index."""
    sparse = repository.sparse_files()
    if not sparse:
        return disk
    files = {path: repository.index[path] for path in sparse}
    others = {*repository.index, *repository.untracked_files(), *repository.ignored_paths}
    return Snapshot(disk, repository, files, others - sparse)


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
        local: Collection[str] = (),
    ) -> None:
        super().__init__(disk.environment)
        self.files = files
        self._disk = disk
        self._repository = repository
        self._submodules: dict[str, Workspace | None] = {}
        self._directories: dict[str, dict[str, EntryKind]] = {repository.root: {}}
        for path, entry in files.items():
            self._list(path, _KINDS[entry.mode])
        self._local = {path for path in local if path not in files and os.path.lexists(path)}
        for path in self._local:
            self._list(path, _kind_on_disk(disk, path))

    def add_directory(self, directory: str) -> None:
        if directory not in self._directories:
            self._directories[directory] = {}
            self._list(directory, EntryKind.DIRECTORY)

    def _list(self, path: str, kind: EntryKind) -> None:
        """Enter `path` in its directory, and that in the directories above."""
        directory, name = os.path.split(path)
        self.add_directory(directory)
        self._directories[directory][name] = kind

    def read_ahead(self, locations: Iterable[str]) -> None:
        """Get ready to read many of `files`."""
        entries = [self.files[location] for location in locations]
        blobs = [entry.object_id for entry in entries if entry.mode is not Mode.SUBMODULE]
        self._repository.read_ahead(list(dict.fromkeys(blobs)))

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
        return self._disk.repository(self.real_path(directory))

    def absent_submodule(self, path: str) -> str | None:
        directory = submodule_above(self.real_path(path), self.files)
        if directory is None:
            return None
        view = self._submodule(directory, self.files[directory].object_id)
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
            return os.fsdecode(self._object(entry, location, limits.FILE_BYTES))
        if other := self._other_view(location):
            return other.link_target(location)
        return None

    def contents(self, path: str, most: int) -> bytes:
        real = self.real_path(path)
        if entry := self.files.get(real):
            if self._is_filtered(real):
                return self._disk.contents(real, most)
            return self._object(entry, real, most)
        if other := self._other_view(real):
            return other.contents(real, most)
        raise _os_error(errno.ENOENT, path)

    def _is_filtered(self, real: str) -> bool:
        """Whether git's copy is encrypted, or a pointer. Only the disk then has the text."""
        # Only attributes can name a filter, and asking git about them takes a process.
        return real.startswith(self._with_attributes) and real in self._repository.filtered_files

    @cached_property
    def _with_attributes(self) -> tuple[str, ...]:
        """The directories that have a `.gitattributes`, each with a separator at its end."""
        listings = self._directories.items()
        return tuple(
            os.path.join(path, "") for path, names in listings if ".gitattributes" in names
        )

    def _object(self, entry: GitEntry, location: str, most: int) -> bytes:
        try:
            data = self._repository.read_object(entry.object_id, most)
        except MissingObject:
            raise GitError(
                f"this partial clone lacks a version of {shown_path(location)}, and tfoverride "
                "never fetches; run `git fetch --refetch --no-filter`, or clone without `--filter`"
            ) from None
        if data is None:
            raise too_large(most)
        return data

    def _other_view(self, real: str) -> Workspace | None:
        """The view that has `real`, if the listing is not where it would be."""
        if not is_inside(real, self._repository.root):
            return self._disk
        while real not in self._directories:
            if real in self._local:
                return self._disk
            entry = self.files.get(real)
            if entry and entry.mode is Mode.SUBMODULE:
                return self._submodule(real, entry.object_id)
            real, name = os.path.split(real)
            if name in _DOWNLOADS:
                return self._disk
        return None

    def _submodule(self, directory: str, commit: str) -> Workspace | None:
        """None if it is not checked out."""
        if directory not in self._submodules:
            repository = self._disk.repository(directory)
            view = None
            if repository and repository.root == directory:
                if repository.commit_of(commit) is None:
                    shown = shown_path(directory)
                    raise GitError(
                        f"the submodule {shown} lacks its commit {commit[:7]}, and tfoverride "
                        f"never fetches; run `git -C {shown} fetch origin {commit}`"
                    )
                view = revision_view(self._disk, repository, commit)
            self._submodules[directory] = view
        return self._submodules[directory]


def _kind_on_disk(disk: Workspace, path: str) -> EntryKind:
    return EntryKind.LINK if disk.is_link(path) else disk.kind(path)


def _os_error(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)
