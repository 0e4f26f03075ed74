"""Changing parts of a text and no other byte, and finding the lines around an item."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.source import BOM
from tfoverride.syntax.body import Block

# From the end of a header to its brace. Comments may stand between them.
_OPENING_BRACE = r"(?s)(?>(?:[ \t]|/\*.*?\*/)*)\{"
# White space and comments, up to and with the line end.
_REST_OF_LINE = r"(?s)(?>(?:[ \t]|/\*.*?\*/)*)(?:(?:#|//)[^\n]*+)?(?:\r?\n|\Z)"


class TextEdit(NamedTuple):
    """The replacement of the text between two offsets."""

    start: int
    end: int
    text: str = ""

    def overlaps(self, other: TextEdit) -> bool:
        return self.start < other.end and other.start < self.end


def apply(text: str, edits: Iterable[TextEdit]) -> str:
    """The edits must not overlap. Insertions at one offset keep their order."""
    pieces = []
    offset = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        assert edit.start >= offset, "edits overlap"
        pieces += [text[offset : edit.start], edit.text]
        offset = edit.end
    return "".join([*pieces, text[offset:]])


def newline_of(text: str) -> str:
    """The line end that the first line has."""
    first_line = text[: text.find("\n") + 1]
    return "\r\n" if first_line.endswith("\r\n") else "\n"


def line_start(text: str, offset: int) -> int:
    """Where the line that holds `offset` starts. A byte order mark is part of no line."""
    start = text.rfind("\n", 0, offset) + 1
    if start == 0 and text.startswith(BOM):
        return len(BOM)
    return start


def margin_at(text: str, offset: int) -> str:
    """The indent of the line that holds `offset`."""
    line = text[line_start(text, offset) : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def starts_line(text: str, offset: int) -> bool:
    return not text[line_start(text, offset) : offset].strip(" \t")


def next_line(text: str, offset: int) -> int | None:
    """Where the next line starts, if only comments stand between `offset` and there."""
    found = re.compile(_REST_OF_LINE).match(text, offset)
    return found.end() if found else None


def after_brace(block: Block) -> int:
    """Where the body of a native block starts."""
    opening = re.compile(_OPENING_BRACE).match(block.source.text, block.header.end)
    assert opening
    return opening.end()


def is_one_line(block: Block) -> bool:
    """Whether a native block has the short form, which holds at most one argument."""
    return next_line(block.source.text, after_brace(block)) is None
