"""Functions on sets."""

from itertools import product
from math import prod

from tfoverride.lang.functions.call import CallError, Param, Reads, function
from tfoverride.lang.reuse import converted, positions_of
from tfoverride.lang.scope import Scope
from tfoverride.values.budget import check_size
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.ranges import bounded, has_known_length, length_range
from tfoverride.values.types import (
    ANY,
    SEQUENCES,
    Type,
    TypeKind,
    list_of,
    set_of,
    tuple_of,
    unify,
)
from tfoverride.values.value import Value, list_value, marks_of, set_value, tuple_value, unknown

_SET = Param(set_of(ANY), untyped=True)
# Past these lengths the engines stop keeping bounds on an unknown product.
_BOUNDED_FACTOR = 1024
_BOUNDED_PRODUCT = 2048


def _shared_type(*sets: Value) -> Type:
    typed = [each.type for each in sets if each.type.element is not ANY or each.data != ()]
    shared = unify(typed or [set_of(ANY)])
    if shared is None or (shared.element is ANY and len(set(typed)) > 1):
        raise ConversionError("all sets must have the same element type")
    return shared


@function(_SET, rest=_SET, returns=_shared_type)
def setunion(*sets: Value) -> Value:
    shared = _shared_type(*sets)
    members = [member for each in sets for member in convert(each, shared).data]
    return convert(tuple_value(members), shared)


def _alike_sets(scope: Scope, sets: tuple[Value, ...]) -> list[Value]:
    shared = _shared_type(*sets)
    return [converted(scope.runtime, each, shared) for each in sets]


def _set_of(scope: Scope, like: Value, members: list[Value]) -> Value:
    result = set_value(like.type.element, members)
    scope.runtime.budget.spend(result.size)
    return result


@function(
    _SET,
    rest=_SET,
    returns=_shared_type,
    whole=True,
    reads=Reads.NOTHING,
    scoped=True,
    is_costly=True,
)
def setintersection(scope: Scope, *sets: Value) -> Value:
    alike = _alike_sets(scope, sets)
    first = alike[0]
    # Going through the smallest set spares the large ones.
    smallest = min(alike, key=lambda each: len(each.data))
    members = []
    for member in smallest.data:
        found = [positions_of(scope, each, member) for each in alike]
        if all(found):
            members += [first.data[position] for position in found[0]]
    return _set_of(scope, first, members)


@function(
    _SET, _SET, returns=_shared_type, whole=True, reads=Reads.NOTHING, scoped=True, is_costly=True
)
def setsubtract(scope: Scope, *sets: Value) -> Value:
    kept, removed = _alike_sets(scope, sets)
    members = [member for member in kept.data if not positions_of(scope, removed, member)]
    return _set_of(scope, kept, members)


def _product_type(*factors: Value) -> Type:
    if len(factors) < 2:
        raise CallError("at least two arguments are required")
    parts = []
    for position, factor in enumerate(factors):
        if factor.type.kind not in SEQUENCES:
            raise CallError("a list or a set is required", position)
        part = unify(factor.type.parts or [ANY])
        if part is None:
            raise CallError("all elements must have the same type", position)
        parts.append(part)
    ordered = all(factor.type.kind is not TypeKind.SET for factor in factors)
    row = tuple_of(parts)
    return list_of(row) if ordered else set_of(row)


@function(rest=Param(unknown=True, marks=True), returns=_product_type, scoped=True, is_costly=True)
def setproduct(scope: Scope, *factors: Value) -> Value:
    of = _product_type(*factors)
    marks = marks_of(factors)
    for factor in factors:
        if not has_known_length(factor):
            return _unknown_product(of, factors, factor.reason).marked(marks)
    size = prod(len(factor.data) for factor in factors) * (len(factors) + 1)
    check_size(size)
    scope.runtime.budget.spend(size * (4 if of.kind is TypeKind.SET else 1))
    pairs = zip(factors, of.element.parts, strict=True)
    columns = [[convert(item, part) for item in factor.data] for factor, part in pairs]
    rows = [tuple_value(row) for row in product(*columns)]
    if any(row.type != rows[0].type for row in rows):
        return convert(tuple_value(rows), of).marked(marks)
    build = list_value if of.kind is TypeKind.LIST else set_value
    return build(rows[0].type if rows else of.element, rows).marked(marks)


def _unknown_product(of: Type, factors: tuple[Value, ...], reason: str) -> Value:
    most = 1
    for factor in factors:
        count = length_range(factor)[1]
        if not count or count > _BOUNDED_FACTOR or most * count > _BOUNDED_PRODUCT:
            return unknown(of, reason, not_null=True)
        most *= count
    return bounded(of, reason, min(most, 1), most)
