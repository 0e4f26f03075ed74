"""Finding the known names that are close to an unknown one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property

# Up to this many names, a search compares them all.
_FEW_NAMES = 50
# With more, it compares this many on each side in sorted order, and this many for each edit.
_NEIGHBOURS = 2
_FOR_EACH_EDIT = 3
# Comparing two names takes time in the product of their lengths.
_LONGEST_NAME = 200
FAR = 3


class NameIndex:
    """Known names, for many searches. A search takes the same time however many names there are.

    Among many names, it looks only at those that are one edit away, and at those that share the
    longest beginning or the longest ending.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))

    def nearest(self, name: str, cutoff: float = 0.7) -> str | None:
        found = nearest(name, self.shortlist(name), cutoff=cutoff)
        return found[0] if found else None

    def shortlist(self, name: str) -> list[str]:
        """The names that are worth comparing with `name`, in sorted order."""
        if len(self._names) <= _FEW_NAMES:
            return self._names
        found = set(_neighbours(self._names, name))
        found.update(other[::-1] for other in _neighbours(self._reversed_names, name[::-1]))
        for key in _shortened(name):
            found.update(self._by_shortened.get(key, [])[:_FOR_EACH_EDIT])
        return sorted(found)

    @cached_property
    def _reversed_names(self) -> list[str]:
        return sorted(name[::-1] for name in self._names)

    @cached_property
    def _by_shortened(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self._names:
            for key in _shortened(name):
                index.setdefault(key, []).append(name)
        return index


def _neighbours(names: list[str], name: str) -> list[str]:
    position = bisect_left(names, name)
    return names[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]


def _shortened(name: str) -> Iterator[str]:
    """`name`, and `name` less each letter in turn. Two names one edit apart share one of these."""
    yield name
    if len(name) <= _LONGEST_NAME:
        for position in range(len(name)):
            yield name[:position] + name[position + 1 :]


def nearest(name: str, candidates: Iterable[str], most: int = 1, cutoff: float = 0.7) -> list[str]:
    """The closest candidates, best first. For many searches of one set, use a `NameIndex`."""
    # Imported late, since a run that finds nothing wrong suggests nothing.
    from difflib import get_close_matches

    if len(name) > _LONGEST_NAME:
        return []
    return get_close_matches(name, sorted(set(candidates)), most, cutoff)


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
