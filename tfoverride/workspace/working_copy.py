"""A module with another directory's files copied over it, as a wrapper tool would run it."""

import errno
import os
from collections.abc import Collection, Mapping

from tfoverride.diagnostics import Diagnostic
from tfoverride.source import Source
from tfoverride.workspace.base import EntryKind, Workspace
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.repository import Repository


class MissingFile(Source):
    """Stands for a file of the module whose text cannot be had. `cause` says why."""

    def __init__(self, cause: Diagnostic) -> None:
        super().__init__(cause.at.span.source.path, "")
        self.cause = cause


class WorkingCopy(Overlay):
    """A view in which the module in `base` has the files of a patch or of a Terragrunt unit.

    That directory is `owner`, and reports call the module by its name. `download` is the top of a
    downloaded source, which has a repository of its own. All three are real paths.
    """

    def __init__(
        self,
        below: Workspace,
        owner: str,
        base: str,
        laid: Mapping[str, LaidFile | Source],
        removed: Collection[str] = (),
        download: str | None = None,
    ) -> None:
        super().__init__(below, laid, removed)
        self.base = base
        self._owner = owner
        self._download = download

    def entries(self, directory: str) -> dict[str, EntryKind]:
        entries = super().entries(directory)
        for name in self._added.get(self.real_path(directory), ()):
            if self.is_link(os.path.join(directory, name)):
                entries[name] = EntryKind.LINK
        return entries

    def link_target(self, path: str) -> str | None:
        # A copied link stays one, so that the bounds of the file functions apply to its target.
        laid = self._laid.get(self.location(path))
        if isinstance(laid, LaidFile) and self._below.is_link(laid.path):
            target = self._below.real_path(laid.path)
            return None if target == self.location(path) else target
        return super().link_target(path)

    def contents(self, path: str, most: int) -> bytes:
        if isinstance(self._laid.get(self.real_path(path)), MissingFile):
            raise PermissionError(errno.EACCES, "only Terragrunt can write this file", path)
        return super().contents(path, most)

    def origin(self, path: str) -> str:
        if self.real_path(path) == self.base:
            return shown_path(self._owner)
        return super().origin(path)

    def repository(self, directory: str) -> Repository | None:
        if self._is_downloaded(directory):
            return self._below.repository(self._owner)
        return self._below.repository(directory)

    def is_untracked(self, path: str) -> bool:
        return self._is_editable(path) and self._below.is_untracked(self._original(path))

    def is_ignored(self, path: str) -> bool:
        return self._is_editable(path) and self._below.is_ignored(self._original(path))

    def _original(self, path: str) -> str:
        laid = self._laid.get(self.location(path))
        return laid.path if isinstance(laid, LaidFile) else path

    def _is_editable(self, path: str) -> bool:
        """Whether the file is one that the user could commit: neither generated nor downloaded."""
        if laid := self._laid.get(self.location(path)):
            return isinstance(laid, LaidFile)
        return not self._is_downloaded(path)

    def _is_downloaded(self, path: str) -> bool:
        return self._download is not None and is_inside(self.real_path(path), self._download)
