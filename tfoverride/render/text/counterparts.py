"""Which old nested block each new one should be compared with."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from tfoverride.alignment import Pair, same_occurrences

# A line that is in more blocks than this says little about which of them belong together.
_MOST_BLOCKS_FOR_A_CLUE = 8
_MOST_CANDIDATES = 4
# Blocks with this many lines in common are compared, however much else differs.
_ENOUGH_SHARED_LINES = 4


def counterparts(
    old: Sequence[tuple[Hashable, ...]], new: Sequence[tuple[Hashable, ...]]
) -> dict[int, int]:
    """For each new block that has one, the position of the closest old block.

    A block is given as the lines that tell it from others. No old block is used twice.
    """
    found = {new_at: old_at for old_at, new_at in same_occurrences(old, new)}
    taken = set(found.values())
    old_left = {at: set(lines) for at, lines in enumerate(old) if at not in taken}
    new_left = {at: set(lines) for at, lines in enumerate(new) if at not in found}
    ranked = []
    for old_at, new_at in _candidates(old_left, new_left):
        shared = len(old_left[old_at] & new_left[new_at])
        likeness = 2 * shared / max(1, len(old_left[old_at]) + len(new_left[new_at]))
        # Lines were only added, or only removed.
        is_contained = shared == min(len(old_left[old_at]), len(new_left[new_at])) > 1
        if likeness > 0.5 or is_contained or shared >= _ENOUGH_SHARED_LINES:
            ranked.append((-likeness, abs(old_at - new_at), old_at, new_at))
    for _, _, old_at, new_at in sorted(ranked):
        if new_at not in found and old_at not in taken:
            found[new_at] = old_at
            taken.add(old_at)
    return found


def _candidates(old: dict[int, set[Hashable]], new: dict[int, set[Hashable]]) -> Iterator[Pair]:
    """A few pairs for each new block, since trying every pair would be quadratic."""
    yield from zip(old, new, strict=False)
    holders: dict[Hashable, list[int]] = {}
    for old_at, lines in old.items():
        for line in lines:
            holders.setdefault(line, []).append(old_at)
    for new_at, lines in new.items():
        votes: Counter[int] = Counter()
        for line in lines:
            if len(holders.get(line, ())) <= _MOST_BLOCKS_FOR_A_CLUE:
                votes.update(holders.get(line, ()))
        # A set's order changes from run to run, so the position settles a tie.
        best = sorted(votes, key=lambda old_at: (-votes[old_at], old_at))
        for old_at in best[:_MOST_CANDIDATES]:
            yield old_at, new_at
