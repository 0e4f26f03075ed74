"""Normalising, quoting and splitting strings as the engines do."""

from collections.abc import Sequence
from unicodedata import combining, is_normalized, normalize

from tfoverride.values.budget import LimitExceeded, check_size

_COMBINING_RUN = 30
_HCL_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}
_GO_ESCAPES = _HCL_ESCAPES | {"\a": "\\a", "\b": "\\b", "\f": "\\f", "\v": "\\v", "\x7f": "\\x7f"}
_GO_ESCAPES = {chr(code): f"\\x{code:02x}" for code in range(32)} | _GO_ESCAPES


def nfc(text: str) -> str:
    if text.isascii() or is_normalized("NFC", text):
        return text
    # Sorting a longer run takes quadratic time, and the engines would break it up.
    is_combining = bytes(map(bool, map(combining, text)))
    if bytes([True]) * (_COMBINING_RUN + 1) in is_combining:
        raise LimitExceeded(_COMBINING_RUN, "combining marks in a row")
    return normalize("NFC", text)


def _quote(text: str, escapes: dict[str, str]) -> str:
    if text.isprintable():
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    table = {ord(char): escapes.get(char) or _escape(char) for char in set(text)}
    return f'"{text.translate(table)}"'


def _escape(char: str) -> str:
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"


def go_quote(text: str) -> str:
    """The quoting of the console, which also decides the order of a set."""
    return _quote(text, _GO_ESCAPES)


def hcl_quote(text: str) -> str:
    """A quoted string that reads back as `text`."""
    return _quote(text, _HCL_ESCAPES).replace("${", "$${").replace("%{", "%%{")


def is_identifier(text: str) -> bool:
    return not text.startswith("-") and text.replace("-", "_").isidentifier()


def hcl_key(name: str) -> str:
    """An object key. A bare `for` would start a loop."""
    return name if is_identifier(name) and name != "for" else hcl_quote(name)


def graphemes(text: str) -> Sequence[str]:
    """The characters that a reader sees, by the rules of Unicode 15.0."""
    if text.isascii() and "\r\n" not in text:
        return text
    check_size(len(text))
    # The library is slow to import, and ASCII has no need of it.
    import regex

    # Later versions of Unicode join Indic consonants into one cluster.
    pieces = regex.split(r"(?<!\p{GCB=Prepend})(?=\p{InCB=Consonant})", text)
    cluster = regex.compile(r"\X")
    return [found for piece in pieces for found in cluster.findall(piece)]
