"""Functions on lists and tuples."""

from tfoverride.lang.functions.call import (
    ANYTHING,
    CallError,
    Param,
    Reads,
    function,
    integer,
    strings,
)
from tfoverride.lang.operators import verdict
from tfoverride.lang.reuse import first_doubtful, positions_of
from tfoverride.lang.scope import Scope
from tfoverride.values import numbers
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.numbers import Number
from tfoverride.values.ranges import bounded, has_known_length, length_range
from tfoverride.values.text import graphemes
from tfoverride.values.types import (
    ANY,
    BOOL,
    INDEXED,
    NUMBER,
    SEQUENCES,
    STRING,
    Type,
    TypeKind,
    list_of,
    tuple_of,
    unify,
)
from tfoverride.values.value import (
    Value,
    content_key,
    int64,
    list_value,
    marks_of,
    null,
    number,
    tuple_value,
    unknown,
)

_MARKED = Param(marks=True)
_RANGE_LENGTH = 1024


def _like(original: Type, elements: list[Value] | tuple[Value, ...]) -> Value:
    if original.kind is TypeKind.TUPLE:
        return tuple_value(elements)
    return list_value(original.element, elements)


@function(list_of(BOOL), returns=BOOL)
def alltrue(items: Value) -> bool | Value:
    for item in items.data:
        if item.data is not True:
            return verdict(None, item.reason) if item.reason else False
    return True


@function(list_of(BOOL), returns=BOOL)
def anytrue(items: Value) -> bool | Value:
    if any(item.data is True for item in items.data):
        return True
    return verdict(None, items.reason) if items.reason else False


@function(
    Param(list_of(ANY), marks=True),
    Param(NUMBER),
    returns=lambda items, size: list_of(items.type),
)
def chunklist(items: Value, size: Value) -> Value:
    count = integer(size.data)
    if count < 0:
        raise CallError("the size must not be negative")
    # A size of 0 gives one chunk with everything.
    count = count or len(items.data) or 1
    chunks = [
        _like(items.type, items.data[i : i + count]) for i in range(0, len(items.data), count)
    ]
    return list_value(items.type, chunks).marked(items.marks)


def _coalesce_type(*candidates: Value) -> Type:
    shared = unify(candidate.type for candidate in candidates)
    if shared is None:
        raise ConversionError("all arguments must have the same type")
    return shared


@function(rest=ANYTHING, returns=_coalesce_type)
def coalesce(*candidates: Value) -> Value:
    shared = _coalesce_type(*candidates)
    for candidate in candidates:
        value = convert(candidate, shared)
        if not value.is_known and not value.is_open:
            return unknown(shared, value.reason, not_null=shared is not ANY)
        if not value.is_null and value.data != "":
            return value
    raise CallError("every argument is null or an empty string")


def _coalescelist_type(*candidates: Value) -> Type:
    for candidate in candidates:
        if not candidate.is_known:
            return ANY
        if candidate.type.kind not in INDEXED:
            raise CallError("every argument must be a list or a tuple")
    types = {candidate.type for candidate in candidates}
    return types.pop() if len(types) == 1 else ANY


@function(rest=ANYTHING, returns=_coalescelist_type, reads=Reads.NOTHING)
def coalescelist(*candidates: Value) -> Value:
    for candidate in candidates:
        if not candidate.is_known:
            return unknown(ANY, candidate.reason)
        if candidate.data:
            return candidate
    raise CallError("every argument is null or empty")


@function(list_of(STRING), returns=list_of(STRING), whole=True)
def compact(items: Value) -> Value:
    return list_value(STRING, [item for item in items.data if item.data])


def _concat_type(*sequences: Value) -> Type:
    if not sequences:
        raise CallError("at least one argument is required")
    if all(sequence.type.kind is TypeKind.LIST for sequence in sequences):
        shared = unify(sequence.type for sequence in sequences)
        if shared is not None and (not shared.has_any or len({s.type for s in sequences}) == 1):
            return shared
    for position, sequence in enumerate(sequences):
        if sequence.type.kind not in INDEXED:
            raise CallError("a list or a tuple is required", position)
        if sequence.type.kind is TypeKind.LIST and not sequence.is_known:
            return ANY
    if all(sequence.is_known for sequence in sequences):
        return ANY
    return tuple_of(part for sequence in sequences for part in _element_types(sequence))


