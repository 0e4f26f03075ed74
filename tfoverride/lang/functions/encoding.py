"""Base64, URL and CSV text, and character encodings by their names in the IANA registry."""

import binascii
import re
from collections.abc import Iterator
from urllib.parse import quote_plus, unquote_to_bytes

from tfoverride.lang.functions.call import CallError, Param, Unsure, function
from tfoverride.lang.scope import Scope
from tfoverride.values.ranges import outline_of, outlined
from tfoverride.values.text import nfc
from tfoverride.values.types import STRING, object_of
from tfoverride.values.value import Value, list_value, object_value, string, unknown

_CSV_FIELD = re.compile(r'(?:"((?>(?:[^"]++|"")*))"|([^",\n]*+))(,|\n|\Z)')
# Where two codecs are given, the engines' table is known only as far as both agree.
_CODECS = {
    "utf-8": "utf-8",
    "utf-16": "utf-16-be",
    "utf-16be": "utf-16-be",
    "utf-16le": "utf-16-le",
    "us-ascii": "ascii",
    "iso_8859-1:1987": "latin-1",
    "iso_8859-1": "latin-1",
    "latin1": "latin-1",
    "l1": "latin-1",
    "koi8-r": "koi8-r",
    "macintosh": "mac-roman",
    "shift_jis": "shift_jis cp932",
    "euc-kr": "euc_kr cp949",
    "gbk": "gbk gb18030",
    "gb18030": "gbk gb18030",
    **{f"iso-8859-{n}": f"iso8859-{n}" for n in (*range(1, 11), 13, 14, 15, 16)},
    **{f"windows-{n}": f"cp{n}" for n in (874, 1250, 1251, 1252, 1253, 1254, 1256, 1257, 1258)},
    **{f"{p}{n}": f"cp{n}" for p in ("ibm", "cp") for n in ("037", 437, 850, 852, 855, 866)},
}
# How the other names and aliases that the engines know begin.
_OTHER_NAMES = (
    r"\d|ansi|arabic|asmo|big5|ccsid|cp|cs|cyrillic|ebcdic|ecma|elot|euc|extended|gb|greek|hebrew"
    r"|hz|ibm|iso|koi|korean|ks|l\d|latin|mac|ms|pc|us|windows"
)
_C1_CONTROLS = "[\x80-\x9f]"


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
        scope.runtime.budget.spend(6)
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


def _codecs(name: str) -> list[str]:
    if name in _CODECS:
        return _CODECS[name].split()
    if not re.match(_OTHER_NAMES, name):
        raise CallError("the engines do not support this encoding", 1)
    raise Unsure("tfoverride has no table for this character encoding")


def _check_table(name: str, text: str) -> None:
    if name.startswith("iso-8859-") and name != "iso-8859-1" and re.search(_C1_CONTROLS, text):
        raise Unsure("tables of this encoding differ on control characters")


def _disputed() -> Unsure:
    return Unsure("tables of this encoding differ on one of the characters")


@function(STRING, STRING, returns=STRING)
def textencodebase64(text: str, encoding: str) -> str:
    name = encoding.strip().lower()
    codecs = _codecs(name)
    _check_table(name, text)
    if name == "utf-16":
        text = "\ufeff" + text
    try:
        results = {text.encode(codec) for codec in codecs}
    except UnicodeEncodeError:
        if len(codecs) > 1:
            raise _disputed() from None
        raise CallError("the encoding lacks one of the characters", 0) from None
    data, *others = results
    if others or len({data.decode(codec, "replace") for codec in codecs}) > 1:
        raise _disputed()
    return to_base64(data)


@function(STRING, STRING, returns=STRING)
def textdecodebase64(source: str, encoding: str) -> str:
    name = encoding.strip().lower()
    codecs = _codecs(name)
    data = from_base64(source, 0)
    if name == "utf-16" and data[:2] in (b"\xfe\xff", b"\xff\xfe"):
        codecs = ["utf-16"]
    text, *others = {data.decode(codec, "replace") for codec in codecs}
    if others or (len(codecs) > 1 and "\ufffd" in text):
        raise _disputed()
    if "\ufffd" in text:
        raise CallError("the data is not valid in this encoding", 0)
    _check_table(name, text)
    return text
