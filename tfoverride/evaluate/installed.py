"""The remote modules that `init` has downloaded, as `modules.json` records them."""

import os
import re
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.sources import is_registry
from tfoverride.module import discover
from tfoverride.providers.versions import allows
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import shown_path


class _Record(NamedTuple):
    source: str
    version: str
    directory: str


class Installed:
    """Records go by the names of the calls that lead to a module."""

    def __init__(self, workspace: Workspace, root: str, data_directory: str) -> None:
        self._workspace = workspace
        self._root = root
        self._folder = os.path.join(data_directory, "modules")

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
        inside = os.path.join(self._workspace.real_path(self._folder), "")
        return {
            path: record
            for path, record in records.items()
            if record.directory.startswith(inside)
            and self._workspace.is_readable_directory(record.directory)
        }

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


def _canonical(source: str) -> str:
    """`init` records a source with its default host, and with shorthands spelt out."""
    if is_registry(source):
        return re.sub(r"^registry\.(terraform\.io|opentofu\.org)/", "", source)
    source = re.sub(r"^(git::)?git@([^:/]+):", r"ssh://git@\2/", source).removeprefix("git::")
    shorthand = re.fullmatch(r"((?:github\.com|bitbucket\.org)/[^/]+/[^/?]+)/*([^?]*)(.*)", source)
    if shorthand:
        repository, folder, query = shorthand.groups()
        source = f"https://{repository}{'//' if folder else ''}{folder}{query}"
    return re.sub(r"\.git(?=$|//|\?)", "", source)
