"""JSON with source ranges and repeated keys, which the standard parser would lose."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import TypeAlias

from tfoverride import limits
from tfoverride.source import BOM, Source, Span
from tfoverride.syntax.errors import (
    ParseError,
    bad_character,
    check_encoding,
    syntax_error,
    too_deep,
)
from tfoverride.syntax.tree import Literal, Node, Number


class JsonString(Node):
    """A JSON string. `value` has its escapes decoded."""

    value: str


class JsonArray(Node):
    """A JSON array."""

    items: Sequence[JsonNode]


class JsonObject(Node):
    """A JSON object, with its members in order and any repeated names kept."""

    members: Sequence[tuple[JsonString, JsonNode]]


JsonNode: TypeAlias = JsonString | JsonArray | JsonObject | Number | Literal

_TOKEN = (
    r'[ \t\r\n]*+(?:(?P<string>"(?>(?:[^"\\\x00-\x1f]++|\\.)*)")'
    r"|(?P<number>-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?(?![0-9.eE+-]))"
    r"|(?P<word>[A-Za-z_]++)|(?P<end>\Z)|(?P<mark>.))"
)
_KEYWORDS = {"true": True, "false": False, "null": None}


def parse_json(source: Source) -> JsonNode:
    check_encoding(source)
    if source.text.startswith(BOM):
        raise syntax_error(
            "Invalid start of value",
            "the engines refuse a byte order mark in JSON",
            at=Span(source, 0, 1),
            help='save the file as "UTF-8" and not "UTF-8 with BOM"',
        )
    parser = _JsonParser(source)
    root = parser.value(0)
    if parser.kind != "end":
        raise parser.fail("Extraneous data after value", help="a file holds one JSON object")
    return root


class _JsonParser:
    """A recursive-descent parser that holds the current token. Punctuation is its own `kind`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pattern = re.compile(_TOKEN)
        self.start = self.end = 0
        self.kind = self.word = ""
        self.advance()

    def advance(self) -> None:
        found = self.pattern.match(self.source.text, self.end)
        assert found and found.lastgroup
        self.start, self.end = found.span(found.lastgroup)
        self.word = found[found.lastgroup]
        self.kind = self.word if found.lastgroup == "mark" else found.lastgroup

    def fail(self, summary: str, detail: str = "", *, help: str) -> ParseError:
        """An error at the current token, unless the token itself is the better explanation."""
        is_mark = len(self.kind) == 1
        if self.kind in ("/", "#"):
            detail = "JSON has no comments"
            help = 'use a property named "//"'
        elif is_mark and (self.kind in "'`" or not " " <= self.kind <= "~"):
            return bad_character(self.source, self.start)
        return syntax_error(summary, detail, at=Span(self.source, self.start, self.end), help=help)

    def value(self, depth: int) -> JsonNode:
        source = self.source
        start = self.start
        end = self.end
        word = self.word
        if depth > limits.NESTING:
            raise too_deep(Span(source, start, end))
        if self.kind == "{":
            members: list[tuple[JsonString, JsonNode]] = []
            while self._has_more("}", first=not members):
                members.append((self._key(), self.value(depth + 1)))
            return JsonObject(source, start, self._close(), members)
        if self.kind == "[":
            items: list[JsonNode] = []
            while self._has_more("]", first=not items):
                items.append(self.value(depth + 1))
            return JsonArray(source, start, self._close(), items)
        if self.kind in ("string", '"'):
            return self._string()
        if self.kind == "number":
            return Number(source, start, self._close(), word)
        if word in _KEYWORDS:
            return Literal(source, start, self._close(), _KEYWORDS[word])
        if self.kind == "word":
            help = "quote text; a file in the native syntax must not end in `.json`"
            raise self.fail("Invalid JSON keyword", "only true, false and null exist", help=help)
        if self.kind == "end":
            raise self.fail(
                "Missing value", "the file ends too soon", help="an empty file needs `{}`"
            )
        summary = "Invalid JSON number" if word in "-0123456789" else "Invalid start of value"
        raise self.fail(summary, help="write an object, array, string, number, true, false or null")

    def _close(self) -> int:
        """Step over the last token of a value. Returns the offset after it."""
        end = self.end
        self.advance()
        return end

    def _has_more(self, closer: str, first: bool) -> bool:
        """Step over an opening bracket or a comma, and tell whether an element follows."""
        what = "object" if closer == "}" else "array"
        if first or self.kind == ",":
            comma = Span(self.source, self.start, self.end)
            self.advance()
            if self.kind == closer and not first:
                raise syntax_error(f"Trailing comma in {what}", at=comma, help="remove the comma")
        elif self.kind != closer:
            summary = f"Unclosed {what}" if self.kind == "end" else "Missing separator comma"
            raise self.fail(summary, help=f"add `,` or `{closer}`")
        return self.kind != closer

    def _key(self) -> JsonString:
        if self.kind not in ("string", '"'):
            raise self.fail("Invalid object property name", help="put the name in double quotes")
        key = self._string()
        if self.kind != ":":
            raise self.fail("Missing property value colon", help="JSON puts `:` after a name")
        self.advance()
        return key

    def _string(self) -> JsonString:
        if self.kind == '"':
            raise self.fail("Invalid JSON string", "it does not close on its line", help='add `"`')
        text = self.word[1:-1]
        if "\\" in text:
            try:
                text = json.loads(self.word)
            except ValueError:
                help = r"for a backslash, write \\"
                raise self.fail("Invalid JSON string", "a bad escape", help=help) from None
        if not text.isascii():
            # Like the engines, which mend bad bytes and lone surrogates.
            text = re.sub("[\ud800-\udfff]", "\ufffd", text)
        return JsonString(self.source, self.start, self._close(), text)
