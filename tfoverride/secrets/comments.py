"""Secrets in comments: one that was commented out, or an old one that is kept beside the new."""

import re
from collections.abc import Iterator

from tfoverride.secrets.text import Range, secrets_in_text
from tfoverride.source import Source

# The rest of a line, unless the comment is one of our own directives.
_REST = r"(?! ?tfoverride:)[^\r\n]*"
# `#...`, `//...` and `/*...*/`. Strings are not skipped, so a `//` after a colon is taken for a
# URL, and a `/*` after a word for a glob. Each branch starts with a plain character, which makes
# the search many times faster.
_COMMENT = rf"#{_REST}|/(?<!:/)/{_REST}|/(?<![^\s,(\[{{]/)\*[\s\S]*?(?:\*/|\Z)"
# Comments with only white space between them.
_RUN_OF_COMMENTS = rf"(?:{_COMMENT})(?:\s*+(?:{_COMMENT}))*"
# What starts each line of a run: `#`, `//`, or the `*` that lines up a long comment.
_LINE_MARKER = r"(?m)^[ \t]*+(?:#++|//++|/?\*++(?=\s))"
# A comment that follows on the same line, perhaps after closing brackets.
_FOLLOWING_COMMENT = rf"[ \t,}}\])]*+({_COMMENT})"


def secrets_in_comments(source: Source) -> Iterator[Range]:
    """Each runs to the end of its line. Comments in a row are read as one text, as a key is."""
    if source.is_json:
        return
    for run in re.finditer(_RUN_OF_COMMENTS, source.text):
        text = re.sub(_LINE_MARKER, lambda marker: " " * len(marker[0]), run[0])
        for start, end in secrets_in_text(text):
            rest_of_line = text[end : _line_end(text, end)]
            yield run.start() + start, run.start() + end + len(rest_of_line.rstrip())


def comments_between(source: Source, start: int, end: int) -> list[Range]:
    return [match.span() for match in re.compile(_COMMENT).finditer(source.text, start, end)]


def comment_after(source: Source, offset: int) -> list[Range]:
    """The comment that ends the line, if nothing else stands before it."""
    match = re.compile(_FOLLOWING_COMMENT).match(source.text, offset)
    return [match.span(1)] if match else []


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end
