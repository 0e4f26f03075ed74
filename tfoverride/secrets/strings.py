"""Secrets inside the strings of a module, and where they stand in its source."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.secrets.text import Range, may_hold_a_secret, secrets_in_text
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import walk
from tfoverride.values.outlines import GAP

# The escapes of a quoted string. A heredoc has only the last two, `$${` and `%%{`.
_QUOTED_ESCAPE = r'\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}|\\[nrt"\\]|\$\$(?=\{)|%%(?=\{)'
_HEREDOC_ESCAPE = r"\$\$(?=\{)|%%(?=\{)"
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_FORMATTERS = ("format", "formatlist")
_VERB = r"%%|%[-+ #0-9.]*(?:\[([0-9]{1,9})\])?[a-zA-Z]"


class SecretInString(NamedTuple):
    """One secret inside a string.

    `ranges` are the pieces of the string's source that write it out, and `interpolations` the
    expressions between them. A secret that is one interpolation has no ranges.
    """

    string: tree.Literal | tree.Template
    ranges: list[Range]
    interpolations: list[Expr]
    text: str


class _Spelling:
    """A string's text, with a `GAP` for each interpolation, and the source of each character."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.origins: list[Range | Expr] = []

    def add_interpolation(self, expr: Expr) -> None:
        self.pieces.append(GAP)
        self.origins.append(expr)

    def add_source(self, source: str, start: int, end: int, escape: str) -> None:
        for match in re.compile(escape).finditer(source, start, end):
            self._add_verbatim(source, start, match.start())
            self.pieces.append(_unescaped(match[0]))
            self.origins.append(match.span())
            start = match.end()
        self._add_verbatim(source, start, end)

    def _add_verbatim(self, source: str, start: int, end: int) -> None:
        self.pieces.append(source[start:end])
        self.origins += zip(range(start, end), range(start + 1, end + 1), strict=True)


def secrets_in_strings(expr: Expr) -> Iterator[SecretInString]:
    """In every string of an expression. A template is read as one text, interpolations and all."""
    # A directive's text has no quotes of its own, so it goes by the string that it is in.
    is_quoted: dict[Expr, bool] = {}
    for node in walk(expr):
        if isinstance(node, tree.Template):
            quoted = is_quoted.get(node, _is_quoted(node))
            for part in node.parts:
                is_quoted.update(dict.fromkeys(_own_text(part), quoted))
            yield from _in_string(node, node.parts, quoted)
        elif isinstance(node, tree.Literal) and node not in is_quoted:
            yield from _in_string(node, [node], _is_quoted(node))
        elif isinstance(node, tree.Call) and node.name in _FORMATTERS and node.arguments:
            yield from _in_format(node.arguments[0], node.arguments[1:])


def known_text(string: Expr) -> str:
    """The text of a string, with a `GAP` for each interpolation."""
    parts = string.parts if isinstance(string, tree.Template) else [string]
    return "".join(map(_text_of_part, parts))


def _text_of_part(part: Expr) -> str:
    if isinstance(part, tree.Literal) and isinstance(part.value, str):
        return part.value
    return GAP


def _own_text(part: Expr) -> list[Expr]:
    """The nodes in which a part of a template goes on with the template's own text."""
    if isinstance(part, tree.Join):
        return [part.loop.value]
    if isinstance(part, tree.Conditional) and part.span.text.startswith("%{"):
        return [part.then, part.otherwise]
    return [part] if isinstance(part, tree.Literal) else []


def _is_quoted(string: Expr) -> bool:
    return string.source.text.startswith('"', string.start)


def _in_string(
    string: tree.Literal | tree.Template, parts: Sequence[Expr], is_quoted: bool
) -> Iterator[SecretInString]:
    text = known_text(string)
    if not may_hold_a_secret(text):
        return
    found = secrets_in_text(text)
    if not found:
        return
    if string.source.is_json:
        # JSON has other escapes, and its strings are masked whole.
        for start, end in found:
            yield SecretInString(string, [(string.start, string.end)], [], text[start:end])
        return
    spelling = _spell(string, parts, is_quoted)
    # The source differs from the text in its indent, so the search is made again.
    spelt = "".join(spelling.pieces)
    found = secrets_in_text(spelt)
    if not found:
        yield SecretInString(string, [(string.start, string.end)], [], "")
    for start, end in found:
        yield _located(string, spelling.origins[start:end], spelt[start:end])


def _in_format(pattern: Expr, arguments: Sequence[Expr]) -> Iterator[SecretInString]:
    """The arguments that a format puts in a secret's place. Its verbs count as interpolations."""
    if not isinstance(pattern, tree.Literal | tree.Template):
        return
    pattern_text = known_text(pattern)
    if not may_hold_a_secret(pattern_text):
        return
    text = ""
    argument_at: dict[int, Expr] = {}
    position = 0
    end_of_verb = 0
    for verb in re.finditer(_VERB, pattern_text):
        if verb[0] == "%%":
            continue
        text += pattern_text[end_of_verb : verb.start()]
        end_of_verb = verb.end()
        if verb[1]:
            position = int(verb[1]) - 1
        if 0 <= position < len(arguments):
            argument_at[len(text)] = arguments[position]
        text += GAP
        position += 1
    text += pattern_text[end_of_verb:]
    for start, end in secrets_in_text(text):
        inside = [argument_at[offset] for offset in range(start, end) if offset in argument_at]
        if inside:
            yield SecretInString(pattern, [], inside, text[start:end])


def _spell(string: Expr, parts: Sequence[Expr], is_quoted: bool) -> _Spelling:
    source = string.source.text
    escape = _QUOTED_ESCAPE if is_quoted else _HEREDOC_ESCAPE
    spelling = _Spelling()
    for part in parts:
        if not (isinstance(part, tree.Literal) and isinstance(part.value, str)):
            spelling.add_interpolation(part)
        elif part is string:
            spelling.add_source(source, *_between_delimiters(part, is_quoted), escape)
        else:
            spelling.add_source(source, part.start, part.end, escape)
    return spelling


def _between_delimiters(literal: tree.Literal, is_quoted: bool) -> Range:
    source = literal.source.text
    if is_quoted:
        return literal.start + 1, literal.end - 1
    if source.startswith("<<", literal.start):
        first_line_end = source.find("\n", literal.start, literal.end)
        return first_line_end + 1, source.rfind("\n", literal.start, literal.end)
    return literal.start, literal.end


def _unescaped(escape: str) -> str:
    if escape[1] in "uU":
        return chr(int(escape[2:], 16))
    return _ESCAPED_LETTERS.get(escape[1], escape[1])


def _located(
    string: tree.Literal | tree.Template, origins: list[Range | Expr], text: str
) -> SecretInString:
    ranges: list[Range] = []
    interpolations = []
    for origin in origins:
        if not isinstance(origin, tuple):
            interpolations.append(origin)
        elif ranges and ranges[-1][1] == origin[0]:
            ranges[-1] = (ranges[-1][0], origin[1])
        else:
            ranges.append(origin)
    return SecretInString(string, ranges, interpolations, text)
