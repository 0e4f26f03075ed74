"""Keeping the user's text from acting on a terminal or a CI runner."""

import re

# Controls, invisible and direction-changing characters, and bytes that were not UTF-8.
_UNSAFE = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff"
    "\ud800-\udfff]"
)
# Python reads a byte that is not UTF-8 as one of these code points.
_UNDECODED_BYTES = range(0xDC80, 0xDD00)
# The first colon of a GitHub Actions command, such as `::error::`, which must start its line.
_LINE_COMMAND = r"(?m)^([^\S\n]*):(?=:[\w-]+.*::)"
# The second `#` of `##[`, `##vso[` or `##teamcity[`, which a runner obeys anywhere in a line.
_INLINE_COMMAND = r"(?i)(?<=#)#(?=(?:vso|teamcity)?\[)"


def printable(text: str) -> str:
    """`text` on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, _escaped, text).replace("\n", "\\n")


def _escaped(found: re.Match[str]) -> str:
    code = ord(found[0])
    if code in _UNDECODED_BYTES:
        return f"\\x{code - 0xDC00:02x}"
    return f"\\u{code:04x}"


def inert(text: str) -> str:
    """Break up whatever GitHub Actions, Azure Pipelines or TeamCity would run as a command."""
    if "::" in text:
        text = re.sub(_LINE_COMMAND, r"\1\\u003a", text)
    return without_inline_commands(text)


def without_inline_commands(text: str) -> str:
    """Break up the commands that need not start a line. The escape is also valid in JSON."""
    if "##" not in text:
        return text
    return re.sub(_INLINE_COMMAND, r"\\u0023", text)


def command_offsets(text: str) -> list[int]:
    """Where the characters are that `inert` would escape."""
    matches = [*re.finditer(_LINE_COMMAND, text), *re.finditer(_INLINE_COMMAND, text)]
    return [found.end() - 1 for found in matches]
