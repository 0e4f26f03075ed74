"""Telling a slip of the keyboard from a name that is merely similar.

Providers are full of honest pairs, such as `id` and `ids`, `ipv4` and `ipv6`, or `min` and `max`,
so this would rather miss a slip than flag one of those.
"""

import re
from collections.abc import Iterable

_ENDINGS = ("s", "es", "d", "ed", "r")
_SHORT_WORD, _LONG_WORD, _TOO_LONG = 5, 9, 60


def misspelling_of(name: str, known: Iterable[str]) -> str | None:
    return next((other for other in known if other != name and _is_typo(name, other)), None)


def _is_typo(name: str, other: str) -> bool:
    if _letters(name) == _letters(other):
        return True
    words, other_words = name.split("_"), other.split("_")
    if len(words) != len(other_words):
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_word_typo(*differing[0])


def _letters(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def _is_word_typo(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if long.removeprefix(short) in _ENDINGS or re.search(r"\d", word + other) or len(long) < 3:
        return False
    distance = _distance(word, other)
    if sorted(word) == sorted(other):
        return distance == 1
    # A first letter is rarely mistyped, and often makes another word: `count` and `mount`.
    if word[:1] != other[:1] or len(long) == 3:
        return False
    if len(long) <= _SHORT_WORD and len(word) == len(other):
        return False
    has_same_ends = word[:3] == other[:3] and word[-2:] == other[-2:]
    return distance == 1 or (distance == 2 and len(short) >= _LONG_WORD and has_same_ends)


def _distance(first: str, second: str) -> int:
    """Edits between two words, where swapping neighbours is one edit. Anything over 2 may be 3."""
    if abs(len(first) - len(second)) > 2 or len(first) > _TOO_LONG:
        return 3
    older: list[int] = []
    old = list(range(len(second) + 1))
    for i, letter in enumerate(first, 1):
        row = [i]
        for j, other in enumerate(second, 1):
            cost = min(old[j] + 1, row[-1] + 1, old[j - 1] + (letter != other))
            if i > 1 and j > 1 and letter == second[j - 2] and first[i - 2] == other:
                cost = min(cost, older[j - 2] + 1)
            row.append(cost)
        older, old = old, row
    return old[-1]