def _element_types(sequence: Value) -> tuple[Type, ...]:
    if sequence.type.kind is TypeKind.LIST:
        return sequence.type.parts * len(sequence.data)
    return sequence.type.parts


@function(rest=_MARKED, returns=_concat_type, reads=Reads.TOP, scoped=True)
def concat(scope: Scope, *sequences: Value) -> Value:
    shared = _concat_type(*sequences)
    elements = []
    for sequence in sequences:
        if shared not in (ANY, sequence.type):
            scope.runtime.budget.spend(sequence.size)
        elements += convert(sequence, shared).data
    marks = marks_of(sequences)
    if shared is ANY:
        return tuple_value(elements).marked(marks)
    return _like(shared, elements).marked(marks)


@function(Param(), ANYTHING, returns=BOOL, reads=Reads.NOTHING, scoped=True)
def contains(scope: Scope, items: Value, wanted: Value) -> bool | Value:
    if wanted.is_null and not scope.runtime.engine.takes_nulls:
        raise CallError("it must not be null", 1)
    if wanted.type is ANY:
        return unknown(ANY, wanted.reason or "an argument is a null of no type")
    if not wanted.is_known:
        return unknown(BOOL, wanted.reason, not_null=True)
    if items.type.kind not in SEQUENCES:
        raise CallError("a list, a set or a tuple is required")
    if positions_of(scope, items, wanted):
        return True
    if first_doubtful(scope, items, wanted) is not None:
        return verdict(None, items.reason or wanted.reason)
    return False


@function(list_of(ANY), returns=lambda items: items.type, whole=True)
def distinct(items: Value) -> Value:
    first: dict[object, Value] = {}
    for item in items.data:
        first.setdefault(content_key(item), item)
    return _like(items.type, list(first.values()))


def _element_type(items: Value, position: Value) -> Type:
    if items.type.kind not in INDEXED:
        raise CallError("a list or a tuple is required")
    if items.type.kind is TypeKind.LIST:
        return items.type.element
    if not position.is_known:
        return ANY
    if not items.type.parts:
        raise CallError("the list is empty")
    return items.type.parts[integer(position.data) % len(items.type.parts)]


@function(_MARKED, Param(NUMBER), returns=_element_type, nullable=True, reads=Reads.NOTHING)
def element(items: Value, position: Value) -> Value:
    if not items.data:
        raise CallError("the list is empty")
    found: Value = items.data[integer(position.data) % len(items.data)]
    return found.marked(items.marks)


def _flatten_type(items: Value) -> Type:
    if items.is_known and items.type.kind not in SEQUENCES:
        raise CallError("a list, a set or a tuple is required")
    return ANY


@function(_MARKED, returns=_flatten_type)
def flatten(items: Value) -> Value:
    leaves = []
    marks = 0
    reason = ""
    pending = [items]
    while pending:
        item = pending.pop()
        if item.type.kind in SEQUENCES and not item.is_null:
            marks |= item.marks
            if has_known_length(item):
                pending += reversed(item.data)
            else:
                reason = reason or item.reason
        elif item.type is ANY and item.reason and not item.is_open:
            marks |= item.marks
            reason = reason or item.reason
        else:
            leaves.append(item)
    if reason:
        return unknown(ANY, reason).marked(marks)
    return tuple_value(leaves).marked(marks)


@function(Param(), Param(), returns=NUMBER, reads=Reads.NOTHING, scoped=True)
def index(scope: Scope, items: Value, wanted: Value) -> Value:
    if items.type.kind not in INDEXED:
        raise CallError("a list or a tuple is required")
    positions = positions_of(scope, items, wanted)
    doubtful = first_doubtful(scope, items, wanted)
    if doubtful is not None and not (positions and positions[0] < doubtful):
        return unknown(NUMBER, items.data[doubtful].reason or wanted.reason, not_null=True)
    if not positions:
        raise CallError("the list has no such element")
    return int64(positions[0])


