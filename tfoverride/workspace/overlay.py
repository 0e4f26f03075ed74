"""A view with some files laid over it, and some left out. Nothing is written."""

import errno
import os
from collections.abc import Collection, Mapping

from tfoverride.records import Record
from tfoverride.source import Source, encode
from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.repository import Repository


class LaidFile(Record):
    """A file that an overlay shows in another place: `path` as `workspace` has it."""

    workspace: Workspace
    path: str


class Overlay(Workspace):
    """Another view, with the files of `laid` added or replaced and those of `removed` left out.

    Both name their files by location. A `Source` in `laid` is a file that exists nowhere else.
    """

    def __init__(
        self,
        below: Workspace,
        laid: Mapping[str, LaidFile | Source],
        removed: Collection[str] = (),
        environment: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(below.environment if environment is None else environment)
        self._below = below
        self._laid = laid
        self._removed = set(removed) - set(laid)
        # What each directory gains. A laid file brings the directories that lead to it.
        self._added: dict[str, dict[str, EntryKind]] = {}
        for location in laid:
            self._add(location, EntryKind.FILE)

    def _add(self, location: str, kind: EntryKind) -> None:
        directory, name = os.path.split(location)
        if directory not in self._added:
            self._added[directory] = {}
            if directory != location and not self._below.is_directory(directory):
                self._add(directory, EntryKind.DIRECTORY)
        self._added[directory][name] = kind

    @property
    def disk(self) -> Workspace:
        return self._below.disk

    def repository(self, directory: str) -> Repository | None:
        return self._below.repository(directory)

    def entries(self, directory: str) -> dict[str, EntryKind]:
        real = self.real_path(directory)
        entries: dict[str, EntryKind] = {}
        if real not in self._added or self._below.is_directory(real):
            entries |= self._below.entries(directory)
        for location in self._removed:
            if os.path.dirname(location) == real:
                entries.pop(os.path.basename(location), None)
        return entries | self._added.get(real, {})

    def kind(self, path: str) -> EntryKind:
        if self.real_path(path) in self._added:
            return EntryKind.DIRECTORY
        holder = self._holder(path)
        if isinstance(holder, Source):
            return EntryKind.FILE
        return holder.workspace.kind(holder.path)

    def contents(self, path: str, most: int) -> bytes:
        holder = self._holder(path)
        if isinstance(holder, Source):
            return encode(holder.text)
        return holder.workspace.contents(holder.path, most)

    def generated(self, path: str) -> Source | None:
        location = self.location(path)
        laid = self._laid.get(location)
        if isinstance(laid, Source):
            return laid
        if laid or location in self._removed:
            return None
        return self._below.generated(path)

    def link_target(self, path: str) -> str | None:
        location = self.location(path)
        if location in self._laid or location in self._removed:
            return None
        return self._below.link_target(location)

    def is_readable_directory(self, path: str) -> bool:
        return self.real_path(path) in self._added or self._below.is_readable_directory(path)

    def is_untracked(self, path: str) -> bool:
        # A file from elsewhere is only being tried here.
        return self.location(path) not in self._laid and self._below.is_untracked(path)

    def is_ignored(self, path: str) -> bool:
        return self._below.is_ignored(self.origin(path))

    def is_encrypted(self, path: str) -> bool:
        return self._below.is_encrypted(self.origin(path))

    def absent_submodule(self, path: str) -> str | None:
        return self._below.absent_submodule(path)

    def origin(self, path: str) -> str:
        laid = self._laid.get(self.location(path))
        if isinstance(laid, Source):
            return laid.path
        if laid:
            return laid.workspace.origin(laid.path)
        return self._below.origin(path)

    def _holder(self, path: str) -> LaidFile | Source:
        """Where the file that `path` leads to really is."""
        real = self.real_path(path)
        if real in self._removed:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._laid.get(real) or LaidFile(self._below, real)


class Unsaved(Overlay):
    """Another view, with an editor's text in place of what some files hold, by their paths."""

    def __init__(self, below: Workspace, texts: Mapping[str, str]) -> None:
        laid = {below.real_path(path): Source(path, text) for path, text in texts.items()}
        super().__init__(below, laid)

    # In all but their text, they are the files that they were.

    def generated(self, path: str) -> Source | None:
        return self._below.generated(path)

    def origin(self, path: str) -> str:
        return self._below.origin(path)

    def is_untracked(self, path: str) -> bool:
        return self._below.is_untracked(path)
