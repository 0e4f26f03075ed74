"""Which items of two sequences correspond, in about linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeAlias

# A position in the old sequence, and one in the new.
Pair: TypeAlias = tuple[int, int]

# difflib is quadratic or worse, so it only gets stretches up to this long.
_MOST_FOR_DIFFLIB = 100
# Each round of cutting at anchors reads all the items again.
_MOST_ROUNDS = 4


def equal_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of items that stay, in rising order on both sides."""
    return list(_match(old, new, range(len(old)), range(len(new)), _MOST_ROUNDS))


def _match(
    old: Sequence[Hashable], new: Sequence[Hashable], left: range, right: range, rounds: int
) -> Iterator[Pair]:
    """Match `old` within `left` against `new` within `right`."""
    shortest = min(len(left), len(right))
    head = 0
    while head < shortest and old[left[head]] == new[right[head]]:
        head += 1
    tail = 0
    while head + tail < shortest and old[left[-1 - tail]] == new[right[-1 - tail]]:
        tail += 1
    yield from zip(left[:head], right[:head], strict=True)
    if head + tail < shortest:
        inner_left = left[head : len(left) - tail]
        inner_right = right[head : len(right) - tail]
        yield from _match_middle(old, new, inner_left, inner_right, rounds)
    yield from zip(left[len(left) - tail :], right[len(right) - tail :], strict=True)


def _match_middle(
    old: Sequence[Hashable], new: Sequence[Hashable], left: range, right: range, rounds: int
) -> Iterator[Pair]:
    old_part = old[left.start : left.stop]
    new_part = new[right.start : right.stop]
    if max(len(left), len(right)) <= _MOST_FOR_DIFFLIB:
        for run in SequenceMatcher(None, old_part, new_part, autojunk=False).get_matching_blocks():
            for offset in range(run.size):
                yield left[run.a + offset], right[run.b + offset]
        return
    anchors = _anchors(old_part, new_part) if rounds else []
    if not anchors:
        return
    old_start = 0
    new_start = 0
    for old_at, new_at in anchors:
        yield from _match(old, new, left[old_start:old_at], right[new_start:new_at], rounds - 1)
        yield left[old_at], right[new_at]
        old_start = old_at + 1
        new_start = new_at + 1
    yield from _match(old, new, left[old_start:], right[new_start:], rounds - 1)


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Places to cut at, as in a patience diff: the items that each side has exactly once.

    If there are none, the first of each item goes with the first, the second with the second.
    """
    pairs = same_occurrences(old, new)
    old_counts = Counter(old)
    new_counts = Counter(new)
    unique = [(i, j) for i, j in pairs if old_counts[old[i]] == new_counts[new[j]] == 1]
    return _longest_rising(unique or pairs)


def same_occurrences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Each new item with the first equal old one that is still free, in the new order."""
    free: dict[Hashable, list[int]] = {}
    for position in reversed(range(len(old))):
        free.setdefault(old[position], []).append(position)
    return [(free[item].pop(), position) for position, item in enumerate(new) if free.get(item)]


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    """The longest chain whose old positions rise. `pairs` is in the new order."""
    # `ends[n]` is the pair with the lowest old position that ends a chain of n + 1 pairs.
    ends: list[Pair] = []
    previous: dict[Pair, Pair] = {}
    for pair in pairs:
        length = bisect_left(ends, pair)
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and chain[-1] in previous:
        chain.append(previous[chain[-1]])
    return chain[::-1]
