"""Which directories a command should analyse. Nothing here loads the parser."""

import os
from collections.abc import Iterator, Sequence

from tfoverride.diagnostics import UsageError
from tfoverride.module import discover
from tfoverride.roots.prescan import Prescan


def directories_of(paths: Sequence[str]) -> list[str]:
    """Each directory once. A file stands for its directory, even a file that was deleted."""
    found = []
    for path in paths or ["."]:
        parent, name = os.path.split(path)
        is_deleted = discover.split_name(name) is not None and os.path.isdir(parent or ".")
        is_file = not os.path.isdir(path) and (os.path.lexists(path) or is_deleted)
        if not (is_file or os.path.exists(path)):
            raise UsageError(f"{path}: no such file or directory")
        directory = discover.require_directory((parent or ".") if is_file else path)
        found.append(discover.shown_path(os.path.realpath(directory)))
    return list(dict.fromkeys(found))


def involved(
    directories: Sequence[str],
    recursive: bool,
    unreadable: list[OSError],
    absent: frozenset[str] = frozenset(),
) -> Iterator[str]:
    """The modules that an override may touch."""
    prescan, seen = Prescan(absent), set()
    for top in directories:
        for directory, names in (
            discover.walk_modules(top, unreadable) if recursive else [(top, None)]
        ):
            if directory not in seen and prescan.is_involved(directory, names):
                seen.add(directory)
                yield directory


def with_override_files(top: str, most: int = 20) -> list[str]:
    found = []
    for directory, names in discover.walk_modules(top, []):
        if any(map(discover.is_override, names)):
            found.append(directory)
            if len(found) == most:
                break
    return found
