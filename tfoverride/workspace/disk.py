"""The files as they are now."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Mapping
from functools import lru_cache

from tfoverride import limits
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace, too_large
from tfoverride.workspace.repository import Repository

_REMEMBERED_LISTINGS = 1024


def _process_environment() -> Mapping[str, str]:
    """On Windows `os.environ` has every name in capitals, but `TF_VAR_size` sets only `size`."""
    if sys.platform != "win32":
        # A copy is quicker to go through, which every root does.
        return dict(os.environ)
    # Only Windows has this module. It keeps the names as the process was given them.
    import nt

    spellings = {name.upper(): name for name in nt.environ if name.startswith("TF_VAR_")}
    return {spellings.get(name, name): text for name, text in os.environ.items()}


class Disk(Workspace):
    """The working tree. Make one for each run, since it remembers links and what git tracks.

    As a context manager it also remembers the last directories that it has listed, and at the end
    it stops the git processes that its repositories started.
    """

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        super().__init__(_process_environment() if environment is None else environment)
        self._repositories: dict[str, Repository | None] = {}
        self._piped: dict[str, bytes] = {}
        self._list = _list

    def __enter__(self) -> Disk:
        self._list = lru_cache(_REMEMBERED_LISTINGS)(_list)
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()

    def close(self) -> None:
        """End the git processes. They start again when they are needed."""
        for repository in self._repositories.values():
            if repository:
                repository.git.close()

    @property
    def disk(self) -> Workspace:
        return self

    def entries(self, directory: str) -> Mapping[str, EntryKind]:
        try:
            return self._list(self.real_path(directory))
        except OSError as problem:
            problem.filename = directory
            raise

    def kind(self, path: str) -> EntryKind:
        mode = os.stat(path).st_mode
        if stat.S_ISREG(mode):
            return EntryKind.FILE
        if stat.S_ISDIR(mode):
            return EntryKind.DIRECTORY
        return EntryKind.SPECIAL

    def permissions(self, path: str) -> int:
        return stat.S_IMODE(os.stat(path).st_mode)

    def link_target(self, path: str) -> str | None:
        return os.readlink(path) if os.path.islink(path) else None

    def contents(self, path: str, most: int) -> bytes:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > most:
                raise too_large(most)
            return self._unless_withheld(path, file.readall())

    def read_input(self, path: str, most: int = limits.FILE_BYTES) -> bytes:
        # A pipe gives its bytes once, and every root and revision of the run asks for them.
        if path not in self._piped:
            if self._kind_or_none(path) is not EntryKind.SPECIAL:
                return self.read(path, most)
            try:
                with open(path, "rb") as pipe:
                    self._piped[path] = pipe.read(most + 1)
            except OSError as problem:
                raise Unreadable((problem.strerror or "it cannot be opened").lower()) from None
        if len(self._piped[path]) > most:
            raise too_large(most)
        return self._piped[path]

    def is_readable_directory(self, path: str) -> bool:
        return self.is_directory(path) and os.access(path, os.R_OK | os.X_OK)

    def _resolve(self, path: str) -> str:
        # This raises `UnicodeEncodeError` if the locale cannot spell the path.
        os.fsencode(path)
        # Only Windows itself knows its junctions, its short names and the case of a name.
        return os.path.realpath(path) if os.name == "nt" else super()._resolve(path)

    def repository(self, directory: str) -> Repository | None:
        return self._repository_at(self.real_path(directory))

    def _repository_at(self, real: str) -> Repository | None:
        if real not in self._repositories:
            parent = os.path.dirname(real)
            # In a linked work tree and in a submodule, `.git` is a file.
            if os.path.exists(os.path.join(real, ".git")):
                self._repositories[real] = Repository(real, self.environment)
            elif parent == real:
                self._repositories[real] = None
            else:
                self._repositories[real] = self._repository_at(parent)
        return self._repositories[real]

    def is_untracked(self, path: str) -> bool:
        """Raises `GitError` if git cannot tell."""
        location = self.location(path)
        repository = self.repository(os.path.dirname(location))
        return repository is not None and location not in repository.index


def _list(directory: str) -> Mapping[str, EntryKind]:
    with os.scandir(directory) as found:
        return {entry.name: _entry_kind(entry) for entry in found}


def _entry_kind(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_file(follow_symlinks=False):
        return EntryKind.FILE
    if entry.is_dir(follow_symlinks=False):
        return EntryKind.DIRECTORY
    if entry.is_symlink():
        return EntryKind.LINK
    return EntryKind.SPECIAL


def expand_home(path: str) -> str:
    """`path` with a leading `~` spelt out."""
    return os.path.expanduser(path)
