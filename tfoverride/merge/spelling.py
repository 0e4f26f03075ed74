"""Telling a slip of the keyboard from a name that is merely similar."""

import re
from collections.abc import Iterable

_SHORTEST = 5
_LONG_WORD = 9


def misspelling_of(name: str, known: Iterable[str]) -> str | None:
    return next((other for other in known if other != name and _is_slip(name, other)), None)


def _is_slip(name: str, other: str) -> bool:
    if _letters(name) == _letters(other):
        return True
    words, other_words = name.split("_"), other.split("_")
    if len(words) != len(other_words) or len(other) < _SHORTEST:
        return False
    differing = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    return len(differing) == 1 and _is_word_slip(*differing[0])


def _letters(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def _is_word_slip(word: str, other: str) -> bool:
    # Providers are full of honest pairs: `id` and `ids`, `ipv4` and `ipv6`, `enable` and `enabled`.
    short, long = sorted((word, other), key=len)
    if long.removeprefix(short) in ("s", "es", "d", "ed", "r") or re.search(r"\d", word + other):
        return False
    distance = _distance(word, other)
    if len(long) <= 4:
        # Short words that differ by a letter are often both real: `ip` and `id`, `port` and `sort`.
        return (
            distance == 1
            and len(long) > 2
            and (
                sorted(word) == sorted(other)
                or (len(long) == 4 and len(word) == 3 and word[0] == other[0])
            )
        )
    return distance == 1 or (
        distance == 2
        and len(short) >= _LONG_WORD
        and word[:3] == other[:3]
        and word[-2:] == other[-2:]
    )


def _distance(first: str, second: str) -> int:
    """Edits between two words, where swapping two neighbours is one edit. Stops counting at 3."""
    if abs(len(first) - len(second)) > 2 or len(first) > 60:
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
