"""Telling a typo from a name that is merely similar.

Providers are full of honest pairs, such as `id` and `ids`, `ipv4` and `ipv6`, or `min` and `max`,
so this would rather miss a typo than flag one of those.
"""

import re
from collections.abc import Collection, Container, Iterable

from tfoverride.suggestions import NameIndex, bare_letters, edit_distance

_ENDINGS = ("s", "es", "d", "ed", "r")
_SHORT_WORD = 5
_LONG_WORD = 9


class TypoFinder:
    """The names of one block, indexed to find the one that a new name misspells."""

    def __init__(self, known: Collection[str]) -> None:
        self._index = NameIndex(known)
        self._by_letters = {bare_letters(name): name for name in known}

    def meant_by(self, name: str, excluded: Container[str] = ()) -> str | None:
        candidates = self._index.shortlist(name)
        if respelt := self._by_letters.get(bare_letters(name)):
            candidates = [respelt, *candidates]
        return misspelling_of(name, (other for other in candidates if other not in excluded))


def misspelling_of(name: str, known: Iterable[str]) -> str | None:
    for other in known:
        if other != name and _is_typo(name, other):
            return other
    return None


def _is_typo(name: str, other: str) -> bool:
    if bare_letters(name) == bare_letters(other):
        return True
    words = name.split("_")
    other_words = other.split("_")
    if len(words) != len(other_words):
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_word_typo(*differing[0])


def _is_word_typo(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    is_inflection = long.removeprefix(short) in _ENDINGS
    if is_inflection or re.search(r"\d", word + other) or len(long) < 3:
        return False
    if sorted(word) == sorted(other):
        return edit_distance(word, other) == 1
    # A first letter is rarely mistyped, and often makes another word: `count` and `mount`.
    if word[:1] != other[:1] or len(long) == 3:
        return False
    # So does any one letter of a short word: `port` and `part`.
    if len(long) <= _SHORT_WORD and len(word) == len(other):
        return False
    distance = edit_distance(word, other)
    has_same_ends = word[:3] == other[:3] and word[-2:] == other[-2:]
    return distance == 1 or (distance == 2 and len(short) >= _LONG_WORD and has_same_ends)
