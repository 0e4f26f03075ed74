"""Secrets that show by their look inside a text: a string, a comment or a file."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

from tfoverride.secrets.names import (
    HINTS,
    LABELS,
    PAYLOADS,
    Secrecy,
    guess,
    guess_from_labels,
    is_pointer,
    may_name_a_secret,
)
from tfoverride.secrets.shapes import SHAPES
from tfoverride.values.ranges import GAP

Range: TypeAlias = tuple[int, int]

# `GAP` and quotes mean in these patterns what they mean in `shapes`.

_NO_SECRET = (
    # A switch, a separator, or a choice among a few words.
    r"(?i:true|false|yes|no|on|off|none|null|enabled|disabled|required|optional|auto|default)"
    r"|[/:,._-]|\d{1,3}[smhd]?|AWS_IAM|CUSTOM|JWT|COGNITO_USER_POOLS"
    # The address of a key or of a secret that is kept elsewhere.
    r"|(?:arn:|alias/|projects/|/subscriptions/|op://|vault:|\{\{resolve:|@Microsoft\.KeyVault)\S+"
    r"|https://[^\s/@]+\.vault\.azure\.net/[^\s?]+"
    # A shell variable, or the path of a file or a parameter.
    r"|\$[A-Z_]{4,}|(?:/[a-z][a-z\d_.-]*){2,}"
    rf"|(?:~|\.\.?|/etc|/run|/var|/mnt)/[\w./{GAP}-]+|[\w./{GAP}-]+\.(?:json|pem|key|p12|ya?ml)"
)
# A word, a number, a region, a host or a size of machine.
_COMMON = r"[A-Z]?[a-z]{1,12}|[A-Z_]{1,12}|[\d./]+|[a-z]+(-[a-z]+)+-?\d[a-z]?|[a-z\d-]+\.[a-z\d.-]+"
# A shorter string is too likely to be the same by chance.
_SHORTEST_DISTINCTIVE = 6

_QUOTE = r"(?:\\*+[\"'])?"
# A whole name that holds one of the hints. `guess` has the last word on it.
_NAME = rf"(?<![\w.-])(?=[\w.-]*?(?:{'|'.join(HINTS)}))(?P<name>[\w.-]++)"
# `=`, `:=`, `=>` or `:`, but not those of `==`, `::` and `://`.
_SIGN = r"(?P<sign>:=|=>|=(?!=)|:(?!:|//))"
# Each of these ends where the value starts.
# `TOKEN=`, `"password": `
_ASSIGNMENT = rf"(?i){_NAME}{_QUOTE}[ \t]*+{_SIGN}[ \t]*+"
# `--password `, also in a list of JSON or YAML, unless another option follows.
_OPTION = rf"(?i)(?<![\w-])(?=-){_NAME}(?:\\*+[\"'],\s*+|\s++- |[ \t]++)(?![\"']?-|\\(?![\"'])|=)"
# `<password>`
_ELEMENT = rf"(?i)<{_NAME}>"
# `define("DB_PASSWORD", `, `ENV DB_PASSWORD `, `aws configure set aws_secret_access_key `
_ARGUMENT = (
    rf"(?:\w\(\\*+[\"'](?=[a-z.-]*+[_A-Z])|\b(?:ENV|config(?:ure)? set) )(?i:{_NAME})"
    r"(?:\\*+[\"'], *+(?=\\*+[\"'])| ++(?![=:]))"
)
# Each with what a text must hold for it.
_FORMS = {_ASSIGNMENT: "", _OPTION: "-", _ELEMENT: "</", _ARGUMENT: ""}
_ENTRY = rf"(?<![\w.-])(?P<name>[\w.-]++){_QUOTE}[ \t]*+{_SIGN}[ \t]*+"
# The start of a line or a tag, a brace, or the key of a label or a payload.
_PART_OF_A_RECORD = (
    r"(?m)^(?P<indent>[ \t]*+(?P<item>- +|(?=---))?)(?=\S)|<(?=\w)|[{}]"
    rf"|(?<![\w.-])(?P<name>{'|'.join(LABELS | PAYLOADS)}){_QUOTE}[ \t]*+{_SIGN}[ \t]*+"
)
# After its brace, an object has a key. A shell function or an interpolation has none.
_OBJECT = r"\s*+(?:\\*+[\"']|[\w-]++ *+[:=] )"

# What may stand for a secret and is none: an interpolation; `${...}`, `$(...)`, `{{ ... }}` or
# backquotes; a shell variable whose name is all in one case.
_REFERENCE = (
    GAP + r"|\$\$?\{[^}\n]{0,256}\}|\$\([^)\n]{0,256}\)|\{\{[^}\n]{0,256}\}\}|`[^`\n]{0,256}`"
    r"|\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++|\d)"
)
# An unquoted value ends, at the earliest, at a space or a separator, or with the text around it.
_WORD_END = r"(?=\s|[;&,]+(?:\s|[\w\"]+[=\"])|[\"'\\;,}\])]++(?:\s|\Z)|</|\Z)"
_SWITCH = rf"(?i)(?:true|false|null|none|~){_WORD_END}"
# An object or a list starts here, in brackets or on the lines below.
_BRACKETS = r"[{\[](?:\s*+(?:[\\\"{\[\]}]|\Z)|[ \t]*+\r?\n)|\{ *+\w++: "
_KEY = r"[\w\"'][ \t]*+(?::(?!\S)|:[\\\"{\[]|= )"
# The text inside each kind of quotes, up to the closing one or the end of the line. An inner quote
# is written `\"` in double quotes, and `''` or `'\''` in single ones.
_INSIDE_QUOTES = {
    '"': r'(?:[^"\\\r\n]++|\\.?)*',
    '\\"': r'(?:[^\\\r\n]++|\\\\\\.|\\(?!"))*',
    "'": r"(?:[^'\r\n]++|'\\''|'')*",
}
# `<<EOT`, and the lines up to the marker.
_HEREDOC = r"<<-?['\"]?(\w++)['\"]?[ \t\r]*+\n([\s\S]*?)(?=^[ \t]*+\1\b|\Z)"
# In YAML, the value is on the lines below after these: `|`, `>` or nothing.
_BELOW = r"(?:([|>][+-]?)|(?<=:) *+|(?<=: ))[ \t\r]*+\n"
# A tab stands between the words of a list.
_REST_OF_LINE = r"[^\t\r\n]*"
_PROSE = r"(?:[A-Za-z]++ ){3}"
_INTERPOLATION = r"\$\{[^}]{0,256}\}|%[sv]"
# Most strings are one short word. That has no sign of a secret, and is too short for a token.
_SHORT_WORD = re.compile(r"[\w.-]{0,12}")
# A value with more brackets open runs to the end of the text, which keeps the search linear.
_DEEPEST = 16
_REMEMBERED_TEXTS = 4096


def is_ordinary(text: str) -> bool:
    """Whether the text is plainly no secret, whatever its name suggests."""
    return not text or re.fullmatch(_NO_SECRET, text) is not None


def is_distinctive(secret: str) -> bool:
    """Whether the same text elsewhere is this secret, and not a common word such as `postgres`.

    To mask such a word where a reader can guess it would give the secret away.
    """
    if len(secret) < _SHORTEST_DISTINCTIVE or GAP in secret:
        return False
    return not (is_ordinary(secret) or re.fullmatch(_COMMON, secret))


def may_hold_a_secret(source: str) -> bool:
    """Whether source text has a secret name, or a secret's shape."""
    if may_name_a_secret(source):
        return True
    # The words of a command may be the elements of a list.
    text = re.sub(_INTERPOLATION, GAP, source).replace(r"\n", "\n").replace('", "', " ")
    return any(_by_shape(text))


