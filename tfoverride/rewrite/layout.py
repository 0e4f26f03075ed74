"""Where each directory and file goes when a module is written to another directory."""

import os
import re
from itertools import chain, count

from tfoverride.module import discover
from tfoverride.workspace.base import Workspace

OUTSIDE_MODULES = "outside_modules"
_STATE = r".*\.tfstate(\..*)?"


def is_never_copied(name: str) -> bool:
    """Whether a name is that of state, of a download directory or of git's own."""
    return name in discover.SKIPPED_DIRECTORIES or re.fullmatch(_STATE, name) is not None


class Layout:
    """The new path of everything that is copied. All paths are real.

    The root module goes to `out` with all that is below it. A module from outside goes below
    `outside_modules`, and brings only the modules and files that are added here.
    """

    def __init__(self, workspace: Workspace, root: str, out: str) -> None:
        self.root = root
        self.out = out
        self.modules: set[str] = set()
        self.outside_files: set[str] = set()
        # What lies below one of these directories keeps its position there.
        self._anchors = {root: out}
        name = OUTSIDE_MODULES
        while name in workspace.entries(root):
            name += "_"
        self._outside_directory = os.path.join(out, name)

    def add_module(self, directory: str) -> None:
        """Add a directory before any module that lies inside it."""
        self.modules.add(directory)
        if self.anchor_of(directory) is None:
            name = os.path.basename(directory) or "module"
            names = chain([name], (f"{name}-{number}" for number in count(2)))
            paths = (os.path.join(self._outside_directory, name) for name in names)
            # Some file systems ignore case.
            taken = {path.lower() for path in self._anchors.values()}
            self._anchors[directory] = next(path for path in paths if path.lower() not in taken)

    def anchor_of(self, path: str) -> str | None:
        """The nearest directory at or above `path` that has been given a new path, if any."""
        while path not in self._anchors:
            path, name = os.path.split(path)
            if not name or is_never_copied(name):
                return None
        return path

    def destination(self, path: str) -> str:
        """Where the copy of `path` would be. It must have an anchor."""
        anchor = self.anchor_of(path)
        assert anchor
        return os.path.normpath(os.path.join(self._anchors[anchor], os.path.relpath(path, anchor)))

    def name_in_out(self, path: str) -> str:
        return os.path.relpath(self.destination(path), self.out)

    def route_to_module(self, start: str, module: str) -> str:
        """The way from the copy of the directory `start` to a module, or to its copy."""
        if module in self.modules:
            return self._route(start, self.destination(module))
        return self.route_to_file(start, module)

    def route_to_file(self, start: str, path: str) -> str:
        """The way from the copy of the directory `start` to a path, or to its whole copy."""
        if path in self.outside_files or self.anchor_of(path) == self.root:
            return self._route(start, self.destination(path))
        return self._route(start, path)

    def _route(self, start: str, end: str) -> str:
        try:
            return os.path.relpath(end, self.destination(start)).replace(os.sep, "/")
        except ValueError:  # It is on another Windows drive.
            return end.replace(os.sep, "/")
