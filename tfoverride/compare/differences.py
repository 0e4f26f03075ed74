"""The differences inside one replaced value: its keys, its elements and their order.

Both sides are plain data that is already masked. deepdiff finds the differences. Its own ways
with lists and with long strings are quadratic, so it is given each list as a map from element to
position, and strings are only told apart.
"""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from tfoverride.alignment import counterparts
from tfoverride.syntax.paths import Path

# deepdiff's cost grows with the cube of the depth, so what lies deeper gets a call of its own.
_MOST_LEVELS = 8


class _Absent(Enum):
    """The side of a difference on which there is no such key or element."""

    ABSENT = "absent"


# Stands for the side on which a key or an element does not exist.
ABSENT = _Absent.ABSENT


class Difference(NamedTuple):
    """What the two sides have at one path into a value."""

    path: Path
    old: Any
    new: Any

    @property
    def name(self) -> str:
        """The path as in an expression, such as `rule[0].port`."""
        steps = [f".{step}" if isinstance(step, str) else f"[{step}]" for step in self.path]
        return "".join(steps).removeprefix(".")

    @property
    def is_reordering(self) -> bool:
        are_lists = isinstance(self.old, list) and isinstance(self.new, list)
        return are_lists and Counter(map(repr, self.old)) == Counter(map(repr, self.new))


def is_same(old: Any, new: Any) -> bool:
    # Not `==`, for which `True` is 1.
    return repr(old) == repr(new)


def differences(old: Any, new: Any, into_lists: bool = True) -> list[Difference]:
    """In the order of the old side's keys, then the new side's."""
    return list(_compare((), old, new, into_lists))


def removals(old: Any, new: Any, into_lists: bool) -> list[Difference]:
    """The keys, and with `into_lists` the elements, that the new side no longer has."""
    if not _may_remove(old, new, into_lists):
        return []
    return [found for found in differences(old, new, into_lists) if found.new is ABSENT]


def _may_remove(old: Any, new: Any, into_lists: bool) -> bool:
    """Says no only when sure. It spares a clean `check` the import of deepdiff."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(key not in new or _may_remove(old[key], new[key], into_lists) for key in old)
    return into_lists and isinstance(old, list) and isinstance(new, list) and not is_same(old, new)


def _compare(path: Path, old: Any, new: Any, into_lists: bool) -> Iterator[Difference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for found in _in_written_order(_deepdiff(old, new), old, new):
            yield from _compare((*path, *found.path), found.old, found.new, into_lists)
    elif into_lists and isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(path, old, new)
    elif not is_same(old, new):
        yield Difference(path, old, new)


def _compare_lists(path: Path, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    found = _deepdiff(_positions(old), _positions(new))
    gone = sorted(each.old for each in found if each.new is ABSENT)
    added = sorted(each.new for each in found if each.old is ABSENT)
    if not gone and not added:
        if found:
            yield Difference(path, old, new)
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
        yield Difference((*path, position), old[position], ABSENT)
    for position in added:
        before = old[origins[position]] if position in origins else ABSENT
        yield from _compare((*path, position), before, new[position], into_lists=True)


def _leaves(item: Any, key: str = "") -> tuple[str, ...]:
    """The scalars in a value, each with its key."""
    if isinstance(item, dict):
        return tuple(leaf for name, part in item.items() for leaf in _leaves(part, name))
    if isinstance(item, list):
        return tuple(leaf for part in item for leaf in _leaves(part, key))
    return (f"{key} {item!r}",)


def _positions(items: list[Any]) -> dict[str, int]:
    """The position of each element, by its text. Equal elements are told apart by a number."""
    seen: Counter[str] = Counter()
    positions = {}
    for position, item in enumerate(items):
        text = repr(item)
        seen[text] += 1
        positions[f"{seen[text]} {text}"] = position
    return positions


class _WholeUnlessMaps:
    """A deepdiff operator that keeps it from looking inside anything but two maps."""

    def match(self, level: Any) -> bool:
        are_maps = isinstance(level.t1, dict) and isinstance(level.t2, dict)
        return not are_maps or len(level.path(output_format="list")) >= _MOST_LEVELS

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        if not is_same(level.t1, level.t2):
            diff_instance.custom_report_result("values_changed", level)
        return True


def _deepdiff(old: dict[Any, Any], new: dict[Any, Any]) -> list[Difference]:
    """The keys that differ, also in maps within maps."""
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    operators: list[Any] = [_WholeUnlessMaps()]
    tree = DeepDiff(
        old,
        new,
        view="tree",
        custom_operators=operators,
        # By default it hides the keys of a mostly replaced map, and keys that start with `__`.
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
    )
    found = []
    for levels in tree.values():
        for level in levels:
            before = ABSENT if level.t1 is notpresent else level.t1
            after = ABSENT if level.t2 is notpresent else level.t2
            found.append(Difference(tuple(level.path(output_format="list")), before, after))
    return found


def _in_written_order(found: list[Difference], old: Any, new: Any) -> list[Difference]:
    """deepdiff groups differences by kind, and a reader looks for them by key."""
    ranks: dict[Path, dict[str | int, int]] = {}

    def position(difference: Difference) -> list[int]:
        before = old
        after = new
        steps = []
        for depth, key in enumerate(difference.path):
            parent = difference.path[:depth]
            if parent not in ranks:
                ranks[parent] = {name: rank for rank, name in enumerate(before | after)}
            steps.append(ranks[parent][key])
            before = before.get(key)
            after = after.get(key)
        return steps

    return sorted(found, key=position)
