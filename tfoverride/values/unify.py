"""Which types convert to which, and the one type that several can share."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from tfoverride.values.types import (
    ANY,
    COLLECTIONS,
    INDEXED,
    MAPPINGS,
    PRIMITIVES,
    SEQUENCES,
    STRING,
    STRUCTURES,
    Type,
    TypeKind,
    list_of,
    map_of,
)

_SOURCES = {TypeKind.LIST: SEQUENCES, TypeKind.SET: SEQUENCES, TypeKind.MAP: MAPPINGS}
_PREFERENCE = list(TypeKind)


def convertible(source: Type, target: Type) -> bool:
    """Whether some value of the one type converts to the other."""
    if source is ANY or target is ANY or source == target:
        return True
    if target.kind in PRIMITIVES:
        return source.kind in PRIMITIVES and STRING in (source, target)
    if target.kind in COLLECTIONS:
        if source.kind not in _SOURCES[target.kind]:
            return False
        element = element_target(source, target)
        return element is not None and all(convertible(p, element) for p in set(source.parts))
    if target.kind is TypeKind.TUPLE:
        alike = source.kind is TypeKind.TUPLE and len(source.parts) == len(target.parts)
        return alike and all(map(convertible, source.parts, target.parts))
    if source.kind is TypeKind.MAP:
        required = (part for name, part in target.attributes.items() if name not in target.optional)
        return all(convertible(source.element, part) for part in required)
    if source.kind is not TypeKind.OBJECT:
        return False
    given = source.attributes
    return all(
        convertible(given[name], part) if name in given else name in target.optional
        for name, part in target.attributes.items()
    )


def element_target(source: Type, target: Type) -> Type | None:
    """The element type to aim for when `source` becomes the collection `target`."""
    if target.element is not ANY or not source.parts:
        return target.element
    shared = unify(source.parts)
    if shared is ANY and source.kind is TypeKind.TUPLE and any(p is not ANY for p in source.parts):
        return None
    return shared


def unify(types: Iterable[Type]) -> Type | None:
    """The type that all of these convert to, if there is one."""
    distinct = tuple(dict.fromkeys(types))
    if len(distinct) <= 1:
        return distinct[0] if distinct else None
    return _unify(distinct)


@lru_cache(maxsize=256)
def _unify(distinct: tuple[Type, ...]) -> Type | None:
    kinds = {each.kind for each in distinct} - {TypeKind.DYNAMIC}
    if len(kinds) == 1 and kinds.isdisjoint(PRIMITIVES):
        return ANY if ANY in distinct else _unify_alike(distinct)
    if kinds in (INDEXED, MAPPINGS):
        loose = [each for each in distinct if each.kind in STRUCTURES]
        gathered = _as_collection(loose)
        if gathered is not None:
            shared = unify([gathered, *(each for each in distinct if each.kind != loose[0].kind)])
            if shared is not None and shared is not ANY:
                return shared
    elif kinds >= STRUCTURES:
        return None
    for candidate in sorted(distinct, key=_preference):
        if _suits(candidate, distinct):
            return candidate
    return None


def _preference(of: Type) -> tuple[int, ...]:
    element = _preference(of.element) if of.kind in COLLECTIONS else ()
    return _PREFERENCE.index(of.kind), *element


def _suits(target: Type, sources: Sequence[Type]) -> bool:
    return all(convertible(source, target) for source in sources)


def _unify_alike(types: Sequence[Type]) -> Type | None:
    """Types of one kind, part by part. Those of different shapes can only share a collection."""
    first = types[0]
    if any(each.names != first.names or len(each.parts) != len(first.parts) for each in types):
        return _as_collection(types)
    parts = []
    for column in zip(*(each.parts for each in types), strict=True):
        part = unify(column)
        if part is None:
            return None
        parts.append(part)
    shared = Type(first.kind, tuple(parts), first.names)
    if _suits(shared, types):
        return shared
    return None if first.kind in COLLECTIONS else _as_collection(types)


def _as_collection(types: Sequence[Type]) -> Type | None:
    """Tuples as one list type, or objects as one map type."""
    element = unify(part for each in types for part in each.parts)
    if element is None:
        return None
    shared = list_of(element) if types[0].kind is TypeKind.TUPLE else map_of(element)
    return shared if _suits(shared, types) else None
