"""What every view of the files can do: list a directory, read a file and resolve a link."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

from tfoverride import limits
from tfoverride.workspace.filters import CIPHERTEXT, LFS_POINTER
from tfoverride.workspace.paths import enclosing, is_inside, shown_path
from tfoverride.workspace.repository import Repository

if TYPE_CHECKING:
    from tfoverride.source import Source


class EntryKind(Enum):
    """What a name in a directory stands for. `SPECIAL` is a pipe, a socket or a device."""

    FILE = auto()
    DIRECTORY = auto()
    LINK = auto()
    SPECIAL = auto()


class Unreadable(Exception):
    """A file cannot be read. The message is the cause, as a phrase."""


def too_large(most: int) -> Unreadable:
    return Unreadable(f"it is larger than tfoverride's limit of {most >> 20} MiB")


class Workspace(ABC):
    """One view of the files, and the environment that the engine would run in.

    Paths are absolute or relative to the working directory. Links resolve within the view, so a
    link in an old revision leads to the old revision's file.
    """

    # `--no-config` clears this on the disk, which every other view leads back to.
    reads_settings = True
    # What the user has open. An editor sets this on the disk.
    folder = "."
    # A run over two revisions sets this on the disk. A linked file then goes by the name of its
    # target, which is what a commit edits and a review shows, however many modules link to it.
    names_links_by_target = False

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        # What the prescan has found in each directory, which all its users share.
        self.outlines: dict[str, Any] = {}
        self._real_paths: dict[str, str] = {}
        self._locations: dict[str, str] = {}

    @property
    @abstractmethod
    def disk(self) -> Workspace:
        """The files as they are now, which is where the command line's own paths point."""

    @abstractmethod
    def entries(self, directory: str) -> Mapping[str, EntryKind]:
        """The names in a directory, in no order. Raises `OSError`."""

    @abstractmethod
    def kind(self, path: str) -> EntryKind:
        """What `path` leads to once links are followed. Raises `OSError` if that is nothing."""

    @abstractmethod
    def link_target(self, path: str) -> str | None:
        """What the link at `path` holds, or None if there is no link."""

    @abstractmethod
    def contents(self, path: str, most: int) -> bytes:
        """The bytes of a regular file. Raises `OSError`, or `Unreadable` as past `most` bytes."""

    def _unless_withheld(self, path: str, data: bytes) -> bytes:
        """Raises `Unreadable` if git has left something else in the place of the file's bytes."""
        if data.startswith(LFS_POINTER):
            raise Unreadable("Git LFS has not downloaded it")
        if data.startswith(CIPHERTEXT) and self.is_encrypted(path):
            raise Unreadable("git stores it encrypted, and this clone is not unlocked")
        return data

    @abstractmethod
    def repository(self, directory: str) -> Repository | None:
        """The innermost git repository that holds `directory`."""

    def is_untracked(self, path: str) -> bool:
        """Whether the file is in a repository and git does not track it."""
        return False

    def is_ignored(self, path: str) -> bool:
        """Whether git ignores the file, or the one that it links to. Raises `GitError`."""
        return any(repository.is_ignored(each) for repository, each in self._in_git(path))

    def is_encrypted(self, path: str) -> bool:
        """Whether git stores the file encrypted, or the one that it links to."""
        return any(repository.filters.is_encrypted(each) for repository, each in self._in_git(path))

    def permissions(self, path: str) -> int:
        """The mode of the file on the disk. Raises `OSError`."""
        return self.disk.permissions(path)

    def _in_git(self, path: str) -> Iterator[tuple[Repository, str]]:
        for location in {self.location(path), self.real_path(path)}:
            if repository := self.repository(os.path.dirname(location)):
                yield repository, location

    def absent_submodule(self, path: str) -> str | None:
        """The submodule at or above `path`, if it is not checked out."""
        real = self.real_path(path)
        repository = self.repository(real)
        # A submodule that is checked out would itself be the innermost repository.
        return enclosing(real, repository.submodules) if repository else None

    def top(self, directory: str) -> str:
        """The top of the repository that holds a real path. Outside git, `folder` stands in."""
        if repository := self.repository(directory):
            return repository.root
        folder = self.real_path(self.disk.folder)
        return folder if is_inside(directory, folder) else directory

    def origin(self, path: str) -> str:
        """The path that the user edits to change the file at `path`."""
        target = self.linked_file(path) if self.disk.names_links_by_target else path
        # The name decides the syntax, and a link's target may have any name.
        return target if target.endswith(".json") == path.endswith(".json") else path

    def linked_file(self, path: str) -> str:
        """The file that `path` links to, if that is in the same repository. Otherwise `path`."""
        target, location = self.real_path(path), self.location(path)
        if target == location or not self.is_file(target):
            return path
        is_own = is_inside(target, self.top(os.path.dirname(location)))
        return shown_path(target) if is_own else path

    def source(self, path: str) -> Source:
        """A file's text, under the name of its origin. Raises `Unreadable`."""
        # A run that parses nothing does not pay for this import.
        from tfoverride.source import Source

        return self.generated(path) or Source.decode(self.origin(path), self.read(path))

    def generated(self, path: str) -> Source | None:
        """The file at `path`, if it exists only in this view."""
        return None

    def is_readable_directory(self, path: str) -> bool:
        return self.is_directory(path)

    def real_path(self, path: str) -> str:
        """The absolute path with every link resolved, whether or not anything is there."""
        if path not in self._real_paths:
            real = self._resolve(path)
            self._real_paths[path] = self._real_paths[real] = real
        return self._real_paths[path]

    def _resolve(self, path: str) -> str:
        if path == ".":
            return self.real_path(os.getcwd())
        if os.path.dirname(path) == path:
            return os.path.normpath(path) if path else self.real_path(".")
        location = self.location(path)
        if location not in self._real_paths:
            # A link that leads back to itself finds this entry, and so resolves to itself.
            self._real_paths[location] = location
            if target := self.link_target(location):
                linked = os.path.join(os.path.dirname(location), target)
                self._real_paths[location] = self.real_path(linked)
        return self._real_paths[location]

    def location(self, path: str) -> str:
        """The path with its directory resolved. A link keeps its own name, as it does for git."""
        if path not in self._locations:
            directory, name = os.path.split(path)
            location = os.path.normpath(os.path.join(self.real_path(directory or "."), name))
            self._locations[path] = self._locations[location] = location
        return self._locations[path]

    def read(self, path: str, most: int = limits.FILE_BYTES) -> bytes:
        """The bytes of a file. Raises `Unreadable`, whatever the cause."""
        try:
            # Opening a named pipe would wait for ever.
            if self.kind(path) is not EntryKind.FILE:
                raise Unreadable("it is not a regular file")
            return self.contents(path, most)
        except OSError as problem:
            target = self.link_target(path)
            if isinstance(problem, FileNotFoundError) and target is not None:
                raise Unreadable(f"it links to {target}, which does not exist") from None
            raise Unreadable((problem.strerror or "it cannot be opened").lower()) from None

    def read_input(self, path: str, most: int = limits.FILE_BYTES) -> bytes:
        """As `read`, for a file that the user names. On the disk that may be a pipe."""
        return self.read(path, most)

    def file_names(self, directory: str) -> list[str]:
        """The names in a directory that are not directories themselves. Raises `OSError`."""
        entries = self.entries(directory)
        return [name for name, kind in entries.items() if kind is not EntryKind.DIRECTORY]

    def exists(self, path: str) -> bool:
        return self._kind_or_none(path) is not None

    def is_directory(self, path: str) -> bool:
        return self._kind_or_none(path) is EntryKind.DIRECTORY

    def is_file(self, path: str) -> bool:
        return self._kind_or_none(path) is EntryKind.FILE

    def is_link(self, path: str) -> bool:
        return self.link_target(path) is not None

    def _kind_or_none(self, path: str) -> EntryKind | None:
        try:
            return self.kind(path)
        except (OSError, ValueError):  # A path with a null character is a `ValueError`.
            return None
