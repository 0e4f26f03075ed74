"""A view with some files laid over it, and some left out. Nothing is written."""

import errno
import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.git import Repository


class LaidFile(NamedTuple):
    """A file that an overlay shows in another place: `path` as `workspace` has it."""

    workspace: Workspace
    path: str


class Overlay(Workspace):
    """`below`, with the files of `laid` added or replaced and those of `removed` left out.

    Both name their files by location, and in directories that `below` has.
    """

    def __init__(
        self, below: Workspace, laid: Mapping[str, LaidFile], removed: Collection[str] = ()
    ) -> None:
        super().__init__(below.environment)
        self._below = below
        self._laid = laid
        self._removed = set(removed) - set(laid)

    @property
    def disk(self) -> Workspace:
        return self._below.disk

    def repository(self, directory: str) -> Repository | None:
        return self._below.repository(directory)

    def entries(self, directory: str) -> dict[str, EntryKind]:
        real = self.real_path(directory)
        entries = dict(self._below.entries(directory))
        for location in self._removed:
            if os.path.dirname(location) == real:
                entries.pop(os.path.basename(location), None)
        for location in self._laid:
            if os.path.dirname(location) == real:
                entries[os.path.basename(location)] = EntryKind.FILE
        return entries

    def kind(self, path: str) -> EntryKind:
        workspace, path = self._holder(path)
        return workspace.kind(path)

    def contents(self, path: str, most: int) -> bytes:
        workspace, path = self._holder(path)
        return workspace.contents(path, most)

    def link_target(self, path: str) -> str | None:
        location = self.location(path)
        if location in self._laid or location in self._removed:
            return None
        return self._below.link_target(location)

    def is_readable_directory(self, path: str) -> bool:
        return self._below.is_readable_directory(path)

    def is_untracked(self, path: str) -> bool:
        # A file from elsewhere is only being tried here.
        return self.location(path) not in self._laid and self._below.is_untracked(path)

    def origin(self, path: str) -> str:
        if laid := self._laid.get(self.location(path)):
            return laid.workspace.origin(laid.path)
        return self._below.origin(path)

    def _holder(self, path: str) -> LaidFile:
        """Where the file that `path` leads to really is."""
        real = self.real_path(path)
        if real in self._removed:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self._laid.get(real, LaidFile(self._below, real))
