"""Secrets that show by their look inside a text: a string, a comment or a file."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from tfoverride.secrets.names import HINTS, Secrecy, guess, may_name_a_secret
from tfoverride.values.outlines import GAP

Range: TypeAlias = tuple[int, int]

# In all these patterns `GAP` stands for an interpolation, or for a part that is not known. A quote
# may have backslashes before it, as in JSON that is inside a JSON string.

# The password of `scheme://user:password@host`. The user may be empty or hold an `@`. The password
# runs to the last `@`, as it may hold any character. A port and an image's digest are no password.
_URL_PASSWORD = (
    r"://[^/\s:\[\"]{0,256}+:"
    rf"(?![\d{GAP}]++[,;)]?[/\s\"'])"
    r"([^\r\n]{1,256})@(?!sha256:)"
)
# A long user name with no password is a token: `https://ghp_0123456789abcdefghij@github.com`.
_URL_TOKEN = r"https?://([\w-]{24,256})@"
# The password that curl is given: `curl -u user:password`. A shell variable is none.
_CURL_PASSWORD = (
    r"curl\s[^\r\n|;]{0,512}?(?:-u|--user)[ =][\\\"']*+[^\s:]{0,256}+:(?!\$)([^\s\"'\\]+)"
)
# The first line of a private key in PEM or PGP form, and the start of its last line.
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----"
KEY_FOOTER = "-----END"
# All that stands between the two, or else up to the end of the text.
_KEY_BODY = rf"{_KEY_HEADER}\s*+([\s\S]*?)(?={KEY_FOOTER}|\Z)"
# The credentials of an HTTP header, `Authorization: Bearer ...`, unless a command gives them.
_AUTHORIZATION = r"(?i)authorization\W{1,6}(?:bearer|basic|token) ++(?!\$\()([^\s\"'\\]+)"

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


def may_hold_a_secret(text: str) -> bool:
    """False only if `text` has no secret name, and `secrets_in_text` would find nothing."""
    return may_name_a_secret(text) or "curl" in text or ("@" in text and "://" in text)


def secrets_in_text(text: str) -> list[Range]:
    """The range of each secret, in no order. They may overlap."""
    found: list[Range] = []
    if "@" in text and "://" in text:
        found += _first_groups(_URL_PASSWORD, text)
        found += _first_groups(_URL_TOKEN, text)
    if "curl" in text:
        found += _first_groups(_CURL_PASSWORD, text)
    if not may_name_a_secret(text):
        return found
    if "PRIVATE KEY" in text:
        found += _first_groups(_KEY_BODY, text)
    if ":" in text or "=" in text:
        if "authorization" in text.lower():
            found += _first_groups(_AUTHORIZATION, text)
        found += _named_values(_ASSIGNMENT, text)
        if "value" in text.lower():
            found += _named_values(_PAIR, text)
    if "--" in text:
        found += _named_values(_OPTION, text)
    if "</" in text:
        found += _named_values(_ELEMENT, text)
    return found


def holds_a_secret(text: str) -> bool:
    """Whether some of a secret is written out in `text`, and not only a gap for one."""
    if not may_hold_a_secret(text):
        return False
    return any(text[start:end].strip(GAP + " \r\n") for start, end in secrets_in_text(text))


def opens_a_private_key(text: str) -> bool:
    """Whether a private key starts in `text` and does not end there."""
    if "PRIVATE KEY" not in text:
        return False
    after_last_footer = text.rpartition(KEY_FOOTER)[2]
    return re.search(_KEY_HEADER, after_last_footer) is not None


def _first_groups(pattern: str, text: str) -> Iterator[Range]:
    for match in re.finditer(pattern, text):
        yield from _unless_reference(text, *match.span(1))


def _unless_reference(text: str, start: int, end: int) -> list[Range]:
    """A lone interpolation is kept, since it shows which expression gives the secret."""
    secret = text[start:end].rstrip()
    if not secret or (secret != GAP and re.fullmatch(_REFERENCE, secret)):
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
