"""Masked source text as lines that can be compared, folded and marked.

This looks at the text and not at the syntax tree, because masking and the rewriting of JSON as
HCL both move lines. It only decides what counts as layout and what encloses what.
"""

import re
from collections.abc import Iterator, Sequence

from tfoverride.records import Record, replace
from tfoverride.report.model import SourceLine
from tfoverride.values.printing import MASKED

_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|#.*|//.*|/\*.*?\*/")
_BRACKET = re.compile(r"[][{}()]")
_ARGUMENT = re.compile(rf"(?P<name>[\w.-]+|{_STRING})\s*(?:=(?![=>])|:(?!:))\s*")
_BLOCK = re.compile(r'(?P<type>[\w-]+)(?:\s+"(?P<label>[^"]*)")*\s*\{')
_HEREDOC = re.compile(r"<<(?P<flush>-?)(?P<marker>[\w-]+)$")


class _Scope(Record):
    """A bracket that is still open."""

    level: int
    path: tuple[str, ...]
    is_dynamic: bool = False


def source_lines(text: str, indent: str, secrets: Sequence[int]) -> tuple[SourceLine, ...]:
    """The lines of a value or a block, less the `indent` of the line on which it starts.

    `secrets` has a number for each mask in the text.
    """
    lines = list(_lines(iter(text.split("\n")), indent))
    if not secrets:
        return tuple(lines)
    counts = [line.text.count(MASKED) for line in lines]
    # Otherwise the user has written the mask's own words, and any secret could be on any line.
    is_one_each = sum(counts) == len(secrets)
    start = 0
    for position, masks in enumerate(counts):
        if masks:
            own = tuple(secrets[start : start + masks] if is_one_each else secrets)
            lines[position] = replace(lines[position], secrets=own)
            start += masks
    return tuple(lines)


def _lines(texts: Iterator[str], indent: str) -> Iterator[SourceLine]:
    scopes: list[_Scope] = []
    depth = 0
    for text in texts:
        stripped = text.strip()
        argument = _ARGUMENT.match(stripped)
        level, depth_after = _depths(stripped, depth)
        closes = level < depth
        depth = depth_after
        scope = _scope(stripped, argument, level, scopes[-1]) if scopes else _outermost(stripped)
        while scopes and scopes[-1].level >= level:
            # A closing line goes by the name of what it closes.
            scope = replace(scopes.pop(), level=level)
        if depth > level:
            scopes.append(scope)
        heredoc = _HEREDOC.search(stripped) if "<<" in stripped else None
        opens = depth > level or heredoc is not None
        meaning = _meaning(stripped, argument)
        yield SourceLine(text.removeprefix(indent), meaning, scope.path, level, opens, closes)
        if heredoc:
            yield from _heredoc_lines(texts, heredoc, indent, scope.path, depth)


def _heredoc_lines(
    texts: Iterator[str], opening: re.Match[str], indent: str, path: tuple[str, ...], level: int
) -> Iterator[SourceLine]:
    """Take the lines up to the closing marker. Every character of them counts."""
    body = []
    closing = None
    for text in texts:
        if text.strip() == opening["marker"]:
            closing = text
            break
        body.append(text)
    meanings = body
    if opening["flush"] and body:
        from textwrap import dedent

        # `<<-` takes off the indent that all the lines share, so that much is only layout.
        meanings = dedent("\n".join(body)).split("\n")
        if all(text.startswith(indent) for text in body if text):
            body = [text.removeprefix(indent) for text in body]
    for text, meaning in zip(body, meanings, strict=True):
        # The line end keeps an empty line from meaning nothing.
        yield SourceLine(text, f"{meaning}\n", path, level + 1)
    if closing is not None:
        yield SourceLine(closing.removeprefix(indent), closing.strip(), path, level, closes=True)


def _depths(text: str, depth: int) -> tuple[int, int]:
    """The fewest brackets that are open at any point in the line, and how many at its end."""
    lowest = depth
    for bracket in _BRACKET.findall(text) and _BRACKET.findall(_STRING_OR_COMMENT.sub("", text)):
        depth += 1 if bracket in "[{(" else -1
        lowest = min(lowest, depth)
    return lowest, depth


def _outermost(text: str) -> _Scope:
    block = _BLOCK.match(text)
    return _Scope(0, (), is_dynamic=bool(block and block["type"] == "dynamic"))


def _scope(text: str, argument: re.Match[str] | None, level: int, parent: _Scope) -> _Scope:
    """The scope that this line would open. A `dynamic` block goes by the type it generates."""
    if argument:
        return _Scope(level, (*parent.path, argument["name"].strip('"')))
    block = _BLOCK.match(text)
    if block is None or (parent.is_dynamic and block["type"] == "content"):
        return _Scope(level, parent.path)
    if block["type"] == "dynamic" and block["label"]:
        return _Scope(level, (*parent.path, block["label"]), is_dynamic=True)
    return _Scope(level, (*parent.path, block["type"]))


def _meaning(text: str, argument: re.Match[str] | None) -> str:
    """A line without the padding around its `=` and without its trailing comma."""
    if argument:
        text = f"{argument['name']} = {text[argument.end() :]}"
    return text.removesuffix(",")
