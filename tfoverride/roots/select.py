"""From the paths of a command line to the modules that are worth loading."""

import os
import re
from collections.abc import Iterator, Sequence

from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.roots.changes import is_module_input
from tfoverride.roots.prescan import Prescan
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path

_MOST_SUGGESTED = 20


def directories_of(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """Each directory once. A file stands for its directory, even a file that was deleted."""
    found = []
    for path in paths or ["."]:
        if not workspace.exists(path) and Prescan(workspace).is_generated(os.path.abspath(path)):
            found.append(shown_path(path))
            continue
        if _stands_for_its_directory(workspace, path):
            path = os.path.dirname(path) or "."
        elif not workspace.exists(path):
            raise UsageError(f"{path}: no such file or directory")
        found.append(discover.module_directory(workspace, path))
    return list(dict.fromkeys(found))


def directory_of(workspace: Workspace, path: str) -> str:
    """The directory that a configuration or variable file stands for. Any other path is kept."""
    is_known = is_module_input(path) or discover.is_root([os.path.basename(path)])
    if is_known and workspace.is_file(path):
        return os.path.dirname(path) or "."
    return path


def holds_module(workspace: Workspace, directory: str) -> bool:
    """Whether a directory has configuration files, or is a Terragrunt unit."""
    names = workspace.file_names(directory) if workspace.is_directory(directory) else []
    return discover.is_unit(names) or any(map(discover.split_name, names))


def is_stack(workspace: Workspace, directory: str) -> bool:
    """Whether a directory has a Terragrunt stack, and so stands for the units below it."""
    return workspace.is_file(os.path.join(directory, discover.STACK_FILE))


def is_automatic(name: str) -> bool:
    """Whether the engine loads a variable file of this name from a root's directory by itself."""
    return re.fullmatch(r"(terraform|.*\.auto)\.tfvars(\.json)?", name, re.DOTALL) is not None


def _stands_for_its_directory(workspace: Workspace, path: str) -> bool:
    if workspace.is_directory(path):
        return False
    if workspace.exists(path) or workspace.is_link(path):
        return True
    parent, name = os.path.split(path)
    return discover.split_name(name) is not None and workspace.is_directory(parent or ".")


def modules_below(
    workspace: Workspace,
    tops: Sequence[str],
    unreadable: list[OSError],
    prescan: Prescan | None = None,
    as_written: bool = False,
) -> list[str]:
    """Every module at or below one of `tops`, less those below that the settings exclude.

    A stack gives its units, in place of their templates, unless they are wanted `as_written`.
    `unreadable` gets what could not be listed.
    """
    prescan = prescan or Prescan(workspace)
    found = []
    for top in tops:
        real_top = workspace.real_path(top)
        if prescan.is_generated(real_top) and not as_written:
            found.append(top)
            continue
        for directory, _ in discover.walk_modules(workspace, top, unreadable):
            real = workspace.real_path(directory)
            if real == real_top or not prescan.is_excluded(real, real_top):
                found.append(directory)
    return list(dict.fromkeys(found)) if as_written else prescan.with_stacks_expanded(found)


def callers_below(prescan: Prescan, top: str) -> dict[str, set[str]]:
    """For each module from `top` down, those there that call it, directly or not, by real path."""
    workspace = prescan.workspace
    modules = list(map(workspace.real_path, modules_below(workspace, [top], [], prescan)))
    callers: dict[str, set[str]] = {module: set() for module in modules}
    for module in modules:
        _, *family = prescan.family(module)
        for called in family:
            callers.setdefault(called, set()).add(module)
    return callers


def with_overrides(prescan: Prescan, directories: Sequence[str]) -> Iterator[str]:
    """Those modules that an override may touch."""
    for directory in directories:
        if prescan.is_involved(prescan.workspace.real_path(directory)):
            yield directory


def with_override_files(workspace: Workspace, top: str) -> list[str]:
    """The first few directories from `top` down that hold an override file."""
    found = []
    for directory, names in discover.walk_modules(workspace, top, []):
        if any(map(discover.is_override, names)):
            found.append(shown_path(directory))
            if len(found) == _MOST_SUGGESTED:
                break
    return found
