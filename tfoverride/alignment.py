"""Which items of two sequences correspond, in about linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

# A position in the old sequence, and one in the new.
Pair: TypeAlias = tuple[int, int]

# difflib is quadratic or worse, so it only gets stretches up to this long.
_MOST_FOR_DIFFLIB = 100
# Each round of cutting at anchors reads all the items again.
_MOST_ROUNDS = 4
# A part that is in more items than this says little about which of them belong together.
_MOST_ITEMS_FOR_A_CLUE = 8
_MOST_CANDIDATES = 4
# Items with this many parts in common are compared, however much else differs.
_ENOUGH_SHARED_PARTS = 4


def equal_items(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of items that stay, in rising order on both sides."""
    return list(_match(old, new, range(len(old)), range(len(new)), _MOST_ROUNDS))


def changed_runs(
    old: Sequence[Hashable], new: Sequence[Hashable], least_apart: int = 1
) -> list[tuple[range, range]]:
    """The stretches that differ. Two with fewer than `least_apart` equal items between are one."""
    runs: list[tuple[range, range]] = []
    old_start = 0
    new_start = 0
    for old_at, new_at in [*equal_items(old, new), (len(old), len(new))]:
        if old_start < old_at or new_start < new_at:
            if runs and old_start - runs[-1][0].stop < least_apart:
                old_start, new_start = (run.start for run in runs.pop())
            runs.append((range(old_start, old_at), range(new_start, new_at)))
        old_start = old_at + 1
        new_start = new_at + 1
    return runs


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
    if set(old_part).isdisjoint(new_part):
        return
    if max(len(left), len(right)) <= _MOST_FOR_DIFFLIB:
        # A clean `check` does not pay for this import.
        from difflib import SequenceMatcher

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
    pairs = _same_occurrences(old, new)
    old_counts = Counter(old)
    new_counts = Counter(new)
    unique = [(i, j) for i, j in pairs if old_counts[old[i]] == new_counts[new[j]] == 1]
    return _longest_rising(unique or pairs)


def _same_occurrences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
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


def counterparts(
    old: Sequence[tuple[Hashable, ...]], new: Sequence[tuple[Hashable, ...]]
) -> dict[int, int]:
    """For each new item that has one, the position of the closest old item.

    An item is given as the parts that tell it from others. No old item is used twice.
    """
    found = {new_at: old_at for old_at, new_at in _same_occurrences(old, new)}
    taken = set(found.values())
    old_left = {at: set(parts) for at, parts in enumerate(old) if at not in taken}
    new_left = {at: set(parts) for at, parts in enumerate(new) if at not in found}
    ranked = []
    for old_at, new_at in _candidates(old_left, new_left):
        shared = len(old_left[old_at] & new_left[new_at])
        likeness = 2 * shared / max(1, len(old_left[old_at]) + len(new_left[new_at]))
        # Parts were only added, or only removed.
        is_contained = shared == min(len(old_left[old_at]), len(new_left[new_at])) > 1
        if likeness > 0.5 or is_contained or shared >= _ENOUGH_SHARED_PARTS:
            ranked.append((-likeness, abs(old_at - new_at), old_at, new_at))
    for _, _, old_at, new_at in sorted(ranked):
        if new_at not in found and old_at not in taken:
            found[new_at] = old_at
            taken.add(old_at)
    return found


def _candidates(old: dict[int, set[Hashable]], new: dict[int, set[Hashable]]) -> Iterator[Pair]:
    """A few pairs for each new item, since trying every pair would be quadratic."""
    yield from zip(old, new, strict=False)
    holders: dict[Hashable, list[int]] = {}
    for old_at, parts in old.items():
        for part in parts:
            holders.setdefault(part, []).append(old_at)
    for new_at, parts in new.items():
        votes: Counter[int] = Counter()
        for part in parts:
            if len(holders.get(part, ())) <= _MOST_ITEMS_FOR_A_CLUE:
                votes.update(holders.get(part, ()))
        # A set's order changes from run to run, so the position settles a tie.
        best = sorted(votes, key=lambda old_at: (-votes[old_at], old_at))
        for old_at in best[:_MOST_CANDIDATES]:
            yield old_at, new_at
