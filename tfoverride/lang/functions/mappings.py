"""Functions on maps and objects."""

from tfoverride.lang.access import get_attribute
from tfoverride.lang.functions.call import (
    ANYTHING_MARKED,
    CallError,
    Param,
    Reads,
    function,
    strings,
)
from tfoverride.lang.reuse import converted, positions_of
from tfoverride.lang.scope import Scope
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identified, result_of
from tfoverride.values.types import (
    ANY,
    INDEXED,
    MAPPINGS,
    STRING,
    Type,
    TypeKind,
    list_of,
    map_of,
    object_of,
    tuple_of,
    unify,
)
from tfoverride.values.value import (
    Value,
    list_value,
    map_value,
    marks_of,
    object_value,
    open_object,
    string,
    tuple_value,
    unknown,
)

_NOT_A_MAP = "a map or an object is required"


@function(Param(unknown=True, marks=True), reads=Reads.TOP)
def keys(mapping: Value) -> Value:
    if mapping.type.kind not in MAPPINGS:
        raise CallError(_NOT_A_MAP, 0)
    if mapping.type.kind is TypeKind.OBJECT:
        result = tuple_value(map(string, mapping.type.names))
    elif mapping.is_known:
        result = strings(mapping.data)
    else:
        result = unknown(list_of(STRING), mapping.reason, not_null=True)
    return result.marked(mapping.marks)


def _values_type(mapping: Value) -> Type:
    if mapping.type.kind not in MAPPINGS:
        raise CallError(_NOT_A_MAP)
    if mapping.type.kind is TypeKind.MAP:
        return list_of(mapping.type.element)
    return tuple_of(mapping.type.parts)


@function(Param(marks=True), returns=_values_type, reads=Reads.TOP)
def values(mapping: Value) -> Value:
    if mapping.type.kind is TypeKind.MAP:
        return list_value(mapping.type.element, mapping.elements).marked(mapping.marks)
    return tuple_value(mapping.elements).marked(mapping.marks)


@function(
    Param(unknown=True, untyped=True, marks=True),
    Param(STRING, unknown=True, marks=True),
    rest=ANYTHING_MARKED,
    reads=Reads.NOTHING,
)
def lookup(mapping: Value, key: Value, *default: Value) -> Value:
    return _lookup(mapping, key, default).marked(mapping.marks | key.marks)


def _lookup(mapping: Value, key: Value, default: tuple[Value, ...]) -> Value:
    if mapping.type is ANY:
        opened = mapping.is_open and key.is_known
        return get_attribute(mapping, key.data) if opened else unknown(ANY, mapping.reason)
    if len(default) > 1:
        raise CallError("two or three arguments are required")
    if mapping.type.kind not in MAPPINGS:
        raise CallError(_NOT_A_MAP, 0)
    of = mapping.type.element if mapping.type.kind is TypeKind.MAP else ANY
    try:
        fallback = convert(default[0], of) if default else None
    except ConversionError:
        raise CallError("the default must have the type of the map's elements", 2) from None
    if not key.is_known:
        return unknown(of, key.reason)
    if mapping.is_known:
        may_have_key = key.data in mapping.data
    else:
        may_have_key = mapping.type.kind is TypeKind.MAP or key.data in mapping.type.attributes
    if may_have_key:
        return get_attribute(mapping, key.data)
    if fallback is None:
        raise CallError("there is no such key, and no default")
    return fallback if mapping.is_known else unknown(fallback.type, mapping.reason)


@function(rest=ANYTHING_MARKED)
def map_(*_: Value) -> Value:
    raise CallError("it is no longer available; write `tomap({...})`")


def _matchkeys_type(items: Value, item_keys: Value, wanted: Value) -> Type:
    if unify((item_keys.type, wanted.type)) is None:
        raise CallError("the keys and the search set must have the same type")
    return items.type


