"""What a string may be, as far as the source of its module and the files that it names tell."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from itertools import islice

from tfoverride.lang.files import FilePolicy, OffLimits
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import traversal, unwrap
from tfoverride.values.ranges import GAP
from tfoverride.workspace.base import EntryKind

# How many references are followed to find a text, and how many texts one string may stand for.
_MOST_STEPS = 4
_MOST_TEXTS = 16
# A template whose name is computed is sought under these names, and in so many directories.
_ANY_TEMPLATE = r".*\.(?:tftpl|tpl|tmpl)"
_MOST_DIRECTORIES = 64


class Texts:
    """Those of the module in `directory`, with nothing evaluated.

    `written` gives the expressions of one of its variables or locals.
    """

    def __init__(
        self,
        directory: str,
        root_directory: str,
        files: Callable[[], FilePolicy],
        written: Callable[[Address], Iterable[Expr]],
    ) -> None:
        self._directory = directory
        self._root_directory = root_directory
        self._files = files
        self._written = written

    def of(self, expr: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """What a string may be, with a `GAP` for each part that only evaluation can tell."""
        match expr := unwrap(expr):
            case tree.Template():
                texts = [""]
                for part in expr.parts:
                    endings = self.of(part, steps)
                    texts = [text + ending for text in texts for ending in endings][:_MOST_TEXTS]
                return texts
            case tree.Conditional():
                return self.of(expr.then, steps) + self.of(expr.otherwise, steps)
            case tree.Call(name="file", arguments=[path]):
                return self.in_files(path, steps) or [GAP]
            case tree.Call(name="replace" | "chomp" | "trimspace", arguments=[text, *_]):
                return self.of(text, steps)
        match traversal(expr):
            case ("path", "module"):
                return [self._files().workspace.real_path(self._directory)]
            case ("path", "root" | "cwd"):
                return ["."]
            case ("var" | "local" as prefix, name) if steps:
                written = self._written(Address(TYPE_OF_PREFIX[prefix], (name,)))
                found = [text for each in written for text in self.of(each, steps - 1)]
                return [*found, GAP] if prefix == "var" or not found else found
        return [known_text(expr)]

    def in_files(self, path: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """The text of each file that a path may name."""
        # A policy of our own, since this search is no sign that the module reads a file.
        files = copy(self._files())
        files.looked_at = set()
        files.opened = set()
        found = []
        for text in self.of(path, steps):
            for each in self._named_by(text, files) if "\0" not in text else ():
                with suppress(OSError, OffLimits):
                    found.append(Source.decode(each, files.read(each)).text)
        return found

    def _named_by(self, path: str, files: FilePolicy) -> Iterator[str]:
        """A path with gaps may name any file below its known start that has a fitting name."""
        start, gap, _ = path.partition(GAP)
        if not gap:
            yield os.path.join(self._root_directory, path)
            return
        name = os.path.basename(path)
        pattern = ".*".join(map(re.escape, name.split(GAP))) if name.strip(GAP) else _ANY_TEMPLATE
        tops = {os.path.join(self._root_directory, os.path.dirname(start))}
        directories = sorted(tops if start else tops | {self._directory})
        for directory in islice(directories, _MOST_DIRECTORIES):
            with suppress(OSError, OffLimits):
                for entry, kind in files.workspace.entries(files.resolve(directory)).items():
                    if kind is EntryKind.DIRECTORY and not entry.startswith("."):
                        directories.append(os.path.join(directory, entry))
                    elif re.fullmatch(pattern, entry):
                        yield os.path.join(directory, entry)


def known_text(string: Expr) -> str:
    """The text of a string or a bool, with a `GAP` for each interpolation."""
    string = unwrap(string)
    if isinstance(string, tree.Template):
        return "".join(known_text(part) if is_text(part) else GAP for part in string.parts)
    if isinstance(string, tree.Literal):
        return string.value if isinstance(string.value, str) else string.span.text
    return string.name if isinstance(string, tree.BareKey) else GAP


def is_text(part: Expr) -> bool:
    return isinstance(part, tree.Literal) and isinstance(part.value, str)
