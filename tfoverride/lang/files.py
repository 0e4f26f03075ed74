"""Which files the file functions may look at. The module may be a stranger's."""

import errno
import os
from collections.abc import Iterable

from tfoverride import limits
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace
from tfoverride.workspace.paths import is_inside

_INSTALLED = os.path.join(os.sep, ".terraform", "modules", "")


class OffLimits(Exception):
    """A path that the engine could read but we do not. The message is the unknown's reason."""


class FilePolicy:
    """The files that may be read: those below `roots` once links are resolved, except in `.git`."""

    def __init__(self, workspace: Workspace, roots: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.workspace = workspace
        self.roots = [os.path.normcase(workspace.real_path(os.fspath(root))) for root in roots]
        # Every path that was asked about. Of all other files, no result depends on any.
        self.looked_at: set[str] = set()
        # The real paths of the files whose bytes were read.
        self.opened: set[str] = set()

    def resolve(self, path: str) -> str:
        """The real path, whether or not anything is there."""
        try:
            real = self.workspace.real_path(path)
        except UnicodeEncodeError:
            raise OffLimits("this locale cannot spell the path (set PYTHONUTF8=1)") from None
        self.looked_at.update((real, self.workspace.location(path)))
        if not any(is_inside(os.path.normcase(real), root) for root in self.roots):
            raise OffLimits("the path is outside the readable folders (see --allow-read)")
        # Some file systems ignore case, and trailing dots and spaces.
        if any(part.lower().rstrip(". ") == ".git" for part in real.split(os.sep)):
            raise OffLimits("files inside .git are never read")
        # A fetched module may hand out its `path.module`.
        above, installed, below = real.partition(_INSTALLED)
        if installed and not self.workspace.exists(above + installed + below.split(os.sep)[0]):
            raise OffLimits("the path is in a module that is not installed (run `init`)")
        return real

    def read(self, path: str) -> bytes:
        """Raises `OSError` where the engine would fail too."""
        real = self.resolve(path)
        kind = self.workspace.kind(real)
        if kind is EntryKind.DIRECTORY:
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), real)
        if kind is not EntryKind.FILE:
            raise OffLimits("the path is not a regular file")
        self.opened.add(real)
        try:
            return self.workspace.contents(real, limits.FILE_BYTES)
        except Unreadable as cause:
            raise OffLimits(f"the file is not read, as {cause}") from None


class PackagePolicy(FilePolicy):
    """The files of a fetched package in `top`, by the paths that they would have in `seen_at`."""

    def __init__(self, workspace: Workspace, top: str, seen_at: str) -> None:
        super().__init__(workspace, [top])
        self._top = top
        self._seen_at = seen_at

    def resolve(self, path: str) -> str:
        path = os.path.abspath(path)
        if is_inside(path, self._seen_at):
            path = os.path.join(self._top, os.path.relpath(path, self._seen_at))
        try:
            return super().resolve(path)
        except OffLimits:
            raise OffLimits("a fetched module reads only inside its own package") from None
