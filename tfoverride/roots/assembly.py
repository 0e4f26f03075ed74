"""Directories that are no module by themselves, but are laid over one before the engine runs."""

import os
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.module import discover
from tfoverride.roots.settings import NamedPath
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.working_copy import WorkingCopy


class Assembly(NamedTuple):
    """The module that such a directory stands for. It is in `workspace.base`."""

    workspace: WorkingCopy


def assemble(workspace: Workspace, directory: str, applies_to: NamedPath) -> Assembly:
    """Lay the configuration files of a patch directory over its module, as `--with` does."""
    base = applies_to.path
    if not workspace.is_directory(base):
        raise UsageError(
            f"{applies_to.place}: `applies-to` names {shown_path(base)}, which is no directory"
        )
    laid = {}
    for name in filter(discover.split_name, workspace.file_names(directory)):
        original = shown_path(os.path.join(directory, name))
        laid[os.path.join(base, name)] = LaidFile(workspace, original)
    return Assembly(WorkingCopy(workspace, directory, base, laid))
