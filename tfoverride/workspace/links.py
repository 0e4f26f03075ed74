"""Naming a linked file by its target."""

import os

from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import is_inside, shown_path


def linked_file(workspace: Workspace, path: str) -> str:
    """The file that `path` links to, if that is in the same repository. Otherwise `path`."""
    if workspace.is_link(path) and workspace.is_file(path):
        target = workspace.real_path(path)
        if is_inside(target, workspace.top(os.path.dirname(workspace.location(path)))):
            return shown_path(target)
    return path


class NamedByTarget(Overlay):
    """Another view, with places in a linked file given in the file that the link leads to.

    That is the file that a commit edits and a review shows, however many modules link to it.
    """

    def __init__(self, below: Workspace) -> None:
        super().__init__(below, {})

    def origin(self, path: str) -> str:
        target = linked_file(self, path)
        # The name decides the syntax, and a link's target may have any name.
        if target != path and target.endswith(".json") == path.endswith(".json"):
            return target
        return super().origin(path)