@function(Param(unknown=True, untyped=True, marks=True), returns=NUMBER, reads=Reads.NOTHING)
def length(value: Value) -> Value:
    if value.type is ANY:
        return unknown(NUMBER, value.reason, not_null=True).marked(value.marks)
    if value.type in (NUMBER, BOOL):
        raise CallError("a string, a collection, a tuple or an object is required")
    most: int | None
    if value.type is STRING:
        fewest = len(graphemes(value.data if value.is_known else value.data.prefix))
        most = fewest if value.is_known else None
    else:
        fewest, most = length_range(value)
    result = int64(fewest) if fewest == most else bounded(NUMBER, value.reason, fewest, most)
    return result.marked(value.marks)


@function(rest=ANYTHING)
def list_(*_: Value) -> Value:
    raise CallError("it is no longer available; write `tolist([...])`")


def _one_type(items: Value) -> Type:
    if items.type.kind not in SEQUENCES or len(items.type.parts) > 1:
        raise CallError("a list, a set or a tuple of at most one element is required", 0)
    return items.type.parts[0] if items.type.parts else ANY


@function(Param(), returns=_one_type, nullable=True, reads=Reads.NOTHING)
def one(items: Value) -> Value:
    fewest, most = length_range(items)
    if fewest != most:
        return unknown(_one_type(items), items.reason)
    if fewest > 1:
        raise CallError("it has more than one element", 0)
    return items.data[0] if items.data else null(_one_type(items))


@function(rest=NUMBER, returns=list_of(NUMBER), is_costly=True)
def range_(*bounds: Number) -> Value:
    if not 1 <= len(bounds) <= 3:
        raise CallError("one, two or three arguments are required")
    current: Number = numbers.Int64(0)
    end = bounds[0]
    if len(bounds) > 1:
        current, end = bounds[:2]
    if len(bounds) == 3:
        step = bounds[2]
    else:
        step = numbers.Int64(-1 if numbers.compare(end, current) < 0 else 1)
    direction = -1 if numbers.compare(step, 0) < 0 else 1
    if numbers.compare(end, current) * direction < 0:
        raise CallError("the step leads away from the end", 1)
    values: list[Value] = []
    while numbers.compare(end, current) * direction > 0:
        if len(values) == _RANGE_LENGTH:
            raise CallError(f"the result would have more than {_RANGE_LENGTH} elements")
        values.append(number(current))
        current = numbers.add(current, step)
    return list_value(NUMBER, values)


def _reverse_type(items: Value) -> Type:
    if items.type.kind not in SEQUENCES:
        raise CallError("a list or a tuple is required", 0)
    if items.type.kind is TypeKind.TUPLE:
        return tuple_of(reversed(items.type.parts))
    return list_of(items.type.element)


@function(_MARKED, returns=_reverse_type, reads=Reads.TOP)
def reverse(items: Value) -> Value:
    return _like(items.type, items.data[::-1]).marked(items.marks)


def _slice_type(items: Value, start: Value, end: Value) -> Type:
    if items.type.kind not in INDEXED:
        raise CallError("a list or a tuple is required", 0)
    count = length_range(items)[1] if items.is_known or items.type.kind is TypeKind.TUPLE else None
    for position, bound in enumerate((start, end), 1):
        if bound.is_known:
            at = integer(bound.data, position)
            if at < 0 or (count is not None and at > count):
                raise CallError("the index is outside the list", position)
    if not (start.is_known and end.is_known):
        return items.type if items.type.kind is TypeKind.LIST else ANY
    first = integer(start.data)
    last = integer(end.data)
    if first > last:
        raise CallError("the start is after the end", 1)
    return (
        items.type if items.type.kind is TypeKind.LIST else tuple_of(items.type.parts[first:last])
    )


@function(
    _MARKED, Param(NUMBER), Param(NUMBER), returns=_slice_type, reads=Reads.NOTHING, scoped=True
)
def slice_(scope: Scope, items: Value, start: Value, end: Value) -> Value:
    part = items.data[integer(start.data) : integer(end.data)]
    scope.runtime.budget.spend(len(part) // 4)
    return _like(items.type, part).marked(items.marks)


@function(Param(list_of(STRING), unknown=True), returns=list_of(STRING))
def sort(items: Value) -> Value:
    if items.reason:
        return bounded(items.type, items.reason, *length_range(items))
    if any(item.is_null for item in items.data):
        raise CallError("null cannot be sorted")
    return strings(sorted(item.data for item in items.data))
