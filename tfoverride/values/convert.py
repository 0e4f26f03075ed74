"""Converting a value to a type."""

from __future__ import annotations

from tfoverride.values import numbers
from tfoverride.values.identity import identified, identity_of
from tfoverride.values.ranges import bounded, length_range
from tfoverride.values.types import (
    ANY,
    BOOL,
    COLLECTIONS,
    INDEXED,
    MAPPINGS,
    NUMBER,
    PRIMITIVES,
    STRING,
    Type,
    TypeKind,
    convertible,
    describe,
    element_target,
    unify,
    without_optional,
)
from tfoverride.values.value import (
    Value,
    boolean,
    list_value,
    map_value,
    null,
    number,
    object_value,
    set_value,
    string,
    tuple_value,
    unknown,
    within_limit,
)


class ConversionError(Exception):
    """A value that does not fit a type, with the path to the part that does not.

    It holds no value, and no map key, since that can be a secret too.
    """

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.path: list[str] = []

    def __str__(self) -> str:
        return ": ".join([*self.path, self.problem])


def convert(value: Value, target: Type) -> Value:
    if target is value.type or target is ANY or value.type == target:
        return value
    if value.is_null or not value.is_known:
        result = _absent(value, target)
    elif target.kind in PRIMITIVES:
        result = _primitive(value, target)
    elif value.type.kind in PRIMITIVES or (value.type.kind in MAPPINGS) != (
        target.kind in MAPPINGS
    ):
        raise _mismatch(value.type, target)
    elif target.kind is TypeKind.OBJECT:
        result = _object(value.data, value.type, target)
    elif target.kind is TypeKind.TUPLE:
        result = _tuple(value, target)
    else:
        result = _collection(value, target)
    if result.is_anonymous and not value.is_anonymous:
        result = identified(result, identity_of(value))
    return result.marked(value.marks)


def _mismatch(source: Type, target: Type) -> ConversionError:
    wanted = describe(target, for_any="any single type")
    given = describe(source)
    if wanted == given:
        return ConversionError(f"a different {wanted} type is required")
    return ConversionError(f"{wanted} required, but have {given}")


def _inside(place: str, element: Value, target: Type) -> Value:
    try:
        return convert(element, target)
    except ConversionError as error:
        error.path.insert(0, place)
        raise


def _primitive(value: Value, target: Type) -> Value:
    source = value.type
    data = value.data
    if target is STRING and source is NUMBER:
        return string(numbers.to_text(data))
    if target is STRING and source is BOOL:
        return string("true" if data else "false")
    if source is not STRING:
        raise _mismatch(source, target)
    if target is NUMBER and (amount := numbers.parse(data)) is not None:
        return number(amount)
    if target is BOOL and data in ("true", "false", "1", "0"):
        return boolean(data in ("true", "1"))
    raise ConversionError(f"a {target.kind} is required")


def _absent(value: Value, target: Type) -> Value:
    """Convert a null or an unknown."""
    if not convertible(value.type, target) and (value.is_null or not value.data.retyped):
        raise _mismatch(value.type, target)
    if value.is_open and target.kind is TypeKind.OBJECT:
        rest = dict.fromkeys(target.names, unknown(ANY, value.reason))
        return _object(rest | value.data.attributes, ANY, target)
    result = _fill(without_optional(target), value.type)
    if value.is_null:
        return null(result)
    not_null = value.is_never_null
    if value.type is ANY or value.data.retyped:
        return unknown(result, value.reason, not_null=not_null, retyped=True)
    if result.kind not in COLLECTIONS:
        return unknown(result, value.reason, not_null=not_null)
    low, high = length_range(value)
    if result.kind is TypeKind.SET:
        # All the elements may turn out to be the same.
        low = min(low, 1)
    return bounded(result, value.reason, low, high, not_null=not_null)


