"""The arguments that a function puts in a secret's place, such as after `password:`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import islice

from tfoverride.lang.files import FilePolicy, OffLimits
from tfoverride.merge.model import Merge
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.secrets.expressions import Secret, elements, secrets_in_expression
from tfoverride.secrets.names import NO_SCHEMA, Rules, Secrecy, guess
from tfoverride.secrets.origins import Origins
from tfoverride.secrets.strings import known_text, secrets_in_strings
from tfoverride.secrets.text import may_hold_a_secret, secret_pieces
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_template
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import traversal, unwrap, walk
from tfoverride.values.outlines import GAP
from tfoverride.workspace.base import EntryKind

# These may take their text from another block or file.
TEMPLATE_CALLS = ("templatefile(", "templatestring(", "format(local.", "format(var.", "replace(")
_VERB = r"(%%|%[-+ #0-9.]*(?:\[([0-9]{1,9})\])?[a-zA-Z])"
# How many references are followed to find a text, and how many texts one string may stand for.
_MOST_STEPS = 4
_MOST_TEXTS = 16
# A template whose name is computed is sought under these names, and in so many directories.
_ANY_TEMPLATE = r".*\.(?:tftpl|tpl|tmpl)"
_MOST_DIRECTORIES = 64

# A stretch of the text that a function makes, and the argument that gives it, if any.
_Piece = tuple[str, Expr | None]


class Templates:
    """Works out the texts of one module as far as its source shows them, with nothing evaluated."""

    def __init__(self, merge: Merge, root: Merge, files: Callable[[], FilePolicy]) -> None:
        self._merge = merge
        self._root = root
        self._files = files
        self._variables: dict[str, list[Secret]] = {}

    def secrets_in(self, expr: Expr, rules: Rules = NO_SCHEMA) -> Iterator[Secret]:
        """All that an expression shows to be secret, by itself or in the texts that it makes."""
        yield from secrets_in_expression(expr, rules)
        for secret in secrets_in_strings(expr):
            yield from (Secret(each, is_part=secret.text != GAP) for each in secret.interpolations)
        for call in walk(expr):
            if not isinstance(call, tree.Call) or len(call.arguments) < 2:
                continue
            first, second, *others = call.arguments
            if call.name in ("templatefile", "templatestring"):
                read = self._contents if call.name == "templatefile" else self.texts
                yield from self.secret_variables(read(first), second)
            elif call.name in ("format", "formatlist"):
                for text in self.texts(first):
                    yield from _in_pieces(_formatted(text, call.arguments[1:]))
            elif call.name == "join":
                joint = (known_text(first), None)
                pairs = (((known_text(item), item), joint) for item in elements(second))
                yield from _in_pieces([piece for pair in pairs for piece in pair])
            elif call.name == "replace" and others and (marker := known_text(second)):
                if guess(marker) >= Secrecy.LIKELY and marker.isupper():
                    yield Secret(others[0])
                for text in self.texts(first):
                    pairs = (((GAP, others[0]), (rest, None)) for rest in text.split(marker))
                    yield from _in_pieces([piece for pair in pairs for piece in pair][1:])

    def secret_variables(self, templates: Sequence[str], variables: Expr) -> Iterator[Secret]:
        """The parts of `variables` that any of the templates puts in a secret's place."""
        for text in templates:
            if text not in self._variables:
                # A template may name itself.
                self._variables[text] = []
                self._variables[text] = list(self._in_template(text))
            yield from (each._replace(expr=variables) for each in self._variables[text])

    def _in_template(self, text: str) -> Iterator[Secret]:
        """The path of each secret starts with the name of a variable."""
        if template := _parsed_if_secret(text):
            origins = Origins(template)
            for secret in self.secrets_in(template):
                for expr, path, is_part, _ in origins.of(secret.origin):
                    if secret.secrecy >= Secrecy.LIKELY and isinstance(expr, tree.Variable):
                        yield Secret(expr, is_part=is_part, path=(expr.name, *path))

    def texts(self, expr: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """What a string may be, with a `GAP` for each part that only evaluation can tell."""
        match expr := unwrap(expr):
            case tree.Template():
                texts = [""]
                for part in expr.parts:
                    endings = self.texts(part, steps)
                    texts = [text + ending for text in texts for ending in endings][:_MOST_TEXTS]
                return texts
            case tree.Conditional():
                return self.texts(expr.then, steps) + self.texts(expr.otherwise, steps)
            case tree.Call(name="file", arguments=[path]):
                return self._contents(path, steps) or [GAP]
            case tree.Call(name="replace" | "chomp" | "trimspace", arguments=[text, *_]):
                return self.texts(text, steps)
        match traversal(expr):
            case ("path", "module"):
                return [self._files().workspace.real_path(self._merge.directory)]
            case ("path", "root" | "cwd"):
                return ["."]
            case ("var" | "local" as prefix, name) if steps:
                target = self._merge.targets.get(Address(TYPE_OF_PREFIX[prefix], (name,)))
                blocks = target.bases + target.overrides if target else ()
                written = (
                    block.argument("default" if prefix == "var" else name) for block in blocks
                )
                found = [t for each in written if each for t in self.texts(each.expr, steps - 1)]
                return [*found, GAP] if prefix == "var" or not found else found
        return [known_text(expr)]

    def _contents(self, path: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """The text of each file that a path may name."""
        # A policy of our own, since a search for secrets is no sign that the module reads a file.
        files = copy(self._files())
        files.looked_at = set()
        files.opened = set()
        found = []
        for text in self.texts(path, steps):
            for each in self._named_by(text, files) if "\0" not in text else ():
                with suppress(OSError, OffLimits):
                    found.append(Source.decode(each, files.read(each)).text)
        return found

    def _named_by(self, path: str, files: FilePolicy) -> Iterator[str]:
        """A path with gaps may name any file below its known start that has a fitting name."""
        start, gap, _ = path.partition(GAP)
        if not gap:
            yield os.path.join(self._root.directory, path)
            return
        name = os.path.basename(path)
        pattern = ".*".join(map(re.escape, name.split(GAP))) if name.strip(GAP) else _ANY_TEMPLATE
        tops = {os.path.join(self._root.directory, os.path.dirname(start))}
        directories = sorted(tops if start else tops | {self._merge.directory})
        for directory in islice(directories, _MOST_DIRECTORIES):
            with suppress(OSError, OffLimits):
                for entry, kind in files.workspace.entries(files.resolve(directory)).items():
                    if kind is EntryKind.DIRECTORY and not entry.startswith("."):
                        directories.append(os.path.join(directory, entry))
                    elif re.fullmatch(pattern, entry):
                        yield os.path.join(directory, entry)


@lru_cache(256)
def _parsed_if_secret(text: str) -> Expr | None:
    with suppress(ParseError):
        if may_hold_a_secret(text) or "templatefile(" in text:
            return parse_template(Source("template", text, is_ordinary=True))
    return None


def _formatted(pattern: str, arguments: Sequence[Expr]) -> list[_Piece]:
    first, *rest = re.split(_VERB, pattern)
    pieces: list[_Piece] = [(first, None)]
    position = 0
    for verb, number, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if verb != "%%":
            position = int(number) if number else position + 1
            for argument in arguments[max(position - 1, 0) : position]:
                pieces.append((known_text(argument), argument))
        pieces.append((text, None))
    return pieces


def _in_pieces(pieces: Sequence[_Piece]) -> Iterator[Secret]:
    for index, is_whole in secret_pieces([text for text, _ in pieces]):
        if argument := pieces[index][1]:
            yield Secret(argument, is_part=not is_whole)
