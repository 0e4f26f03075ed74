"""Where the module that `terraform.source` names is on this machine."""

import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha1
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from tfoverride.module import discover
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.generate import SIGNATURE
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace

_CACHE = ".terragrunt-cache"
_VERSION_FILE = ".terragrunt-source-version"
_MANIFEST = ".terragrunt-module-manifest"
# A forced getter, a scheme, an SSH address, or a host's name as the first part.
_REMOTE = r"\w+::|\w{2,}://|[\w.-]+@[\w.-]+:|[\w-]+(\.[\w-]+)+/"


class Base(NamedTuple):
    """A source module, by its real path. `download` is the top of its copy in the cache."""

    directory: str
    download: str | None = None


def find_base(workspace: Workspace, unit: str, source: str) -> Base:
    """A local source need not exist. Raises `Unavailable` for a remote one with no usable copy."""
    address, _, query = source.removeprefix("file://").partition("?")
    local = os.path.normpath(os.path.join(unit, address))
    if not re.match(_REMOTE, address) or workspace.is_directory(local):
        return Base(workspace.real_path(local))

    top, *below = re.split(r"(?<!:)(?<!:/)//", address, maxsplit=1)
    copies = []
    for download in _downloads(workspace, unit):
        directory = os.path.normpath(os.path.join(download, *(each.strip("/") for each in below)))
        if has_configuration(workspace, directory):
            copies.append(Base(workspace.real_path(directory), workspace.real_path(download)))
    if not copies:
        raise Unavailable(f"the source is remote, and {_CACHE} has no copy of it")

    version = _digest(urlencode(sorted(parse_qsl(query, keep_blank_values=True))))
    copies = [copy for copy in copies if _version(workspace, copy) in (version, None)]
    if not copies:
        raise Unavailable(f"the source is remote, and {_CACHE} has another version of it")
    # Terragrunt names the two levels of its cache after the unit and the source.
    for part in (_digest(top), _digest(unit)):
        copies = [each for each in copies if part in each.directory.split(os.sep)] or copies
    if len(copies) > 1:
        raise Unavailable(f"the source is remote, and {_CACHE} has several modules that may be it")
    return copies[0]


def has_configuration(workspace: Workspace, directory: str) -> bool:
    if not workspace.is_readable_directory(directory):
        return False
    return any(map(discover.split_name, workspace.file_names(directory)))


def is_signed(workspace: Workspace, path: str) -> bool:
    """Whether Terragrunt generated the file."""
    first_line, _, _ = _bytes(workspace, path).partition(b"\n")
    return first_line.strip().endswith(SIGNATURE.encode())


def leftovers(workspace: Workspace, directory: str) -> Iterator[str]:
    """The files in a cached module that an earlier run copied from the unit, or generated."""
    # The manifest is in Go's binary format, which holds each path as it is.
    manifest = _bytes(workspace, os.path.join(directory, _MANIFEST))
    for name in workspace.file_names(directory):
        path = os.path.join(directory, name)
        tail = os.fsencode(os.path.join(os.path.basename(directory), name))
        if tail + b"\0" in manifest or (discover.split_name(name) and is_signed(workspace, path)):
            yield path


def _downloads(workspace: Workspace, unit: str) -> Iterator[str]:
    for directory in _subdirectories(workspace, os.path.join(unit, _CACHE)):
        yield from _subdirectories(workspace, directory)


def _subdirectories(workspace: Workspace, directory: str) -> list[str]:
    if not workspace.is_readable_directory(directory):
        return []
    entries = workspace.entries(directory)
    names = sorted(name for name, kind in entries.items() if kind is EntryKind.DIRECTORY)
    return [os.path.join(directory, name) for name in names]


def _version(workspace: Workspace, copy: Base) -> str | None:
    recorded = _bytes(workspace, os.path.join(copy.download or "", _VERSION_FILE))
    return recorded.decode("ascii", "replace").strip() or None


def _digest(text: str) -> str:
    digest = sha1(os.fsencode(text), usedforsecurity=False).digest()
    return urlsafe_b64encode(digest).decode().rstrip("=")


def _bytes(workspace: Workspace, path: str) -> bytes:
    with suppress(Unreadable):
        return workspace.read(path)
    return b""
