"""The remote modules that `init` has downloaded, as `modules.json` records them."""

import os
import re
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tfoverride.module import discover
from tfoverride.providers.versions import allows
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import is_inside, shown_path

_FILE_SCHEME = "file://"


class _Record(NamedTuple):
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
        path = _file_path(record.source)
        return path is not None and record.directory == self._workspace.real_path(path)

    @cached_property
    def with_overrides(self) -> set[tuple[str, ...]]:
        """The calls that lead to a downloaded module with override files of its own."""
        return {
            path[:length]
            for path, record in self._records.items()
            if any(map(discover.is_override, self._workspace.file_names(record.directory)))
            for length in range(len(path) + 1)
        }

    def directory(self, path: tuple[str, ...], source: str, constraint: str | None) -> str:
        """Raises `Unreadable` unless what is installed is what the call asks for."""
        record = self._records.get(path)
        if record is None:
            raise Unreadable("it is not installed (run `init`)")
        if _canonical(record.source) != _canonical(source):
            raise Unreadable("the installed copy is from another source")
        if constraint and not allows(constraint, record.version):
            raise Unreadable("the installed copy is another version")
        return shown_path(record.directory)


def is_download(workspace: Workspace, directory: str) -> bool:
    """Whether a directory lies where `init` installs modules, so that it is not ours to change."""
    chosen = os.path.normpath(discover.data_directory(workspace, "."))
    names = (discover.DATA_DIRECTORY, os.path.basename(chosen))
    parts = workspace.real_path(directory).split(os.sep)
    return any(parent in names and name == "modules" for parent, name in pairwise(parts))


def _file_path(source: str) -> str | None:
    """The directory that a source names by an absolute path or by a `file://` address."""
    path = source.removeprefix("file::")
    if path.startswith(_FILE_SCHEME):
        # Only a rare source needs this, and it is slow to import.
        from urllib.parse import unquote

        path = unquote(path.removeprefix(_FILE_SCHEME))
    if "\0" in path or not os.path.isabs(path):
        return None
    return os.path.normpath(path)


def _canonical(source: str) -> str:
    """`init` records a source with its default host, and with shorthands spelt out."""
    if path := _file_path(source):
        return path
    if discover.is_registry(source):
        return re.sub(r"^registry\.(terraform\.io|opentofu\.org)/", "", source)
    source = re.sub(r"^(git::)?git@([^:/]+):", r"ssh://git@\2/", source).removeprefix("git::")
    shorthand = re.fullmatch(r"((?:github\.com|bitbucket\.org)/[^/]+/[^/?]+)/*([^?]*)(.*)", source)
    if shorthand:
        repository, folder, query = shorthand.groups()
        source = f"https://{repository}{'//' if folder else ''}{folder}{query}"
    return re.sub(r"\.git(?=$|//|\?)", "", source)
