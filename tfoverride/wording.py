"""The prose of messages: counts, lists, and the known names that are close to an unknown one."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

# Comparing two names takes time in the product of their lengths.
_LONGEST_NAME = 200
_FEW_NAMES = 50
_MOST_NAMES = 128
_PAIR_BITS = 1021
FAR = 3
_ENDINGS = ("s", "es", "d", "ed", "r")
_SHORT_WORD = 5
_LONG_WORD = 9


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listing(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    # "and 1 more" would take as much room as the name that it hides.
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return ", ".join(names)


def did_you_mean(name: str, candidates: Iterable[str], otherwise: str) -> str:
    """A help line."""
    found = nearest(name, shortlist(name, sorted(candidates)))
    return f"did you mean `{found[0]}`?" if found else otherwise


def shortlist(name: str, names: Sequence[str]) -> Sequence[str]:
    """Those of these sorted names that lie around `name`. It bounds the cost of a search."""
    start = max(0, min(bisect_left(names, name) - _MOST_NAMES // 2, len(names) - _MOST_NAMES))
    return names[start : start + _MOST_NAMES]


def nearest(name: str, candidates: Iterable[str], most: int = 1, cutoff: float = 0.7) -> list[str]:
    """The closest candidates, best first."""
    # Imported late, since a run that finds nothing wrong suggests nothing.
    from difflib import get_close_matches

    if len(name) > _LONGEST_NAME:
        return []
    names = list(dict.fromkeys(candidates))
    if len(names) > _FEW_NAMES:
        # To count the pairs of letters that differ is far quicker than a real comparison.
        pairs = _letter_pairs(name)
        names.sort(key=lambda other: (pairs ^ _letter_pairs(other)).bit_count())
        del names[most + 2 :]
    return get_close_matches(name, names, most, cutoff)


@lru_cache(maxsize=1024)
def _letter_pairs(name: str) -> int:
    """The pairs of neighbouring letters, as a set of bits."""
    pairs = pairwise(map(ord, f" {name} "))
    return sum({1 << ((37 * first + second) % _PAIR_BITS) for first, second in pairs})


@lru_cache(maxsize=1024)
def bare_letters(name: str) -> str:
    """What `for_each`, `foreach` and `forEach` have in common."""
    return name.lower().replace("_", "").replace("-", "")


def is_misspelt(name: str, known: Iterable[str]) -> bool:
    """Whether `name` is one of `known` but for a letter or two, and so not a name of its own."""
    letters = bare_letters(name)
    # Two edits turn almost any short word into another.
    most_edits = 1 if len(letters) <= 5 else 2
    return any(edit_distance(letters, bare_letters(other)) <= most_edits for other in known)


def edit_distance(first: str, second: str) -> int:
    """Edits between two words, where swapping neighbours is one edit. At most `FAR`."""
    if abs(len(first) - len(second)) >= FAR or len(first) > _LONGEST_NAME:
        return FAR
    # A row has the distances from one beginning of `first` to each beginning of `second`.
    row_before_last: list[int] = []
    last_row = list(range(len(second) + 1))
    for i, letter in enumerate(first, 1):
        row = [i]
        for j, other in enumerate(second, 1):
            substitution = 0 if letter == other else 1
            cost = min(last_row[j] + 1, row[-1] + 1, last_row[j - 1] + substitution)
            is_swap = i > 1 and j > 1 and letter == second[j - 2] and first[i - 2] == other
            if is_swap:
                cost = min(cost, row_before_last[j - 2] + 1)
            row.append(cost)
        if min(row) >= FAR:
            return FAR
        row_before_last = last_row
        last_row = row
    return min(last_row[-1], FAR)


def misspelling_of(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one is surely a typo of.

    Providers are full of honest pairs, such as `id` and `ids`, `ipv4` and `ipv6`, or `min` and
    `max`, so this would rather miss a typo than flag one of those.
    """
    for other in known:
        if other != name and _is_typo(name, other):
            return other
    return None


def _is_typo(name: str, other: str) -> bool:
    if bare_letters(name) == bare_letters(other):
        return True
    if abs(len(name) - len(other)) >= FAR:
        return False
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
