"""The differences inside one replaced value: its keys, its elements and their order.

Both sides are plain data that is already masked. deepdiff finds what comes, goes and moves. Its
own ways with lists, long strings and deep values are quadratic or worse, so it is given one level
at a time: a map as the text of each member, and a list as the position of each element.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Set
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from tfoverride.alignment import counterparts
from tfoverride.syntax.paths import Path, path_text

_Members: TypeAlias = frozenset[tuple[str, Hashable]]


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
        return path_text(self.path)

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
        for key in _changed_keys(_texts(old), _texts(new)):
            before, after = old.get(key, ABSENT), new.get(key, ABSENT)
            yield from _compare((*path, key), before, after, into_lists)
    elif into_lists and isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(path, old, new)
    elif not is_same(old, new):
        yield Difference(path, old, new)


def _compare_lists(path: Path, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    had, has = _positions(old), _positions(new)
    found = _changed_keys(had, has)
    gone = [had[element] for element in found if element not in has]
    added = [has[element] for element in found if element not in had]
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


def _texts(members: dict[str, Any]) -> dict[str, str]:
    return {key: repr(member) for key, member in members.items()}


def _changed_keys(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> list[str]:
    """The keys that come, go or get another value, the old side's first."""
    if not (old and new):
        return [*old, *new]
    # Without what stays, the instances of a block mostly ask the same question.
    gone = frozenset(old.items() - new.items())
    come = frozenset(new.items() - old.items())
    changed = dict(gone).keys() if old.keys() == new.keys() else _deepdiff(gone, come)
    return [key for key in {**old, **new} if key in changed]


@lru_cache(maxsize=64)
def _deepdiff(old: _Members, new: _Members) -> Set[str]:
    # The import is slow, so it waits for a key or an element that comes or goes.
    from deepdiff import DeepDiff

    # By default it hides the keys of a mostly replaced map, and keys that start with `__`.
    found = DeepDiff(
        dict(old),
        dict(new),
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
    )
    return {level.path(output_format="list")[0] for levels in found.values() for level in levels}
