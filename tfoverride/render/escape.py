"""Keeping the user's text from acting on a terminal or a CI runner."""

import re

# Controls, invisible and direction-changing characters, and bytes that were not UTF-8.
_UNSAFE = (
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff"
    "\ud800-\udfff]"
)


def printable(text: str) -> str:
    """`text` on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: _escaped(found[0]), text).replace("\n", "\\n")


def _escaped(character: str) -> str:
    code = ord(character)
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


def inert(text: str) -> str:
    """Break up whatever GitHub Actions or Azure Pipelines would run as a command in a log."""
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*):(?=:[\w-]+.*::)", r"\1\\u003a", text)
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")
