"""The arguments that a function puts in a secret's place, such as after `password:`."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import accumulate

from tfoverride.lang.files import FilePolicy, OffLimits
from tfoverride.merge.model import Merge
from tfoverride.module.address import TYPE_OF_PREFIX, Address
from tfoverride.secrets.expressions import Secret, secrets_in_expression
from tfoverride.secrets.names import Secrecy, guess
from tfoverride.secrets.origins import Origin, Origins
from tfoverride.secrets.strings import known_text, secrets_in_strings
from tfoverride.secrets.text import may_hold_a_secret, secrets_in_text
from tfoverride.source import Source
from tfoverride.syntax import tree
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_template
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import traversal, unwrap, walk
from tfoverride.values.outlines import GAP

# These may take their text from another block or file.
TEMPLATE_CALLS = ("templatefile(", "templatestring(", "format(local.", "format(var.", "replace(")
_VERB = r"(%%|%[-+ #0-9.]*(?:\[([0-9]{1,9})\])?[a-zA-Z])"
# How many references are followed to find a text, and how many texts one string may stand for.
_MOST_STEPS = 4
_MOST_TEXTS = 16

# A stretch of the text that a function makes, and the argument that gives it, if any.
_Piece = tuple[str, Expr | None]


class Templates:
    """Works out the texts of one module as far as its source shows them, with nothing evaluated."""

    def __init__(self, merge: Merge, root: Merge, files: Callable[[], FilePolicy]) -> None:
        self._merge = merge
        self._root = root
        self._files = files

    def secret_arguments(self, expr: Expr) -> Iterator[Secret]:
        for call in walk(expr):
            if not isinstance(call, tree.Call) or len(call.arguments) < 2:
                continue
            first, second, *others = call.arguments
            if call.name in ("templatefile", "templatestring"):
                read = self._contents if call.name == "templatefile" else self._texts
                yield from _secret_variables_of(read(first), second)
            elif call.name in ("format", "formatlist"):
                for text in self._texts(first):
                    yield from _in_pieces(_formatted(text, call.arguments[1:]))
            elif call.name == "join":
                joint = (known_text(first), None)
                pairs = (((known_text(item), item), joint) for item in _items(second))
                yield from _in_pieces([piece for pair in pairs for piece in pair])
            elif call.name == "replace" and others and (marker := known_text(second)):
                if guess(marker) >= Secrecy.LIKELY and marker.isupper():
                    yield Secret(others[0])
                for text in self._texts(first):
                    pairs = (((GAP, others[0]), (rest, None)) for rest in text.split(marker))
                    yield from _in_pieces([piece for pair in pairs for piece in pair][1:])

    def secret_variables(self, template: Expr, variables: Expr) -> Iterator[Secret]:
        return _secret_variables_of(self._texts(template), variables)

    def _texts(self, expr: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """What a string may be, with a `GAP` for each part that only evaluation can tell."""
        match expr := unwrap(expr):
            case tree.Template():
                texts = [""]
                for part in expr.parts:
                    endings = self._texts(part, steps)
                    texts = [text + ending for text in texts for ending in endings][:_MOST_TEXTS]
                return texts
            case tree.Conditional():
                return self._texts(expr.then, steps) + self._texts(expr.otherwise, steps)
            case tree.Call(name="file", arguments=[path]):
                return self._contents(path, steps) or [GAP]
            case tree.Call(name="replace" | "chomp" | "trimspace", arguments=[text, *_]):
                return self._texts(text, steps)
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
                found = [t for each in written if each for t in self._texts(each.expr, steps - 1)]
                return [*found, GAP] if prefix == "var" or not found else found
        return [known_text(expr)]

    def _contents(self, path: Expr, steps: int = _MOST_STEPS) -> list[str]:
        """The text of each file that a path may name. Part of the file's name may be unknown."""
        # A policy of our own, since a search for secrets is no sign that the module reads a file.
        files = copy(self._files())
        files.looked_at = set()
        found = []
        for text in self._texts(path, steps):
            directory, name = os.path.split(os.path.join(self._root.directory, text))
            if GAP in directory or name == GAP or "\0" in text:
                continue
            pattern = re.escape(name).replace(GAP, ".*")
            with suppress(OSError, OffLimits):
                names = files.workspace.file_names(directory) if GAP in name else [name]
                for each in filter(re.compile(pattern).fullmatch, names):
                    found.append(
                        Source.decode(each, files.read(os.path.join(directory, each))).text
                    )
        return found


def interpolated_secrets(expr: Expr) -> Iterator[Secret]:
    """The interpolations that stand in a secret's place, as in `"TOKEN=${local.x}"`."""
    for secret in secrets_in_strings(expr):
        for interpolation in secret.interpolations:
            yield Secret(interpolation, is_part=secret.text != GAP)


def _secret_variables_of(templates: Sequence[str], variables: Expr) -> Iterator[Secret]:
    for text in templates:
        yield from (each._replace(expr=variables) for each in _secret_variables(text))


@lru_cache(256)
def _secret_variables(text: str) -> list[Secret]:
    """The secrets among a template's variables. The path of each starts with its name."""
    if not may_hold_a_secret(text):
        return []
    try:
        template = parse_template(Source("template", text, is_ordinary=True))
    except ParseError:
        return []
    origins = Origins(template)
    found = []
    for secret in (*secrets_in_expression(template), *interpolated_secrets(template)):
        if secret.secrecy >= Secrecy.LIKELY:
            for expr, path, is_part, _ in origins.of(Origin(secret.expr, secret.path)):
                if isinstance(expr, tree.Variable):
                    is_part = is_part or secret.is_part
                    found.append(Secret(expr, is_part=is_part, path=(expr.name, *path)))
    return found


def _items(sequence: Expr) -> list[Expr]:
    """The elements of a list, as far as it writes them out."""
    if isinstance(sequence, tree.Call) and sequence.name in ("concat", "compact", "flatten"):
        return [item for argument in sequence.arguments for item in _items(argument)]
    return list(sequence.items) if isinstance(sequence, tree.TupleExpr) else [sequence]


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
    """The arguments that start inside a secret of the joined text."""
    offsets = list(accumulate((len(text) for text, _ in pieces), initial=0))
    for start, end in secrets_in_text("".join(text for text, _ in pieces)):
        for text, argument in pieces[bisect_left(offsets, start) : bisect_left(offsets, end)]:
            if argument:
                yield Secret(argument, is_part=len(text) < end - start)
