"""Which files an engine reads, in which role and in which order."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.engines import OPENTOFU, TERRAFORM, Engine

SKIPPED_DIRECTORIES = (".git", ".terraform", ".terragrunt-cache")
LOCK_FILE = ".terraform.lock.hcl"


class FileEntry(NamedTuple):
    name: str
    path: str
    is_override: bool


class Listing(NamedTuple):
    """`files` has the ordinary files and then the override files, each in the engine's order."""

    files: list[FileEntry]
    hidden_by: dict[str, str]
    unread: list[str]


def split_name(name: str, engine: Engine = OPENTOFU) -> tuple[str, str] | None:
    """The stem and suffix of a file that `engine` reads."""
    if not name.startswith("."):
        for suffix in engine.suffixes:
            if name.endswith(suffix):
                return name.removesuffix(suffix), suffix
    return None


def is_override(name: str, engine: Engine = OPENTOFU) -> bool:
    parts = split_name(name, engine) if "override" in name else None
    return parts is not None and (parts[0] == "override" or parts[0].endswith("_override"))


def is_nearly_override(name: str) -> bool:
    """An ordinary file whose author may have meant it as an override file."""
    parts = split_name(name)
    near = r"(^|[^a-z])over+ides?($|[^a-z])|over+ides?$"
    return parts is not None and not is_override(name) and bool(re.search(near, parts[0].lower()))


def is_readable_directory(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)


def require_directory(path: str) -> str:
    if not os.path.isdir(path):
        is_file = os.path.exists(path)
        cause = "it is a file; give the module's directory" if is_file else "no such directory"
        raise UsageError(f"{path}: {cause}")
    if not is_readable_directory(path):
        raise UsageError(f"{path}: permission denied")
    return path


def file_names(directory: str) -> list[str]:
    with os.scandir(directory) as entries:
        return [entry.name for entry in entries if not entry.is_dir(follow_symlinks=False)]


def join(directory: str, name: str) -> str:
    return name if directory == "." else f"{directory.rstrip('/')}/{name}"


def shown_path(path: str) -> str:
    """Relative to the working directory, with `/`."""
    try:
        path = os.path.relpath(path)
    except ValueError:  # On another Windows drive.
        path = os.path.abspath(path)
    return path.replace(os.sep, "/")


def classify(paths: dict[str, str], engine: Engine) -> Listing:
    """Sort out a module's files, given each name and the path to read it from."""
    listing = Listing([], {}, [])
    for name in sorted(paths, key=os.fsencode):
        parts = split_name(name, engine)
        if parts is None:
            listing.unread.append(name)
            continue
        stem, suffix = parts
        twins = (stem + s for s in engine.suffixes if s.endswith("json") == suffix.endswith("json"))
        winner = next(twin for twin in twins if twin in paths)
        if winner == name:
            listing.files.append(FileEntry(name, paths[name], is_override(name, engine)))
        else:
            listing.hidden_by[name] = winner
    listing.files.sort(key=lambda file: file.is_override)
    return listing


def detect_engine(directory: str, names: Iterable[str]) -> Engine:
    if any(split_name(name) and not split_name(name, TERRAFORM) for name in names):
        return OPENTOFU
    lock = os.path.join(directory, LOCK_FILE)
    if os.path.isfile(lock) and os.access(lock, os.R_OK):
        with open(lock, "rb") as file:
            if b'provider "registry.opentofu.org/' in file.read(1 << 20):
                return OPENTOFU
    return TERRAFORM


def walk_modules(top: str, unreadable: list[OSError]) -> Iterator[tuple[str, list[str]]]:
    """Each directory from `top` down that holds configuration, with its file names.

    Links to directories are not followed, so a loop cannot trap the walk.
    """
    pending = [top]
    while pending:
        directory = pending.pop()
        names, below = [], []
        try:
            with os.scandir(directory) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        names.append(entry.name)
                    elif entry.name not in SKIPPED_DIRECTORIES:
                        below.append(join(directory, entry.name))
        except OSError as problem:
            unreadable.append(problem)
            continue
        if any(map(split_name, names)):
            yield directory, names
        pending.extend(sorted(below, reverse=True))
