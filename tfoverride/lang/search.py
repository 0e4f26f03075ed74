"""Finding a value in a list, a set or a tuple, through an index that is built once."""

from collections.abc import Hashable, Sequence

from tfoverride.lang.reuse import once_for
from tfoverride.lang.scope import Scope
from tfoverride.records import Record
from tfoverride.values.ranges import equal
from tfoverride.values.value import Value, content_key


class _SearchIndex(Record):
    """The positions of a sequence's elements: the wholly known ones by content, and the rest."""

    known: dict[Hashable, list[int]]
    unknown: list[int]


def _search_key(value: Value) -> Hashable:
    """A key that wholly known values share exactly when they are `==`, as nulls of any type are."""
    return None if value.is_null else (value.type, content_key(value))


def _index(items: Value) -> _SearchIndex:
    index = _SearchIndex({}, [])
    for position, item in enumerate(items.data):
        if item.is_wholly_known:
            index.known.setdefault(_search_key(item), []).append(position)
        else:
            index.unknown.append(position)
    return index


def positions_of(scope: Scope, items: Value, wanted: Value) -> Sequence[int]:
    """Where an element is sure to equal `wanted`, in order."""
    if not wanted.is_wholly_known:
        return ()
    scope.environment.budget.spend(wanted.size)
    return once_for(scope.environment, _index, items).known.get(_search_key(wanted), ())


def first_doubtful(scope: Scope, items: Value, wanted: Value) -> int | None:
    """The first position at which an unknown decides whether the element equals `wanted`."""
    candidates: Sequence[int] = range(len(items.data))
    if wanted.is_wholly_known:
        candidates = once_for(scope.environment, _index, items).unknown
    for position in candidates:
        item = items.data[position]
        scope.environment.budget.spend(min(item.size, wanted.size))
        if equal(item, wanted) is None:
            return position
    return None
