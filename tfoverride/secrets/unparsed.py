"""Masking text that has no tree, which is mostly a block with a syntax error."""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from itertools import pairwise

from tfoverride.secrets.names import Range, is_secret_name, secrets_in_text
from tfoverride.source import Source
from tfoverride.syntax.body import Item

FLAGS = frozenset(("sensitive", "ephemeral"))

_STRUCTURE = r'[\w-]++(?:\s++"?[\w${}.-]+"?)*\s*+\{\s*+\}?|[{}\[\](),\s]*+|[<=>|]{7}.*|`.*'
_NAME = r'\s*+"?[\w.-]++"?\s*+[=:][ \t]*+'
_STRING = r"""["“”'‘’]((?>(?:[^"“”\\\r\n]++|\\.)*))["“”]?(\s*+:(?!:))?"""


class Hide(IntEnum):
    """How much is hidden. Each level includes the ones before it."""

    EVIDENT = 0
    STRINGS = 1
    VALUES = 2
    KEYS = 3


def gaps(source: Source, items: list[Item]) -> list[Range]:
    """The stretches before, between and after the items that could be read."""
    size = len(source.text)
    edges = [(0, 0), *sorted((item.start, item.end) for item in items), (size, size)]
    return [(start, end) for (_, start), (end, _) in pairwise(edges)]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text))


def called_for(words: set[str], secret_blocks: Collection[str]) -> Hide:
    """What the words of a stretch call for, given the names of the module's secret blocks."""
    if words & FLAGS or not words.isdisjoint(secret_blocks):
        return Hide.KEYS
    if any(map(is_secret_name, words)):
        return Hide.VALUES
    # The called module may hold any input to be sensitive.
    return Hide.STRINGS if "module" in words else Hide.EVIDENT


def in_unparsed(source: Source, start: int, end: int, hide: Hide) -> Iterator[Range]:
    marker, shallowest = None, None
    yield from ((start + a, start + b) for a, b in secrets_in_text(source.text[start:end]))
    for line in re.compile(r"[^\r\n]+").finditer(source.text, start, end):
        offset, content = line.start(), line[0]
        bare = content.strip(" \t\ufeff")
        if "\0" in content or (marker and bare != marker):
            yield line.span()
            continue
        heredoc = re.search(r"<<-?(\w++)$", bare) if hide else None
        marker = heredoc and heredoc[1]
        if not hide or (len(bare) < 300 and re.fullmatch(_STRUCTURE, bare)):
            continue
        indent = len(content) - len(content.lstrip())
        if hide is Hide.STRINGS:
            for string in re.finditer(_STRING, content):
                is_key = string[2] and (source.is_json or string.start() == indent)
                if string[1] and not is_key:
                    yield offset + string.start(1), offset + string.end(1)
            continue
        shallowest = indent if shallowest is None else min(shallowest, indent)
        is_secret_key = hide is Hide.KEYS and indent > shallowest
        name = None if is_secret_key else re.match(_NAME, content)
        yield offset + (name.end() if name else indent), line.end()
