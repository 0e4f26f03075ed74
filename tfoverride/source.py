"""Text, and places in it. Lines and columns are worked out only when someone asks."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property

from tfoverride.records import Record

BOM = "\ufeff"
# Unlike `str.isspace`, this leaves out U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


class Generated(Record):
    """A file that a tool would write, called `name`.

    `lines` has, for each of its lines, the place in the user's files that it comes from.
    `secrets` has the ranges of its text that a secret of those files was put into.
    """

    name: str
    lines: tuple[Span, ...]
    has_unknown_parts: bool = False
    secrets: tuple[tuple[int, int], ...] = ()


class Source:
    """The unmodified text of one file, byte order mark and line ends included.

    A JSON string that holds a template is a source of its own, `within` the file's.
    `is_ordinary` marks a module's configuration file that is no override file. Only there is an
    unknown name given the benefit of the doubt, as a newer engine's. The `path` of a
    `generated` file is that of the file that the user edits to change it.
    """

    def __init__(
        self,
        path: str,
        text: str,
        within: Span | None = None,
        is_ordinary: bool = False,
        generated: Generated | None = None,
    ) -> None:
        self.path = path
        self.text = text
        self.within = within
        self.is_ordinary = is_ordinary
        self.generated = generated

    @classmethod
    def decode(cls, path: str, data: bytes) -> Source:
        # The engines allow bytes that are not UTF-8 inside comments.
        return cls(path, data.decode("utf-8", "surrogateescape"))

    @property
    def is_json(self) -> bool:
        name = self.generated.name if self.generated else self.path
        return self.within is None and name.endswith(".json")

    @cached_property
    def line_starts(self) -> list[int]:
        first = 1 if self.text.startswith(BOM) else 0
        return [first, *(found.end() for found in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def line_span(self, line: int) -> Span:
        """One line, without its line end."""
        starts = self.line_starts
        start = starts[line - 1]
        end = starts[line] - 1 if line < len(starts) else len(self.text)
        if end > start and self.text[end - 1] == "\r":
            end -= 1
        return Span(self, start, end)


class Span(Record, gc=False):
    """A range of characters in a source."""

    source: Source
    start: int
    end: int

    @property
    def extent(self) -> tuple[Source, int, int]:
        return self.source, self.start, self.end

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def in_file(self) -> Span:
        """This span, or the JSON string that it was decoded from."""
        return self.source.within or self

    @property
    def line(self) -> int:
        span = self.in_file
        return span.source.line_at(span.start)

    @property
    def column(self) -> int:
        span = self.in_file
        return max(1, span.start - span.source.line_starts[self.line - 1] + 1)

    @property
    def as_written(self) -> Span:
        """Where the user edits this text, which for a generated file is somewhere else."""
        span = self.in_file
        if span.source.generated is None:
            return span
        line = span.source.line_span(span.line)
        written = span.source.generated.lines[span.line - 1]
        # A heredoc may take the indent off. Past an interpolation, the column is only near.
        start = written.start + _indent(written) - _indent(line) + span.start - line.start
        start = min(max(start, written.start), written.end)
        return Span(written.source, start, min(start + span.end - span.start, written.end))

    @property
    def place(self) -> str:
        written = self.as_written
        return f"{written.source.path}:{written.line}"


def _indent(line: Span) -> int:
    return len(line.text) - len(line.text.lstrip(" \t"))


def encode(text: str) -> bytes:
    """The inverse of `Source.decode`."""
    return text.encode("utf-8", "surrogateescape")
