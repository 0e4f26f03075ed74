"""Types and type constraints, which convert to which, and the one that several can share.

A constraint may hold `ANY` and optional attributes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any

from tfoverride.values.budget import check_depth, check_size
from tfoverride.values.text import hcl_key


class TypeKind(StrEnum):
    """What sort of type one is, by its name in the engines' JSON. `DYNAMIC` is `any`.

    Of several types that all others convert to, `unify` prefers that of the earliest kind here.
    """

    STRING = "string"
    NUMBER = "number"
    BOOL = "bool"
    LIST = "list"
    SET = "set"
    MAP = "map"
    TUPLE = "tuple"
    OBJECT = "object"
    DYNAMIC = "dynamic"


PRIMITIVES = frozenset({TypeKind.STRING, TypeKind.NUMBER, TypeKind.BOOL})
COLLECTIONS = frozenset({TypeKind.LIST, TypeKind.SET, TypeKind.MAP})
SEQUENCES = frozenset({TypeKind.LIST, TypeKind.SET, TypeKind.TUPLE})
MAPPINGS = frozenset({TypeKind.MAP, TypeKind.OBJECT})
# The sequences that have positions, and the kinds whose parts may each have a type of their own.
INDEXED = frozenset({TypeKind.LIST, TypeKind.TUPLE})
STRUCTURES = frozenset({TypeKind.TUPLE, TypeKind.OBJECT})


class Type:
    """The type of a value, or a type constraint.

    It never changes once built. Use the constants and the `*_of` functions to get one.
    `parts` holds a collection's element type, a tuple's types or the types of `names`.
    """

    __slots__ = (
        "_attributes",
        "_hash",
        "depth",
        "has_any",
        "has_optional",
        "kind",
        "names",
        "optional",
        "parts",
        "size",
    )

    def __init__(
        self,
        kind: TypeKind,
        parts: tuple[Type, ...] = (),
        names: tuple[str, ...] = (),
        optional: frozenset[str] = frozenset(),
    ) -> None:
        self.kind = kind
        self.parts = parts
        self.names = names
        self.optional = optional
        size = 1
        depth = 0
        has_any = kind is TypeKind.DYNAMIC
        has_optional = bool(optional)
        for part in parts:
            size += part.size
            if part.depth >= depth:
                depth = part.depth + 1
            has_any |= part.has_any
            has_optional |= part.has_optional
        check_size(size)
        check_depth(depth)
        self._hash = 0
        self._attributes: Mapping[str, Type] | None = None
        self.size: int = size
        self.depth: int = depth
        self.has_any: bool = has_any
        self.has_optional: bool = has_optional

    @property
    def element(self) -> Type:
        return self.parts[0]

    @property
    def attributes(self) -> Mapping[str, Type]:
        if self._attributes is None:
            self._attributes = dict(zip(self.names, self.parts, strict=True))
        return self._attributes

    def map_parts(self, change: Callable[[Type], Type]) -> Type:
        return Type(self.kind, tuple(map(change, self.parts)), self.names)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Type) or self.kind != other.kind or self.size != other.size:
            return False
        if self.parts is not other.parts or self.names is not other.names:
            if self.names != other.names or self.parts != other.parts:
                return False
            # Every instance of a block may ask again, and then finds that they are the very same.
            self.parts, self.names = other.parts, other.names
        return self.optional == other.optional

    def __hash__(self) -> int:
        self._hash = self._hash or hash((self.kind, self.names, self.parts))
        return self._hash

    def __repr__(self) -> str:
        return format_type(self)


STRING = Type(TypeKind.STRING)
NUMBER = Type(TypeKind.NUMBER)
BOOL = Type(TypeKind.BOOL)
ANY = Type(TypeKind.DYNAMIC)
_SIMPLE = {simple.kind.value: simple for simple in (STRING, NUMBER, BOOL, ANY)}


def list_of(element: Type) -> Type:
    return Type(TypeKind.LIST, (element,))


def set_of(element: Type) -> Type:
    return Type(TypeKind.SET, (element,))


def map_of(element: Type) -> Type:
    return Type(TypeKind.MAP, (element,))


def tuple_of(elements: Iterable[Type]) -> Type:
    return Type(TypeKind.TUPLE, tuple(elements))


def object_of(attributes: Mapping[str, Type], optional: Iterable[str] = ()) -> Type:
    names = tuple(sorted(attributes))
    return Type(
        TypeKind.OBJECT, tuple([attributes[name] for name in names]), names, frozenset(optional)
    )


def without_optional(constraint: Type) -> Type:
    """Only a constraint has optional attributes; the type of a value never does."""
    return constraint.map_parts(without_optional) if constraint.has_optional else constraint


def conforms(actual: Type, constraint: Type) -> bool:
    """Whether the two are alike wherever the constraint is not `ANY`."""
    return constraint is ANY or (
        actual.kind == constraint.kind
        and actual.names == constraint.names
        and len(actual.parts) == len(constraint.parts)
        and all(map(conforms, actual.parts, constraint.parts))
    )


def type_to_json(of: Type) -> Any:
    """The form of `terraform output -json` and of provider schemas."""
    if of.kind in COLLECTIONS:
        return [of.kind.value, type_to_json(of.element)]
    if of.kind is TypeKind.TUPLE:
        return ["tuple", [type_to_json(part) for part in of.parts]]
    if of.kind is TypeKind.OBJECT:
        attributes = {name: type_to_json(part) for name, part in of.attributes.items()}
        if of.optional:
            return ["object", attributes, sorted(of.optional)]
        return ["object", attributes]
    return of.kind.value


def type_from_json(data: Any) -> Type:
    """The inverse of `type_to_json`. Raises `ValueError` for anything else."""
    match data:
        case "string" | "number" | "bool" | "dynamic":
            return _SIMPLE[data]
        case ["list" | "set" | "map" as kind, element]:
            return Type(TypeKind(kind), (type_from_json(element),))
        case ["tuple", list(elements)]:
            return tuple_of(map(type_from_json, elements))
        case ["object", dict(attributes)]:
            return object_of({name: type_from_json(part) for name, part in attributes.items()})
        case ["object", dict(attributes), list(names)] if all(type(n) is str for n in names):
            return object_of(type_from_json(["object", attributes]).attributes, names)
    raise ValueError("not a type")


def format_type(of: Type) -> str:
    """The constraint syntax of a `variable` block."""
    if of.kind in COLLECTIONS:
        return f"{of.kind}({format_type(of.element)})"
    if of.kind is TypeKind.TUPLE:
        return f"tuple([{', '.join(map(format_type, of.parts))}])"
    if of.kind is TypeKind.OBJECT:
        pairs = []
        for name, part in of.attributes.items():
            text = format_type(part)
            if name in of.optional:
                text = f"optional({text})"
            pairs.append(f"{hcl_key(name)} = {text}")
        return f"object({{ {', '.join(pairs)} }})" if pairs else "object({})"
    return "any" if of is ANY else of.kind


def describe(of: Type, for_any: str = "dynamic") -> str:
    """A name for messages. It leaves out attribute names, which can come from a secret."""
    if of.kind in COLLECTIONS:
        return f"{of.kind} of {describe(of.element, for_any)}"
    return for_any if of is ANY else of.kind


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
