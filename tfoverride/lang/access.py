"""Attributes and indexes."""

from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.values import numbers
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identified, identity_of
from tfoverride.values.types import (
    ANY,
    MAPPINGS,
    NUMBER,
    SEQUENCES,
    STRING,
    Type,
    TypeKind,
    describe,
)
from tfoverride.values.unknown import Aspect, one_of
from tfoverride.values.value import Value, unknown


def require(value: Value, of: Type, problem: ErrorKind, subject: str) -> Value:
    """Convert, or fail with an error of this kind."""
    try:
        return convert(value, of)
    except ConversionError as error:
        raise EvalError(problem, f"{subject} is unsuitable: {error}") from None


def _member(value: Value, name: str) -> Value | None:
    if value.is_known:
        found: Value | None = value.data.get(name)
    elif value.is_open and name in value.data.attributes:
        found = value.data.attributes[name]
    elif value.type.kind is TypeKind.OBJECT:
        part = value.type.attributes.get(name)
        found = unknown(part, value.reason) if part else None
    else:
        found = unknown(ANY if value.type is ANY else value.type.element, value.reason)
    return None if found is None else found.marked(value.marks)


def get_attribute(value: Value, name: str) -> Value:
    kind = value.type.kind
    if value.is_null:
        detail = f"the value is null, so it has no attribute `{name}`"
        raise EvalError(ErrorKind.ATTRIBUTE_OF_NULL, detail)
    if kind not in MAPPINGS and kind is not TypeKind.DYNAMIC:
        hint = ""
        if kind in SEQUENCES:
            hint = "; index it, or use `[*]`"
            if value.is_known and not value.data and not value.marks:
                hint = f"; it is empty, and `one(...[*].{name})` would give null"
        raise EvalError(
            ErrorKind.UNSUPPORTED_ATTRIBUTE, f"a {describe(value.type)} has no attributes{hint}"
        )
    found = _member(value, name)
    if found is not None:
        return identified(found, identity_of(value).part(name)) if found.is_anonymous else found
    if kind is TypeKind.MAP:
        raise EvalError(ErrorKind.MISSING_MAP_ELEMENT, f"the map has no key `{name}`")
    raise EvalError(ErrorKind.UNSUPPORTED_ATTRIBUTE, f"the object has no attribute `{name}`")


def get_index(value: Value, key: Value) -> Value:
    found = _indexed(value, key)
    if not found.is_anonymous:
        return found
    step = numbers.whole(key.data) if key.is_known and key.type is NUMBER else key.data
    if isinstance(step, str | int):
        return identified(found, identity_of(value).part(step))
    return identified(found, one_of(identity_of(key), [identity_of(value).part(Aspect.ELEMENT)]))


def _indexed(value: Value, key: Value) -> Value:
    kind = value.type.kind
    if value.is_null:
        raise EvalError(ErrorKind.INDEX_OF_NULL, "the value is null, so it has no elements")
    if key.is_null:
        raise EvalError(ErrorKind.INVALID_INDEX, "the key is null")
    if value.is_open and key.is_known and key.type is STRING:
        return get_attribute(value, key.data)
    if value.type is ANY or key.type is ANY:
        return unknown(ANY, key.reason or value.reason).marked(value.marks | key.marks)
    if kind is TypeKind.SET:
        raise EvalError(
            ErrorKind.INVALID_INDEX, "a set has no order or keys; iterate over it instead"
        )
    if kind not in MAPPINGS and kind not in SEQUENCES:
        raise EvalError(ErrorKind.INVALID_INDEX, f"a {kind} has no elements")
    key = require(key, STRING if kind in MAPPINGS else NUMBER, ErrorKind.INVALID_INDEX, "the key")
    if not key.is_known:
        element = value.type.element if kind in (TypeKind.LIST, TypeKind.MAP) else ANY
        return unknown(element, key.reason).marked(value.marks | key.marks)
    found = _member(value, key.data) if kind in MAPPINGS else _position(value, key.data)
    if found is None:
        problem = ErrorKind.INVALID_INDEX if kind in MAPPINGS else ErrorKind.INDEX_PAST_END
        raise EvalError(problem, f"the key identifies no element of this {kind}")
    # The engines forget the marks of a key into an object.
    return found if kind is TypeKind.OBJECT else found.marked(key.marks)


def _position(value: Value, key: numbers.Number) -> Value | None:
    if not value.is_known and value.type.kind is TypeKind.LIST:
        return unknown(value.type.element, value.reason).marked(value.marks)
    if not value.is_known and value.data.retyped:
        return unknown(ANY, value.reason).marked(value.marks)
    position = numbers.whole(key)
    count = len(value.data) if value.is_known else len(value.type.parts)
    if position is None or not 0 <= position < count:
        return None
    if value.is_known:
        element: Value = value.data[position]
        return element.marked(value.marks)
    return unknown(value.type.parts[position], value.reason).marked(value.marks)
