"""Syntax errors, and the everyday accidents that cause them."""

import re

from tfoverride import limits
from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.source import BOM, Source, Span

_RETYPE = "replace it with a plain space, or delete it"
_STRAIGHT = 'use straight double quotes (")'
_CHARACTERS = (
    ("“”„‘’«»", "a curly quote, as pasted from a web page or a word processor", _STRAIGHT),
    ("'", "a single quote, which does not make a string", _STRAIGHT),
    ("\u00a0\u202f\u2007", "a non-breaking space, as pasted from a web page", _RETYPE),
    ("\u200b\u200c\u200d\u2060", "an invisible zero-width character", "delete it"),
    ("\u2002\u2003\u2009\u3000", "a typographic space", _RETYPE),
    ("–—−", "a typographic dash", "use a plain minus sign (-)"),
    (BOM, "a byte order mark, as left by joining two files", "delete it"),
    ("`", "a backtick, perhaps of a Markdown code fence", "delete the fence"),
    ("\r", "a carriage return with no line feed", "save the file with LF or CRLF line ends"),
    (";", "a semicolon", "put each argument on a line of its own"),
    ("\\", "a backslash outside a string", "quotes inside `${ }` need no escaping"),
    ("$", "a `$` outside a string", "drop the `${ }`, or put the whole in quotes"),
    ("\0", "a NUL byte, so the file may be UTF-16 or not text", "save the file as UTF-8"),
)


class ParseError(Exception):
    """Text that the engines cannot parse."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def syntax_error(
    summary: str, detail: str = "", *, at: Span, help: str, also: tuple[Label, ...] = ()
) -> ParseError:
    """`summary` is in the engines' words. A conflict marker on the line is the better `detail`."""
    line = at.source.line_span(at.source.line_at(at.start))
    if re.match(r"(<{7}|={7}|>{7}|\|{7})(\s|$)", line.text):
        detail = "this is a conflict marker, left by a merge"
        at = line
        help = "resolve the conflict and delete the markers"
    message = f"{summary}: {detail}" if detail else summary
    return ParseError(error("syntax", message, at, *also, help=help))


def bad_character(source: Source, offset: int) -> ParseError:
    character = source.text[offset]
    span = Span(source, offset, offset + 1)
    # `Source.decode` turns each byte that is not UTF-8 into one of these.
    if "\udc80" <= character <= "\udcff":
        return syntax_error(
            "Invalid character encoding",
            f"byte 0x{ord(character) - 0xDC00:X} is not UTF-8",
            at=span,
            help="save the file as UTF-8; it may be Latin-1 or Windows-1252 now",
        )
    for characters, cause, help in _CHARACTERS:
        if character in characters:
            return syntax_error("Invalid character", cause, at=span, help=help)
    detail = f"U+{ord(character):04X} has no meaning here"
    return syntax_error(
        "Invalid character",
        detail,
        at=span,
        help="delete it, or move it into a string or a comment",
    )


def check_encoding(source: Source) -> None:
    """Refuse UTF-16 and UTF-32, which start with their byte order mark or with NUL bytes."""
    start = source.text[:4]
    has_mark = start.startswith(("\udcff\udcfe", "\udcfe\udcff"))
    if has_mark or "\0\0" in (start[::2], start[1::2]):
        name = "UTF-32" if "\0\0" in start else "UTF-16, as Windows PowerShell's `>` writes"
        detail = f"the file is {name}"
        raise syntax_error(
            "Invalid character encoding",
            detail,
            at=Span(source, 0, 0),
            help="save the file as UTF-8",
        )


def too_deep(span: Span) -> ParseError:
    message = f"the nesting here is deeper than tfoverride's limit of {limits.NESTING} levels"
    return ParseError(error("limit", message, span, help="move the inner part into a local"))


def too_large(span: Span, limit: int, unit: str) -> ParseError:
    message = f"this expression has more than tfoverride's limit of {limit:,} {unit}"
    return ParseError(error("limit", message, span, help="split it into several locals"))
