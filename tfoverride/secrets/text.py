"""Secrets that show by their look inside a text: a string, a comment or a file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from tfoverride.secrets.names import HINTS, Secrecy, guess, may_name_a_secret
from tfoverride.secrets.shapes import KEY_FOOTER, KEY_HEADER, SHAPES, is_ordinary
from tfoverride.values.outlines import GAP

Range: TypeAlias = tuple[int, int]

# In all these patterns `GAP` stands for an interpolation, or for a part that is not known. A quote
# may have backslashes before it, as in JSON that is inside a JSON string.

_QUOTE = r"(?:\\*+[\"'])?"
# A whole name that holds one of the hints. `guess` has the last word on it.
_NAME = rf"(?<![\w.-])(?=[\w.-]*?(?:{'|'.join(HINTS)}))(?P<name>[\w.-]++)"
# `=`, `:=`, `=>` or `:`, but not those of `==`, `::` and `://`.
_SIGN = r"(?P<sign>:=|=>|=(?!=)|:(?!:|//))"
# Each of these ends where the value starts.
# `TOKEN=`, `"password": `
_ASSIGNMENT = rf"(?i){_NAME}{_QUOTE}[ \t]*+{_SIGN}[ \t]*+"
# `--password `, unless another option follows.
_OPTION = rf"(?i)(?<![\w-])(?=--){_NAME}[ \t]++(?![-\\=])"
# `<password>`
_ELEMENT = rf"(?i)<{_NAME}>"
# `"name": "DB_PASSWORD", "value": ` in JSON, and the same over two lines in YAML.
_PAIR = (
    rf"(?i)\b(?:name|key){_QUOTE}[ \t]*+[:=][ \t]*+{_QUOTE}{_NAME}{_QUOTE}"
    rf"[\s,]++{_QUOTE}value{_QUOTE}[ \t]*+[:=][ \t]*+"
)
# The manifest of a Kubernetes secret in YAML or JSON, and each key that holds its payload.
_SECRET_KIND = r"""kind["']?: *["']?Secret\b"""
_PAYLOAD = r"""(?<![\w-])"?(?:stringD|d)ata"?: *+(?:\{([^{}]*+)\}|\r?\n)"""

# What may stand for a secret and is none: an interpolation; `${...}`, `$(...)`, `{{ ... }}` or
# backquotes; a shell variable whose name is all in one case.
_REFERENCE = (
    GAP + r"|\$\$?\{[^}\n]{0,256}\}|\$\([^)\n]{0,256}\)|\{\{[^}\n]{0,256}\}\}|`[^`\n]{0,256}`"
    r"|\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++|\d)"
)
# An unquoted value ends, at the earliest, at a space or a separator, or with the text around it.
_WORD_END = r"(?=\s|[;&,]+(?:\s|[\w\"]+[=\"])|[\"'\\;,}\])]++(?:\s|\Z)|</|\Z)"
_SWITCH = rf"(?i)(?:true|false|null|none|~){_WORD_END}"
# An object or a list starts here, and the names inside it speak for themselves.
_STRUCTURE = r"[{\[]\s*+(?:[\\\"{\[\]}]|\Z)|[{\[][ \t]*+\r?\n"
# The text inside each kind of quotes, up to the closing one or the end of the line. An inner quote
# is written `\"` in double quotes, and `''` or `'\''` in single ones.
_INSIDE_QUOTES = {
    '"': r'(?:[^"\\\r\n]++|\\.?)*',
    '\\"': r'(?:[^\\\r\n]++|\\\\\\.|\\(?!"))*',
    "'": r"(?:[^'\r\n]++|'\\''|'')*",
}
# `<<EOT`, and the lines up to the marker.
_HEREDOC = r"<<-?['\"]?(\w++)['\"]?[ \t\r]*+\n([\s\S]*?)(?=^[ \t]*+\1\b|\Z)"
# YAML's `|` and `>`, after which the value is on the lines below.
_BLOCK_SCALAR = r"[|>][+-]?[ \t\r]*+\n"
_REST_OF_LINE = r"[^\r\n]*"
_INTERPOLATION = r"\$\{[^}]{0,256}\}|%[sv]"
# No shorter text holds both a secret and the sign of one.
_SHORTEST = 4
_REMEMBERED_TEXTS = 4096


def may_hold_a_secret(source: str) -> bool:
    """Whether source text has a secret name, or a secret's shape."""
    if may_name_a_secret(source):
        return True
    # The words of a command may be the elements of a list.
    text = re.sub(_INTERPOLATION, GAP, source).replace(r"\n", "\n").replace('", "', " ")
    return any(_by_shape(text))


@lru_cache(_REMEMBERED_TEXTS)
def secrets_in_text(text: str) -> tuple[Range, ...]:
    """The range of each secret, in no order. They may overlap, or hold nothing but a `GAP`."""
    if len(text) < _SHORTEST:
        return ()
    found = list(_by_shape(text))
    if not may_name_a_secret(text):
        return tuple(found)
    if ":" in text or "=" in text:
        found += _named_values(_ASSIGNMENT, text)
        if "value" in text.lower():
            found += _named_values(_PAIR, text)
        if "kind" in text:
            found += _in_manifests(text)
    if "--" in text:
        found += _named_values(_OPTION, text)
    if "</" in text:
        found += _named_values(_ELEMENT, text)
    return tuple(found)


def opens_a_private_key(text: str) -> bool:
    """Whether a private key starts in `text` and does not end there."""
    if "PRIVATE KEY" not in text:
        return False
    after_last_footer = text.rpartition(KEY_FOOTER)[2]
    return re.search(KEY_HEADER, after_last_footer) is not None


def _by_shape(text: str) -> Iterator[Range]:
    for key in filter(text.__contains__, SHAPES):
        for match in re.finditer(SHAPES[key], text):
            yield from _unless_reference(text, *match.span(match.lastindex or 0))


def _in_manifests(text: str) -> Iterator[Range]:
    start = 0
    for document in text.split("\n---"):
        if re.search(_SECRET_KIND, document):
            for key in re.compile(_PAYLOAD).finditer(text, start, start + len(document)):
                payload = key.span(1) if key[1] else _lines_below(text, key.start(), key.end())
                yield from _unless_reference(text, *payload)
        start += len(document) + len("\n---")


def _unless_reference(text: str, start: int, end: int) -> list[Range]:
    """A lone interpolation is kept, since it shows which expression gives the secret."""
    secret = text[start:end].rstrip()
    if not secret or (secret.strip(GAP) and re.fullmatch(_REFERENCE, secret)):
        return []
    return [(start, start + len(secret))]


def _named_values(pattern: str, text: str) -> Iterator[Range]:
    """The values that follow a secret name, where `pattern` finds a name and ends at its value."""
    search = re.compile(pattern).search
    offset = 0
    while match := search(text, offset):
        offset = match.end()
        if guess(match["name"]) >= Secrecy.LIKELY and not _is_part_of_an_identifier(match):
            start, end = _extent_of_value(match)
            if not is_ordinary(text[start:end]):
                yield from _unless_reference(text, start, end)
            offset = max(offset, end)


def _is_part_of_an_identifier(match: re.Match[str]) -> bool:
    """An ARN, `arn:...:secret:name`, or an image, `repo/secret:1.0`, holds no secret."""
    before = match.string[max(0, match.start() - 1) : match.start()]
    return before in (":", "/") and match[0] == match["name"] + ":"


def _extent_of_value(match: re.Match[str]) -> Range:
    """Where the value after `match` starts and ends. The range is empty if it is no secret."""
    text = match.string
    start = match.end()

    def at_start(pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.MULTILINE).match(text, start)

    for quote, inside in _INSIDE_QUOTES.items():
        if text.startswith(quote, start):
            return _span_of(inside, text, start + len(quote))
    if heredoc := at_start(_HEREDOC):
        return heredoc.span(2)
    if block_scalar := at_start(_BLOCK_SCALAR):
        return _lines_below(text, match.start(), block_scalar.end())
    if reference := at_start(f"(?:{_REFERENCE}){_WORD_END}"):
        return reference.span()
    if at_start(_SWITCH):
        return start, start
    if at_start(_STRUCTURE) and guess(match["name"]) < Secrecy.UNMISTAKABLE:
        return start, start
    return _span_of(_unquoted_value(match), text, start)


def _unquoted_value(match: re.Match[str]) -> str:
    """A pattern for a value with no quotes. It may hold any character, so it ends with its line."""
    before = match.string[max(0, match.start() - 1) : match.start()]
    if match[0].startswith("<"):
        # Up to the closing tag.
        return r"(?:(?!</)[^\r\n])*"
    # In a connection string or a URL's query, it ends where the next setting starts.
    if before == ";":
        return r"(?:(?!;[A-Za-z ]{3,32}=)[^\r\n])*"
    if before in ("?", "&"):
        return r"(?:(?!&[a-z_]{3,32}=)[^\r\n])*"
    return _REST_OF_LINE


def _lines_below(text: str, name_start: int, start: int) -> Range:
    """The lines from `start` on that are blank, or are indented further than the name."""
    column = name_start - text.rfind("\n", 0, name_start) - 1
    return _span_of(rf"(?:(?:[ \t]{{{column + 1}}}[^\n]*+|[ \t\r]*+)(?:\n|\Z))*", text, start)


def _span_of(pattern: str, text: str, start: int) -> Range:
    """What a pattern that may be empty matches at `start`."""
    match = re.compile(pattern).match(text, start)
    assert match
    return match.span()
