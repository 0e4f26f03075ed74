"""Base64, URL and CSV text."""

import binascii
import re
from collections.abc import Iterator
from urllib.parse import quote_plus, unquote_to_bytes

from tfoverride.lang.functions.call import CallError, Param, Unsure, function
from tfoverride.lang.scope import Scope
from tfoverride.values.outlines import outline_of, outlined
from tfoverride.values.text import nfc
from tfoverride.values.types import STRING, object_of
from tfoverride.values.value import Value, list_value, object_value, string, unknown

_CSV_FIELD = re.compile(r'(?:"((?>(?:[^"]++|"")*))"|([^",\n]*+))(,|\n|\Z)')


def to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def from_base64(text: str, position: int | None = None) -> bytes:
    text = text.replace("\r", "").replace("\n", "")
    if len(text) % 4 or not re.fullmatch(r"[A-Za-z0-9+/]*+={0,2}", text):
        raise CallError("the string is not valid Base64", position)
    return binascii.a2b_base64(text)


def as_text(data: bytes) -> str:
    """For the functions whose result the engines do not check."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Unsure("the result is not valid UTF-8") from None


def encoded_unknown(encoding: str, text: Value) -> Value:
    """No character of the result is known, but it changes whenever the text does."""
    pending = unknown(STRING, text.reason, not_null=True)
    return outlined(pending, f"{encoding}({outline_of(text)})") if outline_of(text) else pending


@function(Param(STRING, unknown=True), returns=STRING)
def base64encode(text: Value) -> str | Value:
    if not text.is_known:
        return encoded_unknown("base64encode", text)
    return to_base64(text.data.encode())


@function(STRING, returns=STRING)
def base64decode(text: str) -> str:
    try:
        return from_base64(text).decode()
    except UnicodeDecodeError:
        raise CallError("the result is not valid UTF-8") from None


@function(STRING, returns=STRING)
def urlencode(text: str) -> str:
    return quote_plus(text)


@function(STRING, returns=STRING)
def urldecode(text: str) -> str:
    if re.search(r"%(?![0-9a-fA-F]{2})", text):
        raise CallError("a `%` is not followed by two hexadecimal digits")
    return as_text(unquote_to_bytes(text.replace("+", " ")))


def _csv_rows(scope: Scope, text: str) -> Iterator[list[str]]:
    text = text.removesuffix("\r").replace("\r\n", "\n")
    position = 0
    row: list[str] = []
    while position < len(text) or row:
        scope.environment.budget.spend(6)
        found = _CSV_FIELD.match(text, position)
        if not found:
            line = text.count("\n", 0, position) + 1
            raise CallError(f"a quote is out of place on line {line} of the CSV")
        position = found.end()
        quoted, bare, separator = found.groups()
        is_blank_line = not row and found[0] == "\n"
        if not is_blank_line:
            row.append(bare if quoted is None else quoted.replace('""', '"'))
        if row and separator != ",":
            yield row
            row = []


@function(STRING, scoped=True)
def csvdecode(scope: Scope, text: str) -> Value:
    rows = _csv_rows(scope, text)
    names = [nfc(name) for name in next(rows, [])]
    if not names:
        raise CallError("the header line is missing")
    if len(set(names)) < len(names):
        raise CallError("two columns have the same name")
    records = []
    for row in rows:
        if len(row) != len(names):
            raise CallError("a line has the wrong number of fields")
        records.append(object_value(dict(zip(names, map(string, row), strict=True))))
    return list_value(object_of(dict.fromkeys(names, STRING)), records)