def _fill(target: Type, source: Type) -> Type:
    """The target, with each `ANY` replaced by what the source has in that place."""
    if source is ANY or not target.has_any:
        return target
    if target is ANY:
        return source
    if target.kind in COLLECTIONS:
        element = unify(source.parts) or ANY
        return target.map_parts(lambda part: _fill(part, element))
    if source.kind is TypeKind.MAP:
        return target.map_parts(lambda part: _fill(part, source.element))
    if source.kind != target.kind or (
        source.kind is TypeKind.TUPLE and len(source.parts) != len(target.parts)
    ):
        return target
    given = source.attributes if source.names else {}
    sources = [given.get(name, ANY) for name in target.names] or source.parts
    return Type(target.kind, tuple(map(_fill, target.parts, sources)), target.names)


def _object(given: dict[str, Value], source: Type, target: Type) -> Value:
    attributes = {}
    for name, part in target.attributes.items():
        if name in given:
            attributes[name] = _inside(f'attribute "{name}"', given[name], part)
        elif name in target.optional:
            attributes[name] = null(without_optional(part))
        else:
            raise ConversionError(f'attribute "{name}" is required')
    if source.kind is TypeKind.MAP and not convertible(source, target):
        raise _mismatch(source, target)
    return object_value(attributes)


def _tuple(value: Value, target: Type) -> Value:
    if value.type.kind is not TypeKind.TUPLE:
        raise _mismatch(value.type, target)
    if len(value.data) != len(target.parts):
        raise ConversionError(f"a tuple of {len(target.parts)} elements is required")
    pairs = enumerate(zip(value.data, target.parts, strict=True))
    return tuple_value([_inside(f"element {i}", element, part) for i, (element, part) in pairs])


def _collection(value: Value, target: Type) -> Value:
    source = value.type
    wanted = element_target(source, target)
    if wanted is None:
        return _mixed(value, target)
    # A map's key may be a secret, and a set has no positions, so only these name the element.
    place = "element {}" if source.kind in INDEXED else "an element"
    elements = within_limit(
        _inside(place.format(position), part, wanted)
        for position, part in enumerate(value.elements)
    )
    if source.kind in COLLECTIONS and not convertible(source.element, wanted):
        raise _mismatch(source, target)
    shared = without_optional(wanted)
    if (
        source.kind is TypeKind.SET
        and target.kind is TypeKind.LIST
        and value.reason
        and len(elements) > 1
    ):
        # The unknown elements may turn out to be duplicates.
        return unknown(Type(TypeKind.LIST, (shared,)), value.reason).marked(value.deep_marks)
    if elements and shared.has_any:
        types = [element.type for element in elements if element.type is not ANY] or [ANY]
        # The engines look for a shared type a second time only for these.
        again = target.kind is TypeKind.MAP or (source.kind, target.kind) == (
            TypeKind.TUPLE,
            TypeKind.LIST,
        )
        found = unify(types) if again or len(set(types)) == 1 else None
        if found is None:
            return _mixed(value, target)
        elements = [convert(element, found) for element in elements]
        shared = elements[0].type
        if any(element.type != shared for element in elements):
            return _mixed(value, target)
    if target.kind is TypeKind.MAP:
        return map_value(shared, dict(zip(value.data, elements, strict=True)))
    if target.kind is TypeKind.LIST:
        return list_value(shared, elements)
    return set_value(shared, elements)


def _mixed(value: Value, target: Type) -> Value:
    """Refuse elements that share no type, unless a type that we lack could be the cause."""
    if has_untyped_unknown(value):
        return unknown(without_optional(target), value.reason).marked(value.deep_marks)
    raise ConversionError(f"all {target.kind} elements must have the same type")


def has_untyped_unknown(value: Value) -> bool:
    """Whether a type that we lack, such as a provider attribute's, could explain a mismatch."""
    if not (value.reason and value.type.has_any):
        return False
    return not value.is_known or any(map(has_untyped_unknown, value.elements))
