"""Where the module that a `source` names is on this machine."""

import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha1
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from tfoverride.module import discover
from tfoverride.module.remote import Remote, parts_of
from tfoverride.module.resolver import ModuleResolver, NoSuchDirectory
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.functions import path_of
from tfoverride.terragrunt.generate import SIGNATURE
from tfoverride.values.value import Value
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace

_CACHE = ".terragrunt-cache"
_VERSION_FILE = ".terragrunt-source-version"
_MANIFEST = ".terragrunt-module-manifest"
# A forced getter, a scheme, an SSH address, or a host's name as the first part.
_REMOTE = r"\w+::|\w{2,}://|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+/"
_DIGEST = r"[\w-]{27}"


class Base(NamedTuple):
    """A source module, by its real path. `download` is the top of its package, if it is remote.

    That is in tfoverride's cache if it `is_fetched`, and else in Terragrunt's.
    """

    directory: str
    download: str | None = None
    is_fetched: bool = False


class ModuleSource:
    """The `source` of the unit or the stack in `owner`. Raises `Unavailable` if it is no path.

    `remote` is the source as an engine would be given it. If there is none, it is the directory
    `local`, for which Terragrunt copies `package`: all that is before `//`.
    """

    def __init__(self, workspace: Workspace, owner: str, value: Value, version: str = "") -> None:
        source = path_of(value)
        if source is None:
            raise Unavailable(value.reason or "`source` is no path")
        self._workspace = workspace
        self._owner = owner
        path = source.removeprefix("file://").partition("?")[0]
        self.local = os.path.normpath(os.path.join(owner, path))
        self.package = os.path.normpath(os.path.join(owner, path.partition("//")[0]))
        address, below, query = _parts_of(owner, source)
        self._address, self._subdirectory, self._query = address, below, query
        self.remote = None
        if re.match(_REMOTE, path) and not workspace.is_directory(self.local):
            below = f"//{below}" if below else ""
            self.remote = Remote(f"{address}{below}?{query}".removesuffix("?"))
            if address.startswith("tfr://"):
                self._query = query or (version and f"version={version}")
                version = dict(parse_qsl(query)).get("version", version)
                self.remote = Remote(address.removeprefix("tfr://").lstrip("/") + below, version)

    def base(self) -> Base:
        """A local source need not exist. Raises `Unavailable` for any other that is not at hand."""
        workspace = self._workspace
        resolver = ModuleResolver(workspace, self._owner)
        try:
            if self.remote is None:
                with suppress(NoSuchDirectory):
                    resolver.require_module(workspace.real_path(self.local))
                return Base(workspace.real_path(self.local))
            wanted = _digest(urlencode(sorted(parse_qsl(self._query, keep_blank_values=True))))
            why_needed = "the source is remote"
            for download, directory in self._downloads():
                version = _bytes(workspace, os.path.join(download, _VERSION_FILE)).strip()
                if version not in (wanted.encode(), b""):
                    why_needed = f"the source is remote, and {_CACHE} has another version of it"
                elif has_configuration(workspace, directory):
                    return Base(workspace.real_path(directory), workspace.real_path(download))
            return Base(*resolver.fetched(self.remote, why_needed), is_fetched=True)
        except Unreadable as cause:
            raise Unavailable(str(cause)) from None

    def initialised_copy(self) -> str | None:
        """The directory in which Terragrunt has run `init` for it, of whichever version."""
        for _, directory in self._downloads():
            if self._workspace.is_directory(discover.data_directory(self._workspace, directory)):
                return directory
        return None

    def _downloads(self) -> Iterator[tuple[str, str]]:
        """The copies of its package in Terragrunt's cache, each with the module in it.

        Terragrunt names the cache's two levels for the unit's path and for the package's address.
        The first differs if the repository was moved, but the second tells another package.
        """
        places = _subdirectories(self._workspace, os.path.join(self._owner, _CACHE))
        for place in sorted(places, key=lambda path: not path.endswith(_digest(self._owner))):
            for download in _subdirectories(self._workspace, place):
                name = os.path.basename(download)
                if name == _digest(self._address) or not re.fullmatch(_DIGEST, name):
                    yield download, os.path.join(download, self._subdirectory)


def has_configuration(workspace: Workspace, directory: str) -> bool:
    if not workspace.is_readable_directory(directory):
        return False
    return any(map(discover.split_name, workspace.file_names(directory)))


def is_signed(workspace: Workspace, path: str) -> bool:
    """Whether Terragrunt generated the file."""
    first_line, _, _ = _bytes(workspace, path).partition(b"\n")
    return first_line.strip().endswith(SIGNATURE.encode())


def leftovers(workspace: Workspace, directory: str, manifest: str = _MANIFEST) -> Iterator[str]:
    """The files in a directory that an earlier run of Terragrunt copied there, or generated."""
    # The manifest is in Go's binary format, which holds each path as it is.
    copied = _bytes(workspace, os.path.join(directory, manifest))
    for name in workspace.file_names(directory):
        path = os.path.join(directory, name)
        tail = os.fsencode(os.path.join(os.path.basename(directory), name))
        if tail + b"\0" in copied or (discover.split_name(name) and is_signed(workspace, path)):
            yield path


def _parts_of(owner: str, source: str) -> tuple[str, str, str]:
    """As `parts_of`, with the address for which Terragrunt names its copy."""
    if re.match(r"file://|git::[./]", source) or not re.match(_REMOTE, source):
        getter = "git::" if source.startswith("git::") else ""
        path, _, query = source.removeprefix(getter).removeprefix("file://").partition("?")
        package, _, subdirectory = path.partition("//")
        path = os.path.normpath(os.path.join(owner, package)).replace(os.sep, "/")
        return f"{getter}file://{path}", subdirectory.strip("/"), query
    # Unlike the engines, Terragrunt takes a web address on these hosts for a repository.
    return parts_of(re.sub(r"^https?://(?=(github\.com|gitlab\.com|bitbucket\.org)/)", "", source))


def _subdirectories(workspace: Workspace, directory: str) -> list[str]:
    if not workspace.is_readable_directory(directory):
        return []
    entries = workspace.entries(directory)
    names = sorted(name for name, kind in entries.items() if kind is EntryKind.DIRECTORY)
    return [os.path.join(directory, name) for name in names]


def _digest(text: str) -> str:
    digest = sha1(os.fsencode(text), usedforsecurity=False).digest()
    return urlsafe_b64encode(digest).decode().rstrip("=")


def _bytes(workspace: Workspace, path: str) -> bytes:
    with suppress(Unreadable):
        return workspace.read(path)
    return b""