def secrets_in_text(text: str) -> tuple[Range, ...]:
    """The range of each secret, in no order. They may overlap, or hold nothing but a `GAP`."""
    return () if _SHORT_WORD.fullmatch(text) else _search(text)


@lru_cache(_REMEMBERED_TEXTS)
def _search(text: str) -> tuple[Range, ...]:
    found = list(_by_shape(text))
    if may_name_a_secret(text):
        for pattern, sign in _FORMS.items():
            found += _named_values(pattern, text) if sign in text else ()
        if any(map(text.__contains__, PAYLOADS)):
            found += _labelled_values(text)
    return tuple(found)


def secret_pieces(pieces: Sequence[str], joint: str = "") -> Iterator[tuple[int, bool]]:
    """The pieces that only the joined text shows a secret in, and whether each is all of one."""
    offsets = list(accumulate((len(piece) + len(joint) for piece in pieces), initial=0))
    for start, end in secrets_in_text(joint.join(pieces)):
        for index in range(bisect_right(offsets, start) - 1, bisect_left(offsets, end)):
            piece = pieces[index]
            if offsets[index] >= start or not secrets_in_text(piece):
                yield index, offsets[index] == start and len(piece) >= end - start


def secret_words(words: Sequence[str]) -> set[int]:
    """The secrets in a list of a command's arguments, or of the lines of a private key."""
    if not any(word.lstrip().startswith("-") for word in words):
        return set()
    return {index for index, _ in secret_pieces(words, "\t")}


def _by_shape(text: str) -> Iterator[Range]:
    for key in filter(text.__contains__, SHAPES):
        for match in re.finditer(SHAPES[key], text):
            yield from _unless_reference(text, *match.span(match.lastindex or 0))


def _labelled_values(text: str) -> Iterator[Range]:
    """The payloads that a label beside them calls secret, in JSON, YAML or XML."""
    for record in _records(text):
        labels = (key for key in record if key["name"] in LABELS)
        if guess_from_labels((key["name"], _first_word(key)) for key in labels) >= Secrecy.LIKELY:
            end = 0
            for key in record:
                if key["name"] in PAYLOADS and key.start() >= end:
                    (start, end), _ = _extent_of_value(key)
                    yield from _unless_ordinary(text, start, end)


