"""Secrets inside the strings of a module, and where they stand in its source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.secrets.text import Range, secrets_in_text
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import unwrap, walk
from tfoverride.values.outlines import GAP

# Text that is as long as an escape, and reads as it does.
_SAME_LENGTH = {r"\n": "\r\n", r"\r": "\r\r", r"\t": " \t"}


class SecretInString(NamedTuple):
    """One secret inside a string.

    `ranges` are the pieces of the string's source that write it out, and `interpolations` the
    expressions between them. A secret that is one interpolation has no ranges.
    """

    string: Expr
    ranges: list[Range]
    interpolations: list[Expr]
    text: str


def secrets_in_strings(expr: Expr) -> Iterator[SecretInString]:
    """In every string of an expression. A template is read as one text, interpolations and all."""
    parts: set[Expr] = set()
    for node in walk(expr):
        if isinstance(node, tree.Template):
            parts.update(node.parts)
            yield from _in_string(node, node.parts)
        elif isinstance(node, tree.Literal) and node not in parts:
            yield from _in_string(node, [node])


def known_text(string: Expr) -> str:
    """The text of a string or a bool, with a `GAP` for each interpolation."""
    string = unwrap(string)
    if isinstance(string, tree.Template):
        return "".join(known_text(part) if _is_text(part) else GAP for part in string.parts)
    if isinstance(string, tree.Literal):
        return string.value if isinstance(string.value, str) else string.span.text
    return string.name if isinstance(string, tree.BareKey) else GAP


def _is_text(part: Expr) -> bool:
    return isinstance(part, tree.Literal) and isinstance(part.value, str)


def _in_string(string: Expr, parts: Sequence[Expr]) -> Iterator[SecretInString]:
    text = known_text(string)
    found = secrets_in_text(text)
    if not found:
        return
    # The source differs from the text in its escapes and its indent, so it is searched again.
    spelt, places = ("", []) if string.source.is_json else _spelling(string, parts)
    in_source = secrets_in_text(spelt)
    if len(in_source) < len(found):
        for start, end in found:
            yield SecretInString(string, [(string.start, string.end)], [], text[start:end])
    for start, end in in_source:
        secret = SecretInString(string, [], [], spelt[start:end])
        after_start = bisect_right(places, start, key=lambda place: place[1][1])
        before_end = bisect_left(places, end, key=lambda place: place[1][0])
        for part, (first, last), shift in places[after_start:before_end]:
            if _is_text(part):
                secret.ranges.append((max(first, start) + shift, min(last, end) + shift))
            else:
                secret.interpolations.append(part)
        yield secret


def _spelling(string: Expr, parts: Sequence[Expr]) -> tuple[str, list[tuple[Expr, Range, int]]]:
    """A string's source with a `GAP` for each interpolation, and the place of each part in that.

    The number after a place leads from there to the offsets in the file.
    """
    spelt = ""
    places = []
    for part in parts:
        start, end = _between_delimiters(part) if part is string else (part.start, part.end)
        piece = string.source.text[start:end] if _is_text(part) else GAP
        # A heredoc has no escapes, and so keeps all its backslashes.
        if piece.count("\\") > known_text(part).count("\\"):
            piece = re.sub(r"\\.", lambda escape: _SAME_LENGTH.get(escape[0], escape[0]), piece)
        places.append((part, (len(spelt), len(spelt) + len(piece)), start - len(spelt)))
        # The span of a line of text leaves out its line end.
        lacks_line_end = known_text(part).endswith("\n") and not piece.endswith("\n")
        spelt += piece + "\n" * lacks_line_end
    return spelt, places


def _between_delimiters(literal: Expr) -> Range:
    source, start, end = literal.span
    if source.text.startswith('"', start) and not known_text(literal).startswith(literal.span.text):
        return start + 1, end - 1
    if source.text.startswith("<<", start):
        return source.text.find("\n", start, end) + 1, source.text.rfind("\n", start, end)
    return start, end
