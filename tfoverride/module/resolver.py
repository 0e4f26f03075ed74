"""Where a module call leads: to a local directory, to what `init` installed, or into the cache."""

from __future__ import annotations

import os
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from tfoverride.module import discover
from tfoverride.module.remote import Remote, absolute_path
from tfoverride.providers.versions import allows
from tfoverride.records import Record, replace
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import is_inside, shown_path

if TYPE_CHECKING:
    from tfoverride.module.cache import Cache, Copy


class NoSuchDirectory(Unreadable):
    """A local source that the engine would not find either."""


class Package(Record):
    """A fetched package: its `top` in the cache, and the place where the engine would have it."""

    top: str
    seen_at: str


class Site(Record):
    """Where a module is, among the files and in its root's tree of calls.

    `directory` is spelt as `shown_path` gives it, and `path` has the names of the calls that lead
    to it. `is_remote` is set if one of those has a remote source.
    """

    resolver: ModuleResolver
    directory: str
    path: tuple[str, ...] = ()
    is_remote: bool = False
    package: Package | None = None


class ModuleResolver:
    """Follows the calls of one root. `working_directory` is where `init` runs for it."""

    def __init__(self, workspace: Workspace, working_directory: str) -> None:
        self._workspace = workspace
        self._installed = Installed(workspace, working_directory)
        # Spelling a path is slow, and a module may be called thousands of times.
        self._local_directories: dict[tuple[str, str], str] = {}
        self._checked: set[tuple[str, Package | None]] = set()

    @cached_property
    def _cache(self) -> Cache:
        # A root with only local calls does not pay for this import.
        from tfoverride.module.cache import Cache

        return Cache(self._workspace)

    @cached_property
    def has_remote_overrides(self) -> bool:
        """Whether any downloaded module has an override file. If none has, few need be read."""
        disk = self._workspace.disk
        return self._installed.has_overrides or disk.exists(self._cache.overrides_marker)

    def follow(self, caller: Site, name: str, source: str, version: str | None) -> Site:
        """Where one call leads. Raises `Unreadable` with the reason and the way out."""
        path = (*caller.path, name)
        if discover.is_local_source(source):
            directory = self.local_directory(caller.directory, source)
            self.require_module(directory, caller.package)
            return replace(caller, directory=directory, path=path)
        remote = Remote(source, version or "")
        try:
            return Site(self, self._installed.directory(path, remote), path, is_remote=True)
        except Unreadable as cause:
            if absolute_path(source):
                raise Unreadable(f"{cause} (run `init`)") from None
            directory, top = self.fetched(remote, str(cause))
        package = Package(top, self._installed.place_for(path))
        return Site(self, shown_path(directory), path, True, package)

    def fetched(self, remote: Remote, why_needed: str) -> Copy:
        """A module in the cache. Raises `Unreadable`."""
        copy = self._cache.find(remote)
        if copy is None:
            raise Unreadable(f"{why_needed} (run `tfoverride fetch`)")
        try:
            self.require_module(copy.directory, Package(copy.top, copy.top))
        except NoSuchDirectory:
            raise Unreadable("its package has no such directory") from None
        return copy

    def local_directory(self, caller: str, source: str) -> str:
        """The directory that a local source names, whether or not it exists."""
        if (caller, source) not in self._local_directories:
            real = discover.source_directory(self._workspace, caller, source)
            self._local_directories[caller, source] = shown_path(real)
        return self._local_directories[caller, source]

    def require_module(self, directory: str, package: Package | None = None) -> None:
        """Raises `Unreadable` unless the directory can be read as a module."""
        if (directory, package) in self._checked:
            return
        workspace = self._workspace
        is_there = workspace.is_readable_directory(directory)
        names = workspace.entries(directory) if is_there else ()
        if not names and (submodule := workspace.absent_submodule(directory)):
            cause = f"the submodule {shown_path(submodule)} is not checked out"
            raise Unreadable(f"{cause} (run `git submodule update --init`)")
        if not is_there:
            raise NoSuchDirectory("its directory does not exist")
        if package:
            # A stranger's link could otherwise put any file of this machine into a report.
            for name in (".", *filter(discover.is_read_unasked, names)):
                if not is_inside(workspace.real_path(os.path.join(directory, name)), package.top):
                    raise Unreadable("it leads outside its package")
        self._checked.add((directory, package))


class _Record(Record):
    """One entry of `modules.json`. `directory` is a real path."""

    source: str
    version: str
    directory: str


class Installed:
    """The modules that are installed for one root, by the names of the calls that lead to each."""

    def __init__(self, workspace: Workspace, root: str) -> None:
        self._workspace = workspace
        self._root = root
        self._folder = os.path.join(discover.data_directory(workspace, root), "modules")

    @cached_property
    def _records(self) -> dict[tuple[str, ...], _Record]:
        try:
            data = self._workspace.read(os.path.join(self._folder, "modules.json"))
        except Unreadable:
            return {}
        import json

        try:
            records = {
                tuple(found["Key"].split(".")): _Record(
                    str(found["Source"]),
                    str(found.get("Version", "")),
                    self._workspace.real_path(os.path.join(self._root, found["Dir"])),
                )
                for found in json.loads(data)["Modules"]
            }
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return {}
        return {path: record for path, record in records.items() if self._is_installed(record)}

    def _is_installed(self, record: _Record) -> bool:
        """A record may name any directory, so only those are taken that `init` could have made."""
        if not self._workspace.is_readable_directory(record.directory):
            return False
        folder = self._workspace.real_path(self._folder)
        if record.directory != folder and is_inside(record.directory, folder):
            return True
        # For an absolute path, `init` makes a link and not a copy.
        path = absolute_path(record.source)
        return path is not None and record.directory == self._workspace.real_path(path)

    @property
    def has_overrides(self) -> bool:
        names = (self._workspace.file_names(each.directory) for each in self._records.values())
        return any(map(discover.is_override, chain.from_iterable(names)))

    def place_for(self, path: tuple[str, ...]) -> str:
        """Where `init` puts the package of a call, as seen from the root."""
        return os.path.join(discover.data_directory(self._workspace, ""), "modules", ".".join(path))

    def directory(self, path: tuple[str, ...], wanted: Remote) -> str:
        """Raises `Unreadable` unless what is installed is what the call asks for."""
        record = self._records.get(path)
        if record is None:
            raise Unreadable("it is not installed")
        found = Remote(record.source)
        if (found.package, found.subdirectory) != (wanted.package, wanted.subdirectory):
            raise Unreadable("the installed copy is from another source")
        if wanted.constraint and not allows(wanted.constraint, record.version):
            raise Unreadable("the installed copy is another version")
        return shown_path(record.directory)


def is_download(workspace: Workspace, directory: str) -> bool:
    """Whether `init` or Terragrunt has put a directory there, so that it is not ours to change."""
    chosen = os.path.normpath(discover.data_directory(workspace, "."))
    names = (discover.DATA_DIRECTORY, os.path.basename(chosen))
    parts = workspace.real_path(directory).split(os.sep)
    is_installed = any(parent in names and name == "modules" for parent, name in pairwise(parts))
    return is_installed or ".terragrunt-cache" in parts
