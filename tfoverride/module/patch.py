"""Trying a module with other files than it has: `--with` and `--without`."""

import os
from fnmatch import fnmatchcase
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.engines import Engine
from tfoverride.module import discover
from tfoverride.module.discover import Listing
from tfoverride.wording import listing


class Patch(NamedTuple):
    """Changes to the root module's list of files. Nothing on disk changes.

    `absent` holds real paths, in any module, that count as missing.
    """

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    absent: frozenset[str] = frozenset()

    def apply(self, paths: dict[str, str], engine: Engine) -> Listing:
        overrides = [name for name in sorted(paths) if discover.is_override(name)]
        for pattern in self.removed:
            wanted = os.path.basename(pattern)
            names = [name for name in overrides if name == wanted or fnmatchcase(name, wanted)]
            if not names:
                known = listing(overrides) or "none"
                raise UsageError(f"--without {pattern}: no such override file; there are: {known}")
            paths = {name: path for name, path in paths.items() if name not in names}
        for path in self.added:
            paths = paths | _files_at(path, engine)
        return discover.classify(paths, engine)

    @property
    def added_names(self) -> list[str]:
        names = [discover.file_names(p) if os.path.isdir(p) else [p] for p in self.added]
        return [os.path.basename(name) for group in names for name in group]


def _files_at(path: str, engine: Engine) -> dict[str, str]:
    """A directory stands for all its configuration files, as if they were copied in."""
    shown = discover.shown_path(path)
    if not os.path.exists(path):
        raise UsageError(f"--with {path}: no such file or directory")
    if not os.path.isdir(path):
        name = os.path.basename(shown)
        if not discover.is_override(name, engine):
            raise UsageError(
                f"--with {path}: {engine.title} would not read this name as an override file; "
                "it must be `override.tf` or end in `_override.tf`"
            )
        return {name: shown}
    names = [name for name in discover.file_names(path) if discover.split_name(name, engine)]
    if not names:
        below = [directory for directory, _ in discover.walk_modules(shown, [])]
        hint = f"; try {listing(below, 3)}" if below else ""
        raise UsageError(f"--with {path}: the directory has no configuration files{hint}")
    return {name: discover.join(shown, name) for name in names}
