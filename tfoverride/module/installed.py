"""The remote modules that `init` has downloaded, as `modules.json` records them."""

import os
from functools import cached_property
from itertools import chain, pairwise

from tfoverride.module import discover
from tfoverride.module.remote import Remote, absolute_path
from tfoverride.providers.versions import allows
from tfoverride.records import Record
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import is_inside, shown_path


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
