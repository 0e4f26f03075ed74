"""Groups of the things that one line or one diff can stand for."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_T = TypeVar("_T")
# Fewer than this many are quicker to read one by one.
MANY = 4


def unique(items: Iterable[_T]) -> list[_T]:
    return list(dict.fromkeys(items))


def grouped(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    """In the order in which each key first appears."""
    groups: dict[Hashable, list[_T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def grouped_if_many(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    """Each item by itself, except where many share a key that is not None."""
    keys = [(item, key(item)) for item in items]
    sizes = Counter(each for _, each in keys if each is not None)
    groups: dict[Hashable, list[_T]] = {}
    for item, each in keys:
        groups.setdefault(each if sizes[each] >= MANY else object(), []).append(item)
    return list(groups.values())