@function(
    list_of(ANY),
    list_of(ANY),
    list_of(ANY),
    returns=_matchkeys_type,
    reads=Reads.NOTHING,
    scoped=True,
)
def matchkeys(scope: Scope, items: Value, item_keys: Value, wanted: Value) -> Value:
    if len(items.data) != len(item_keys.data):
        raise CallError("the values and the keys must have the same length")
    if wanted.data and (reason := items.reason or item_keys.reason):
        return unknown(items.type, reason, not_null=True)
    shared = unify((item_keys.type, wanted.type)) or ANY
    if wanted.reason and items.data:
        return unknown(items.type, wanted.reason, not_null=True)
    if not (items.data and wanted.data):
        return list_value(items.type.element, [])
    runtime = scope.runtime
    item_keys = converted(runtime, item_keys, shared)
    positions: set[int] = set()
    for key in converted(runtime, wanted, shared).data:
        found = positions_of(scope, item_keys, key)
        runtime.budget.spend(len(found) // 4)
        positions.update(found)
    return list_value(items.type.element, [items.data[position] for position in sorted(positions)])


def _merge_type(*mappings: Value) -> Type:
    for mapping in mappings:
        if mapping.type is ANY:
            return ANY
        if mapping.type.kind not in MAPPINGS:
            raise CallError("every argument must be a map or an object")
    return mappings[0].type if len({mapping.type for mapping in mappings}) == 1 else ANY


@function(rest=ANYTHING_MARKED, reads=Reads.TOP, scoped=True)
def merge(scope: Scope, *mappings: Value) -> Value:
    shared = _merge_type(*mappings)
    present = [mapping for mapping in mappings if not mapping.is_null]
    marks = marks_of(present)
    for mapping in present:
        if not (mapping.is_known or mapping.is_open):
            result = _unknown_merge(mappings, shared, mapping.reason)
            identity = result_of("merge", [each for each in present if each.data])
            return identified(result, identity).marked(marks)
    merged: dict[str, Value] = {}
    reason = ""
    for mapping in present:
        if mapping.is_open:
            # It may have any of the attributes seen so far.
            merged = dict(mapping.data.attributes)
            reason = mapping.reason
        elif mapping.type.kind in MAPPINGS:
            merged |= mapping.data
        else:
            raise CallError("every argument must be a map or an object")
    if reason:
        return open_object(merged, reason).marked(marks)
    if shared.kind is TypeKind.MAP:
        return map_value(shared.element, merged).marked(marks)
    if shared.names and not present and not scope.runtime.engine.takes_nulls:
        raise CallError("every argument is a null of one object type")
    return object_value(merged).marked(marks)


def _unknown_merge(mappings: tuple[Value, ...], shared: Type, reason: str) -> Value:
    if shared is ANY:
        attributes: dict[str, Type] = {}
        for mapping in mappings:
            if mapping.type.kind is TypeKind.OBJECT:
                if not mapping.is_null:
                    attributes.update(mapping.type.attributes)
            elif mapping.type.kind is TypeKind.MAP and mapping.is_known:
                attributes |= dict.fromkeys(mapping.data or (), mapping.type.element)
            else:
                return unknown(ANY, reason)
        shared = object_of(attributes)
    return unknown(shared, reason, not_null=True)


@function(map_of(list_of(STRING)), returns=map_of(list_of(STRING)), whole=True)
def transpose(mapping: Value) -> Value:
    swapped: dict[str, list[str]] = {}
    for key, items in mapping.data.items():
        if items.is_null or any(item.is_null for item in items.data):
            raise CallError("the map must hold no null")
        for item in items.data:
            swapped.setdefault(item.data, []).append(key)
    return map_value(list_of(STRING), {key: strings(found) for key, found in swapped.items()})


def _zipmap_type(names: Value, items: Value) -> Type:
    if items.type.kind not in INDEXED:
        raise CallError("the values must be a list or a tuple")
    if items.type.kind is TypeKind.LIST:
        return map_of(items.type.element)
    if names.reason:
        return ANY
    return object_of(
        dict(zip(_zip_keys(names, len(items.type.parts)), items.type.parts, strict=True))
    )


def _zip_keys(names: Value, count: int) -> list[str]:
    if len(names.data) != count:
        raise CallError("there must be as many keys as values")
    if any(name.is_null for name in names.data):
        raise CallError("a key is null")
    return [name.data for name in names.data]


@function(
    Param(list_of(STRING), marks=True), Param(marks=True), returns=_zipmap_type, reads=Reads.TOP
)
def zipmap(names: Value, items: Value) -> Value:
    marks = names.deep_marks | items.marks
    if names.reason:
        of = _zipmap_type(names, items)
        return unknown(of, names.reason, not_null=of is not ANY).marked(marks)
    pairs = dict(zip(_zip_keys(names, len(items.data)), items.data, strict=True))
    if items.type.kind is TypeKind.LIST:
        return map_value(items.type.element, pairs).marked(marks)
    return object_value(pairs).marked(marks)
