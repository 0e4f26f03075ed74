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
from tfoverride.terragrunt.generate import SIGNATURE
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


def remote_of(workspace: Workspace, unit: str, source: str, version: str = "") -> Remote | None:
    """The source as an engine would be given it. None if it is local."""
    if not re.match(_REMOTE, _path_in(source)) or workspace.is_directory(_local(unit, source)):
        return None
    address, subdirectory, query = _parts_of(unit, source)
    below = f"//{subdirectory}" if subdirectory else ""
    if address.startswith("tfr://"):
        version = dict(parse_qsl(query)).get("version", version)
        return Remote(address.removeprefix("tfr://").lstrip("/") + below, version)
    return Remote(f"{address}{below}?{query}".removesuffix("?"))


def find_base(workspace: Workspace, unit: str, source: str, remote: Remote | None) -> Base:
    """A local source need not exist. Raises `Unavailable` for any other that is not at hand."""
    resolver = ModuleResolver(workspace, unit)
    try:
        if remote is None:
            base = Base(workspace.real_path(_local(unit, source)))
            with suppress(NoSuchDirectory):
                resolver.require_module(base.directory)
            return base
        _, subdirectory, query = _parts_of(unit, source)
        if remote.constraint and not query:
            query = f"version={remote.constraint}"
        wanted = _digest(urlencode(sorted(parse_qsl(query, keep_blank_values=True))))
        why_needed = "the source is remote"
        for download in _downloads(workspace, unit, source):
            directory = workspace.real_path(os.path.join(download, subdirectory))
            version = _bytes(workspace, os.path.join(download, _VERSION_FILE)).strip()
            if version not in (wanted.encode(), b""):
                why_needed = f"the source is remote, and {_CACHE} has another version of it"
            elif has_configuration(workspace, directory):
                return Base(directory, workspace.real_path(download))
        return Base(*resolver.fetched(remote, why_needed), is_fetched=True)
    except Unreadable as cause:
        raise Unavailable(str(cause)) from None


def initialised_copy(workspace: Workspace, unit: str, source: str) -> str | None:
    """The directory in which Terragrunt has run `init` for this source, of whichever version."""
    _, subdirectory, _ = _parts_of(unit, source)
    for download in _downloads(workspace, unit, source):
        directory = os.path.join(download, subdirectory)
        if workspace.is_directory(discover.data_directory(workspace, directory)):
            return directory
    return None


def local_package(unit: str, source: str) -> str:
    """The directory that Terragrunt copies for a local source: all that is before `//`."""
    return _local(unit, _path_in(source).partition("//")[0])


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


def _path_in(source: str) -> str:
    return source.removeprefix("file://").partition("?")[0]


def _local(unit: str, source: str) -> str:
    return os.path.normpath(os.path.join(unit, _path_in(source)))


def _parts_of(unit: str, source: str) -> tuple[str, str, str]:
    """As `parts_of`, with the address for which Terragrunt names its copy."""
    if re.match(r"git::[./]", source) or not re.match(_REMOTE, _path_in(source)):
        getter = "git::" if source.startswith("git::") else ""
        path, _, query = source.removeprefix(getter).removeprefix("file://").partition("?")
        package, _, subdirectory = path.partition("//")
        address = f"{getter}file://{_local(unit, package).replace(os.sep, '/')}"
        return address, subdirectory.strip("/"), query
    # Unlike the engines, Terragrunt takes a web address on these hosts for a repository.
    return parts_of(re.sub(r"^https?://(?=(github\.com|gitlab\.com|bitbucket\.org)/)", "", source))


def _downloads(workspace: Workspace, unit: str, source: str) -> Iterator[str]:
    """The copies of a source's package in the unit's cache.

    Terragrunt names the cache's two levels for the unit's path and for the package's address.
    The first differs if the repository was moved, but the second tells another package.
    """
    places = _subdirectories(workspace, os.path.join(unit, _CACHE))
    address, _, _ = _parts_of(unit, source)
    for place in sorted(places, key=lambda path: os.path.basename(path) != _digest(unit)):
        for download in _subdirectories(workspace, place):
            name = os.path.basename(download)
            if name == _digest(address) or not re.fullmatch(_DIGEST, name):
                yield download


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
