"""Which files a module reads from its own directory, so that a copy can bring just those.

Two things tell. The text names paths that start with `path.module`, whoever reads them and
whatever the inputs are. The evaluation finds the files behind paths that are computed.
"""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge, Side
from tfoverride.module import discover
from tfoverride.rewrite.layout import is_never_copied
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, traversal, walk
from tfoverride.workspace.base import Workspace

_PATH_MODULE = ("path", "module")


def evaluated_files(configuration: Configuration) -> set[str]:
    """The paths that file functions look at, with the override files and the present inputs."""
    for call in configuration.after.root.descendants():
        for target in call.merge.targets.values():
            for slot in target.settings():
                configuration.value(call.merge, target, slot, Side.AFTER, call.path)
    return configuration.files.looked_at


def named_files(workspace: Workspace, merge: Merge, notes: list[str]) -> Iterator[str]:
    """The files and links in the module's directory, or below it, that its text names.

    `notes` gets a note for each use of `path.module` that could stand for any file.
    """
    directory = workspace.real_path(merge.directory)
    for target in merge.targets.values():
        for entry in target.settings().values():
            for argument in arguments_in(entry.items):
                for use, pattern in _uses_of_path_module(argument.expr):
                    if pattern is None:
                        notes.append(
                            f"{use.span.place}: this path may stand for any file of "
                            f"{merge.directory}, and only those known to be read were copied"
                        )
                    else:
                        yield from _matches(
                            workspace, directory, pattern.split("/"), is_guess=False
                        )


def _uses_of_path_module(expr: Expr) -> Iterator[tuple[Expr, str | None]]:
    """Each use, with a pattern for the paths that it can lead to. None stands for all."""
    explained: set[Expr] = set()
    for node in walk(expr):
        if isinstance(node, tree.Template):
            for position, part in enumerate(node.parts):
                if _is_path_module(part):
                    explained.update(walk(part))
                    yield part, _pattern(node.parts[position + 1 :])
        elif isinstance(node, tree.Call) and node.name == "fileset" and node.arguments:
            # The evaluation finds what matches.
            explained.update(walk(node.arguments[0]))
        elif traversal(node) == _PATH_MODULE and node not in explained:
            yield node, None


def _is_path_module(expr: Expr) -> bool:
    if isinstance(expr, tree.Call) and expr.name == "abspath" and expr.arguments:
        return _is_path_module(expr.arguments[0])
    return traversal(expr) == _PATH_MODULE


def _pattern(parts: Sequence[Expr]) -> str | None:
    """What follows `path.module` in a template, with `*` for each part that is computed."""
    pattern = ""
    for part in parts:
        text = plain_text(part)
        pattern += "*" if text is None else _escaped(text)
    if not pattern.startswith("/") or not pattern.strip("/*."):
        return None
    return pattern


def _escaped(text: str) -> str:
    """A pattern that matches just this text."""
    return re.sub(r"[*?[]", r"[\g<0>]", text)


def _matches(workspace: Workspace, path: str, steps: list[str], is_guess: bool) -> Iterator[str]:
    """The files that the steps of a pattern lead to from `path`. A directory stands for its own.

    `is_guess` says that a wildcard has led here.
    """
    if is_guess and _is_private(workspace, path):
        return
    if workspace.is_link(path) or (workspace.is_file(path) and not steps):
        yield path
        return
    if not workspace.is_readable_directory(path):
        return
    step, *rest = steps or ["*"]
    if step in ("", "."):
        yield from _matches(workspace, path, rest, is_guess)
        return
    # A step upwards matches no name. Such a path is re-pointed at the original.
    for name in workspace.entries(path):
        if fnmatchcase(name, step) and not is_never_copied(name):
            is_named = step == _escaped(name)
            inner = os.path.join(path, name)
            yield from _matches(workspace, inner, rest, is_guess or not is_named)


def _is_private(workspace: Workspace, path: str) -> bool:
    """Whether a file may hold secrets, and so is not copied on a guess."""
    name = os.path.basename(path)
    is_named_so = name.startswith(".env") or name.endswith(discover.VARIABLE_SUFFIXES)
    return is_named_so or workspace.is_ignored(path)
