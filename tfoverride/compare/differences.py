"""The differences inside one replaced value: its keys, its elements and their order.

Both sides are plain data that is already masked. The members of two maps pair by their keys. In
two lists, deepdiff tells the elements that come and go from those that only move.
"""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import Any, TypeAlias

from tfoverride.alignment import counterparts
from tfoverride.records import Record
from tfoverride.syntax.parts import Path, path_text

# The text of each element of a list, with its position.
_Elements: TypeAlias = frozenset[tuple[str, int]]


class _Absent(Enum):
    """The side of a difference on which there is no such key or element."""

    ABSENT = "absent"


ABSENT = _Absent.ABSENT


class PartDifference(Record):
    """What the two sides have at one path into a value."""

    path: Path
    old: Any
    new: Any

    @property
    def name(self) -> str:
        return path_text(self.path)

    @property
    def is_reordering(self) -> bool:
        are_lists = isinstance(self.old, list) and isinstance(self.new, list)
        return are_lists and Counter(map(repr, self.old)) == Counter(map(repr, self.new))


def is_same(old: Any, new: Any) -> bool:
    # Not `==`, for which `True` is 1.
    return repr(old) == repr(new)


def differences(old: Any, new: Any) -> list[PartDifference]:
    """In the order of the old side's keys, then the new side's."""
    return list(_compare((), old, new))


def removals(old: Any, new: Any) -> list[PartDifference]:
    """The keys and the elements that the new side no longer has."""
    return [found for found in _compare((), old, new) if found.new is ABSENT]


def _compare(path: Path, old: Any, new: Any) -> Iterator[PartDifference]:
    if is_same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            before, after = old.get(key, ABSENT), new.get(key, ABSENT)
            yield from _compare((*path, key), before, after)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(path, old, new)
    else:
        yield PartDifference(path, old, new)


def _compare_lists(path: Path, old: list[Any], new: list[Any]) -> Iterator[PartDifference]:
    had, has = _elements(old), _elements(new)
    # Without what stays in its place, the instances of a block mostly ask the same question.
    gone, added = _gone_and_added(had - has, has - had)
    if not gone and not added:
        yield PartDifference(path, old, new)
        return
    # Each new element, by the old one of which it is most likely an edit.
    edited = counterparts([_leaves(old[at]) for at in gone], [_leaves(new[at]) for at in added])
    origins = {added[new_at]: gone[old_at] for new_at, old_at in edited.items()}
    gone = sorted(set(gone) - set(origins.values()))
    unmatched = [position for position in added if position not in origins]
    changed = [old[at] for at in gone] + [new[at] for at in unmatched]
    # As many left as arrived, so these too are most likely the same elements.
    if len(gone) == len(unmatched) and all(isinstance(item, dict | list) for item in changed):
        origins.update(zip(unmatched, gone, strict=True))
        gone = []
    for position in gone:
        yield PartDifference((*path, position), old[position], ABSENT)
    for position in added:
        before = old[origins[position]] if position in origins else ABSENT
        yield from _compare((*path, position), before, new[position])


def _leaves(item: Any, key: str = "") -> tuple[str, ...]:
    """The scalars in a value, each with its key."""
    if isinstance(item, dict):
        return tuple(leaf for name, part in item.items() for leaf in _leaves(part, name))
    if isinstance(item, list):
        return tuple(leaf for part in item for leaf in _leaves(part, key))
    return (f"{key} {item!r}",)


def _elements(items: list[Any]) -> _Elements:
    """Equal elements are told apart by a number."""
    seen: Counter[str] = Counter()
    elements = []
    for position, text in enumerate(map(repr, items)):
        seen[text] += 1
        elements.append((f"{seen[text]} {text}", position))
    return frozenset(elements)


@lru_cache(maxsize=64)
def _gone_and_added(old: _Elements, new: _Elements) -> tuple[list[int], list[int]]:
    """Of the elements that are not in their place, the positions of those that have not moved."""
    if not (old and new) or len(old) == len(new) == 1:
        return sorted(at for _, at in old), sorted(at for _, at in new)
    # The import is slow, so it waits until an element may have moved.
    from deepdiff import DeepDiff

    # Its own way with lists is quadratic, and by default it hides the keys of a map that is
    # mostly replaced.
    found = DeepDiff(dict(old), dict(new), view="tree", threshold_to_diff_deeper=0)
    gone = sorted(level.t1 for level in found.get("dictionary_item_removed", ()))
    added = sorted(level.t2 for level in found.get("dictionary_item_added", ()))
    return gone, added
