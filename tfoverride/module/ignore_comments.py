"""The `tfoverride:ignore` comments of one file, each with the text that it is about."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from tfoverride.records import Record
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item, arguments_in
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, JsonString
from tfoverride.syntax.walk import walk

_MARKER = "tfoverride:ignore"
# A code, and directly after it perhaps some names in parentheses.
_CODE = r"([\w-]+)(?:\(([^()\n]*)\))?"
# What follows the list of codes is the author's reason.
_DIRECTIVE = rf"{_MARKER}\b[ \t]*(?P<codes>{_CODE}(?:[ \t]*,[ \t]*{_CODE})*)?"


class IgnoreComment(Record):
    """One code of one comment. It accepts the findings that start within `about`.

    With `names`, as in `lost-keys(Owner)`, it accepts the loss of those names only.
    """

    code: str
    names: frozenset[str] | None
    comment: Span
    about: Span

    def accepts_loss_of(self, name: str) -> bool:
        """A name stands for all that is below it, as `tags` does for `tags.Owner`."""
        if self.names is None or name in self.names:
            return True
        return any(name.startswith(f"{accepted}.") for accepted in self.names)


def ignore_comments(source: Source, items: Sequence[Item]) -> tuple[IgnoreComment, ...]:
    if _MARKER not in source.text:
        return ()
    if source.is_json:
        return tuple(_in_json_file(items))
    return tuple(_in_native_file(source, items))


def _in_native_file(source: Source, items: Sequence[Item]) -> Iterator[IgnoreComment]:
    strings = sorted(_strings_with_marker(items))
    for found in re.finditer(rf"(?:#|//)[ \t]*{_DIRECTIVE}", source.text):
        before = bisect_right(strings, found.start(), key=lambda string: string[0])
        if before and found.start() < strings[before - 1][1]:
            continue
        comment = Span(source, *found.span())
        # A comment on a line of its own reaches past other comments to the next line of code.
        last = comment.line
        while last < len(source.line_starts) and _is_comment(source.line_span(last).text):
            last += 1
        about = Span(source, source.line_span(comment.line).start, source.line_span(last).end)
        yield from _each_code(found, comment, about)


def _strings_with_marker(items: Sequence[Item]) -> Iterator[tuple[int, int]]:
    for argument in arguments_in(items):
        if _MARKER in argument.span.text:
            for expr in walk(argument.expr):
                if isinstance(expr, tree.Literal):
                    yield expr.start, expr.end


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "//"))


def _in_json_file(items: Sequence[Item]) -> Iterator[IgnoreComment]:
    for item in items:
        if isinstance(item, Block) and item.json:
            yield from _in_json(item.json, min(item.header.start, item.start))


def _in_json(node: JsonNode, start: int) -> Iterator[IgnoreComment]:
    """A `"//"` property is about the object that has it, from the key at `start` on."""
    if isinstance(node, JsonArray):
        for position, element in enumerate(node.items):
            yield from _in_json(element, element.start if position else start)
    elif isinstance(node, JsonObject):
        for key, value in node.members:
            if key.value != "//":
                yield from _in_json(value, key.start)
                continue
            for text in value.items if isinstance(value, JsonArray) else [value]:
                if isinstance(text, JsonString):
                    for found in re.finditer(_DIRECTIVE, text.value):
                        yield from _each_code(found, text.span, Span(node.source, start, node.end))


def _each_code(directive: re.Match[str], comment: Span, about: Span) -> Iterator[IgnoreComment]:
    if directive["codes"] is None:
        yield IgnoreComment("", None, comment, about)
        return
    for found in re.finditer(_CODE, directive["codes"]):
        code, listed = found.groups()
        names = None
        # After any other code, a parenthesis starts the author's reason.
        if listed is not None and code.startswith("lost-"):
            names = frozenset(name.strip(' \t"') for name in listed.split(","))
        yield IgnoreComment(code, names, comment, about)
