"""String functions."""

from collections.abc import Callable, Sequence

from tfoverride.lang.functions.call import CallError, Param, function, integer, strings
from tfoverride.source import WHITESPACE
from tfoverride.values.budget import check_length, check_size
from tfoverride.values.numbers import Number
from tfoverride.values.ranges import GAP, LONGEST_OUTLINE, outline_of, outlined
from tfoverride.values.text import graphemes
from tfoverride.values.types import BOOL, NUMBER, STRING, list_of
from tfoverride.values.value import Value, unknown


@function(STRING, returns=STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function(STRING, STRING, returns=BOOL)
def endswith(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


@function(Param(STRING, unknown=True), STRING, returns=BOOL)
def startswith(text: Value, prefix: str) -> bool | Value:
    known: str = text.data if text.is_known else text.data.prefix
    if text.is_known or len(known.encode()) >= len(prefix.encode()):
        return known.startswith(prefix)
    return unknown(BOOL, text.reason, not_null=True)


@function(STRING, STRING, returns=BOOL)
def strcontains(text: str, part: str) -> bool:
    return part in text


@function(NUMBER, STRING, returns=STRING)
def indent(spaces: Number, text: str) -> str:
    width = integer(spaces)
    if width < 0:
        raise CallError("the number of spaces must not be negative")
    check_length(len(text) + width * max(1, text.count("\n")))
    return text.replace("\n", "\n" + " " * width)


@function(STRING, rest=list_of(STRING), returns=STRING)
def join(separator: str, *lists: Value) -> str | Value:
    if not lists:
        raise CallError("at least one list is required")
    for items in lists:
        if items.reason:
            pending = unknown(STRING, items.reason, not_null=True)
            return outlined(pending, _joined_outline(separator, lists))
    for position, items in enumerate(lists, 1):
        if any(item.is_null for item in items.data):
            raise CallError("an element is null", position)
    texts = [item.data for items in lists for item in items.data]
    check_length(sum(map(len, texts)) + len(separator) * (len(texts) - 1))
    return separator.join(texts)


def _joined_outline(separator: str, lists: Sequence[Value]) -> str:
    texts = []
    for items in lists:
        for item in items.data:
            if item.is_null:
                return ""
            texts.append(item.data if item.is_known else outline_of(item) or GAP)
    if sum(map(len, texts)) + len(separator) * len(texts) > LONGEST_OUTLINE:
        return ""
    return separator.join(texts)


@function(STRING, STRING, returns=list_of(STRING))
def split(separator: str, text: str) -> Value:
    check_size(text.count(separator))
    return strings(text.split(separator) if separator else text)


def _each_character(text: str, change: Callable[[str], str]) -> str:
    """The engines map one code point to one, with no regard to its neighbours."""
    return text.translate({ord(char): change(char) for char in set(text)})


def _single(*candidates: str) -> str:
    return next(candidate for candidate in candidates if len(candidate) == 1)


@function(STRING, returns=STRING)
def lower(text: str) -> str:
    return text.lower() if text.isascii() else _each_character(text, lambda char: char.lower()[0])


@function(STRING, returns=STRING)
def upper(text: str) -> str:
    if text.isascii():
        return text.upper()
    return _each_character(text, lambda char: _single(char.upper(), char.title(), char))


def _separates(char: str) -> bool:
    return not (char.isalnum() or char == "_") if char.isascii() else char in WHITESPACE


@function(STRING, returns=STRING)
def title(text: str) -> str:
    check_size(len(text))
    characters = []
    starts_word = True
    for character in text:
        characters.append(_single(character.title(), character) if starts_word else character)
        starts_word = _separates(character)
    return "".join(characters)


@function(STRING, returns=STRING)
def strrev(text: str) -> str:
    return "".join(graphemes(text)[::-1])


@function(STRING, NUMBER, NUMBER, returns=STRING)
def substr(text: str, offset: Number, length: Number) -> str:
    start = integer(offset)
    count = integer(length)
    if count == 0 and start >= 0:
        return ""
    part = graphemes(text)[start:]
    if count > 0:
        part = part[:count]
    return part if isinstance(part, str) else "".join(part)


@function(STRING, STRING, returns=STRING)
def trim(text: str, characters: str) -> str:
    return text.strip("".join(set(characters)))


@function(STRING, STRING, returns=STRING)
def trimprefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


@function(STRING, STRING, returns=STRING)
def trimsuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)


@function(STRING, returns=STRING)
def trimspace(text: str) -> str:
    return text.strip(WHITESPACE)
