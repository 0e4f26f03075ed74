"""A view that names a linked file by its target."""

from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import is_inside, shown_path


class NamedByTarget(Overlay):
    """Another view, with places in a linked file given in the file that the link leads to.

    That is the file that a commit edits and a review shows, however many modules link to it.
    """

    def __init__(self, below: Workspace, repository_root: str) -> None:
        super().__init__(below, {})
        self._repository_root = repository_root

    def origin(self, path: str) -> str:
        if not self.is_link(path):
            return super().origin(path)
        target = self.real_path(path)
        # The name decides the syntax, and a link's target may have any name.
        is_same_syntax = target.endswith(".json") == path.endswith(".json")
        if is_same_syntax and is_inside(target, self._repository_root) and self.is_file(target):
            return shown_path(target)
        return super().origin(path)
