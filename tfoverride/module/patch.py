"""Trying a module with other files than it has: `--with` and `--without`."""

import os
from fnmatch import fnmatchcase

from tfoverride.diagnostics import UsageError
from tfoverride.engines import OPENTOFU, Engine
from tfoverride.module import discover
from tfoverride.options import Options
from tfoverride.wording import listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import join, shown_path


def with_trial_files(workspace: Workspace, directory: str, options: Options) -> Workspace:
    """`workspace`, with the options' files copied into `directory` or deleted from it."""
    if not (options.with_files or options.without_files):
        return workspace
    if options.is_old_revision and not workspace.is_directory(directory):
        return workspace
    real = workspace.real_path(discover.module_directory(workspace, directory))
    removed = []
    for pattern in options.without_files:
        names = _matching(workspace, real, pattern, must_match=not options.is_old_revision)
        removed += [os.path.join(real, name) for name in names]
    # OpenTofu reads every name that Terraform does, and a `.tofu` file chooses it.
    engine = discover.named_engine(workspace, options.engine) or OPENTOFU
    laid = {}
    for path in options.with_files:
        for file in _files_at(workspace.disk, path, engine):
            laid[os.path.join(real, os.path.basename(file))] = LaidFile(workspace.disk, file)
    return Overlay(workspace, laid, removed)


def _matching(workspace: Workspace, directory: str, pattern: str, must_match: bool) -> list[str]:
    overrides = sorted(filter(discover.is_override, workspace.file_names(directory)))
    wanted = os.path.basename(pattern)
    names = [name for name in overrides if name == wanted or fnmatchcase(name, wanted)]
    if must_match and not names:
        known = listing(overrides) or "none"
        raise UsageError(f"--without {pattern}: no such override file; there are: {known}")
    return names


def _files_at(disk: Workspace, path: str, engine: Engine) -> list[str]:
    """A directory stands for all its configuration files."""
    shown = shown_path(path)
    if not disk.exists(path):
        raise UsageError(f"--with {path}: no such file or directory")
    if not disk.is_directory(path):
        if not discover.is_override(os.path.basename(shown), engine):
            raise UsageError(
                f"--with {path}: the engine would not read this name as an override file; "
                "it must be `override.tf` or end in `_override.tf`"
            )
        return [shown]
    names = [name for name in disk.file_names(path) if discover.split_name(name, engine)]
    if not names:
        below = [directory for directory, _ in discover.walk_modules(disk, shown, [])]
        hint = f"; try {listing(below, 3)}" if below else ""
        raise UsageError(f"--with {path}: the directory has no configuration files{hint}")
    return [join(shown, name) for name in names]
