"""Text in other character encodings, named as in the IANA registry."""

import re

from tfoverride.lang.functions.call import CallError, Unsure, function
from tfoverride.lang.functions.encoding import from_base64, to_base64
from tfoverride.values.types import STRING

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