def _records(text: str) -> Iterable[list[re.Match[str]]]:
    """The keys of labels and payloads, grouped by the braces, tag or YAML mapping that has them."""
    records: dict[int, list[re.Match[str]]] = {}
    # Where each open record starts. Inside the braces of an object, columns mean nothing.
    columns = [(0, 0)]
    braces: list[int | None] = [None]
    for part in re.finditer(_PART_OF_A_RECORD, text):
        if part["name"]:
            records.setdefault(braces[-1] or columns[-1][1], []).append(part)
        elif part[0] == "{":
            braces.append(part.end() if re.compile(_OBJECT).match(text, part.end()) else None)
        elif part[0] == "}":
            del braces[max(1, len(braces) - 1) :]
        else:
            column = columns[-1][0] if part[0] == "<" else len(part["indent"])
            is_new = part[0] == "<" or part["item"] is not None
            while columns and columns[-1][0] > column - is_new:
                columns.pop()
            if not columns or columns[-1][0] < column:
                columns.append((column, part.end()))
    return records.values()


def _first_word(key: re.Match[str]) -> str:
    _, end = _span_of(rf"{_QUOTE}[\w./{GAP}-]{{0,256}}", key.string, key.end())
    return key.string[key.end() : end].lstrip("\\\"'")


def _unless_ordinary(text: str, start: int, end: int) -> list[Range]:
    return [] if is_ordinary(text[start:end]) else _unless_reference(text, start, end)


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
        secrecy = guess(match["name"])
        if not secrecy or _is_part_of_an_identifier(match):
            continue
        if secrecy is Secrecy.WEAK and not re.compile(f"{_BELOW}|{_BRACKETS}").match(text, offset):
            continue
        (start, end), is_mapping = _extent_of_value(match)
        if is_mapping:
            yield from _entries(text, start, end)
        elif secrecy >= Secrecy.LIKELY:
            yield from _unless_ordinary(text, start, end)
        else:
            continue
        offset = max(offset, end)


def _entries(text: str, offset: int, end: int) -> Iterator[Range]:
    """The values in a mapping with a secret name, but for those that say where a secret is kept."""
    while match := re.compile(_ENTRY).search(text, offset, end):
        offset = match.end()
        if not (is_pointer(match["name"]) or match["name"] == "key"):
            value, is_mapping = _extent_of_value(match)
            # A description may list the attributes of such a mapping.
            if not (is_mapping or re.match(_PROSE, text[offset : value[1]])):
                yield from _unless_ordinary(text, *value)
                offset = max(offset, value[1])


def _is_part_of_an_identifier(match: re.Match[str]) -> bool:
    """An ARN, `arn:...:secret:name`, or an image, `repo/secret:1.0`, holds no secret."""
    before = match.string[max(0, match.start() - 1) : match.start()]
    return before in (":", "/") and match[0] == match["name"] + ":"


def _extent_of_value(match: re.Match[str]) -> tuple[Range, bool]:
    """Where the value after `match` starts and ends, and whether it has keys."""
    text = match.string
    start = match.end()

    def at_start(pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.MULTILINE).match(text, start)

    for quote, inside in _INSIDE_QUOTES.items():
        if text.startswith(quote, start):
            return _span_of(inside, text, start + len(quote)), False
    if heredoc := at_start(_HEREDOC):
        return heredoc.span(2), False
    if reference := at_start(f"(?:{_REFERENCE}){_WORD_END}"):
        return reference.span(), False
    if at_start(_SWITCH):
        return (start, start), False
    if below := at_start(_BELOW):
        extent = _lines_below(text, match.start(), below.end())
    elif at_start(_BRACKETS):
        extent = (start + 1, _closing_bracket(text, start))
    else:
        return _span_of(_unquoted_value(match), text, start), False
    is_text = below and below[1]
    return extent, not is_text and re.compile(_KEY).search(text, *extent) is not None


def _closing_bracket(text: str, start: int) -> int:
    depth = 0
    for bracket in re.compile(r'"[^"\n]*+"|([{\[])|([}\]])').finditer(text, start):
        depth += bool(bracket[1]) - bool(bracket[2])
        if not depth:
            return bracket.start()
        if depth > _DEEPEST:
            break
    return len(text)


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
    """The lines from `start` on that are blank, items of a list, or further in than the name."""
    column = name_start - text.rfind("\n", 0, name_start) - 1
    line = rf"[ \t]{{{column}}}(?:[ \t]|- )[^\n]*+|[ \t\r]*+"
    return _span_of(rf"(?:(?:{line})(?:\n|\Z))*", text, start)


def _span_of(pattern: str, text: str, start: int) -> Range:
    """What a pattern that may be empty matches at `start`."""
    match = re.compile(pattern).match(text, start)
    assert match
    return match.span()
