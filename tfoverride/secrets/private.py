"""Files that their owner keeps from others: git ignores them, or stores them encrypted."""

import os
import re
from collections.abc import Sequence
from functools import partial

from tfoverride.lang.scope import Marker
from tfoverride.options import Options
from tfoverride.secrets.expressions import is_switch, written_out
from tfoverride.secrets.names import Secrecy
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import walk
from tfoverride.values.value import Mark, Value
from tfoverride.workspace.base import Workspace

# Git ignores what tools download or generate into these, and none of it is private.
_TOOL_DIRECTORIES = r"[\\/]\.(terraform|terragrunt-cache|terragrunt-stack)[\\/]"
_DIRECTORY_VARIABLES = ("TF_DATA_DIR", "TFOVERRIDE_CACHE_DIR", "XDG_CACHE_HOME")
_READERS = ("file", "filebase64", "templatefile", "read_tfvars_file")


class PrivateFiles:
    """Those whose values are masked, in any of the workspaces.

    An ignored file is among them only if the output is posted.
    """

    def __init__(self, workspaces: Sequence[Workspace], options: Options) -> None:
        self.is_posted = options.is_posted
        self._workspaces = () if options.show_secrets else workspaces
        self._answers: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        if path not in self._answers:
            self._answers[path] = any(self._is_private(each, path) for each in self._workspaces)
        return self._answers[path]

    def markers(self, directory: str, root: Expr) -> dict[Expr, Marker]:
        """For all that a private file writes out, and all that is read from one."""
        markers: dict[Expr, Marker] = {}
        for node in walk(root) if "file" in root.span.text else ():
            if isinstance(node, tree.Call) and node.name in _READERS and node.arguments:
                markers[node.arguments[0]] = partial(self._marked_path, directory)
        if root.source.path in self:
            written = written_out(root, Secrecy.DECLARED)
            markers |= {node: _marked for node in written if not is_switch(node)}
        return markers

    def _marked_path(self, directory: str, path: Value) -> Value:
        """A mark on a path follows what is read from there."""
        is_private = type(path.data) is str and os.path.join(directory, path.data) in self
        return _marked(path) if is_private else path

    def _is_private(self, workspace: Workspace, path: str) -> bool:
        if "\0" in path or not workspace.is_file(path):
            return False
        if not (self.is_posted and workspace.is_ignored(path)):
            return workspace.is_encrypted(path)
        real = workspace.real_path(path)
        named = filter(None, map(workspace.environment.get, _DIRECTORY_VARIABLES))
        is_downloaded = any(os.path.normpath(each) + os.sep in real for each in named)
        return not (is_downloaded or re.search(_TOOL_DIRECTORIES, real))


def _marked(value: Value) -> Value:
    return value.marked(Mark.MASKED)
