"""Paths and files. Every look at the disk goes through the environment's `FilePolicy`."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import takewhile

from tfoverride.lang.files import OffLimits
from tfoverride.lang.functions.call import CallError, FileMissing, Unsure, function
from tfoverride.lang.functions.encoding import to_base64
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import Budget
from tfoverride.values.types import BOOL, STRING, set_of
from tfoverride.values.value import Value, set_value, string
from tfoverride.workspace.base import EntryKind
from tfoverride.workspace.disk import expand_home
from tfoverride.workspace.paths import glob_alternatives

_WILDCARD = re.compile(r"[*?\[]")


def _clean(path: str) -> str:
    # `normpath` keeps exactly two leading slashes.
    return re.sub("^//", "/", posixpath.normpath(path))


@function(STRING, returns=STRING, scoped=True)
def abspath(scope: Scope, path: str) -> str:
    absolute = os.path.abspath(os.path.join(scope.runtime.directory, path))
    return _clean(absolute.replace(os.sep, "/"))


@function(STRING, returns=STRING)
def basename(path: str) -> str:
    if not path:
        return "."
    return posixpath.basename(path.rstrip("/")) or "/"


@function(STRING, returns=STRING)
def dirname(path: str) -> str:
    return _clean(posixpath.dirname(path))


@function(STRING, returns=STRING)
def pathexpand(path: str) -> str:
    if not path.startswith("~"):
        return path
    if path[1:2] not in ("", "/", "\\"):
        raise CallError("another user's home folder cannot be expanded")
    return _clean(f"{expand_home('~')}/{path[1:]}")


def _locate(scope: Scope, path: str) -> str:
    if "\0" in path:
        raise CallError("a path cannot hold a null character")
    scope.runtime.budget.spend(20 + len(path))
    return os.path.normpath(os.path.join(scope.runtime.directory, path))


def read_bytes(scope: Scope, path: str, position: int | None) -> bytes:
    located = _locate(scope, pathexpand(path))
    try:
        data = scope.runtime.files.read(located)
    except (FileNotFoundError, NotADirectoryError):
        raise FileMissing(located, position) from None
    except IsADirectoryError:
        raise CallError("the path is a folder", position) from None
    except OSError:
        raise Unsure("the file cannot be read here") from None
    scope.runtime.budget.spend(len(data) // 256)
    return data


def read_text(scope: Scope, path: str) -> str:
    try:
        return read_bytes(scope, path, 0).decode()
    except UnicodeDecodeError:
        raise CallError("the file is not valid UTF-8; `filebase64` reads any file") from None


@function(STRING, returns=STRING, scoped=True, is_costly=True)
def file(scope: Scope, path: str) -> str:
    return read_text(scope, path)


@function(STRING, returns=STRING, scoped=True, is_costly=True)
def filebase64(scope: Scope, path: str) -> str:
    return to_base64(read_bytes(scope, path, 0))


@function(STRING, returns=BOOL, scoped=True, is_costly=True)
def fileexists(scope: Scope, path: str) -> bool:
    real = scope.runtime.files.resolve(_locate(scope, pathexpand(path)))
    try:
        kind = scope.runtime.files.workspace.kind(real)
    except FileNotFoundError:
        return False
    except PermissionError:
        raise Unsure("the file cannot be read here") from None
    except OSError:
        raise CallError("the path cannot be followed") from None
    if kind is not EntryKind.FILE:
        raise CallError("the path is not a regular file")
    return True


def _check_pattern(pattern: str) -> None:
    """Only what both engines read alike is matched."""
    if re.search(r"\[\^?\]|\[[^\]]*\Z|\{[^}]*\Z", pattern) and "\\" not in pattern:
        raise CallError("the pattern has a bracket that is empty or not closed")
    plain = re.sub(r"\{[^{}/]*\}", "", pattern)
    if re.search(r"[{}]", plain) or re.search(r"\\|\[!|\[\^?-|-\]|\[[^\]]*[/{},]", pattern):
        raise Unsure("the engines differ on this kind of pattern")


def alternatives(pattern: str, budget: Budget) -> Iterator[str]:
    """As `glob_alternatives`, but no more than the budget allows."""
    for choice in glob_alternatives(pattern):
        budget.spend(len(pattern))
        yield choice


def _glob(scope: Scope, path: str, segments: list[str]) -> Iterator[str]:
    """The files that match below `path`, which is as the configuration would write it."""
    # Go straight to the last folder that is named outright: those above it may be out of bounds.
    fixed = list(takewhile(lambda segment: not _WILDCARD.search(segment), segments))
    path = posixpath.join(path, *fixed)
    segments = segments[len(fixed) :]
    real = scope.runtime.files.resolve(_locate(scope, path))
    workspace = scope.runtime.files.workspace
    if not segments:
        if workspace.is_file(real):
            yield path
        return
    try:
        entries = workspace.entries(real) if workspace.is_directory(real) else {}
    except OSError:
        raise OffLimits("a folder cannot be listed here") from None
    scope.runtime.budget.spend(len(entries))
    first, *rest = segments
    if first == "**" and rest:
        yield from _glob(scope, path, rest)
    for name, kind in entries.items():
        inside = posixpath.join(path, name)
        if first == "**" and workspace.is_directory(os.path.join(real, name)):
            yield from _glob(scope, inside, segments)
        elif (first == "**" and rest) or not fnmatchcase(name, first):
            continue
        elif rest or kind is not EntryKind.DIRECTORY:
            yield from _glob(scope, inside, rest)


@function(STRING, STRING, returns=set_of(STRING), scoped=True, is_costly=True)
def fileset(scope: Scope, path: str, pattern: str) -> Value:
    base = _clean(path)
    pattern = _clean(f"{base}/{pattern}")
    scope.runtime.budget.spend(len(pattern) ** 2 // 100)
    _check_pattern(pattern)
    found: list[str] = []
    for choice in alternatives(pattern, scope.runtime.budget):
        found += _glob(scope, "/" if choice.startswith("/") else ".", choice.split("/"))
    root = _locate(scope, base)
    names = [os.path.relpath(_locate(scope, name), root).replace(os.sep, "/") for name in found]
    if re.search("[\ud800-\udfff]", "".join(names)):
        raise Unsure("a file name is not valid UTF-8")
    return set_value(STRING, map(string, names))
