"""Tells whether two values differ, also where they are not known.

Each unknown gets an identity when it is made: that of its source, or that of the operation and the
operands that it comes from. So it does not matter by which text a value is reached.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import partial
from itertools import groupby

from tfoverride.records import replace
from tfoverride.values import numbers
from tfoverride.values.ranges import differ_in_known_text
from tfoverride.values.types import ANY, NUMBER, PRIMITIVES, STRING, TypeKind
from tfoverride.values.unknown import Aspect, Identity, Step, derived, one_of, unique
from tfoverride.values.value import Unknown, Value, open_object, rebuilt

_WITH_IDENTITY = frozenset({Unknown, tuple, dict})
# In characters and unknowns. Each string that takes another in has to go through its pieces again.
_MOST_PIECES = 256


class Difference(IntEnum):
    """How surely a value of the new side differs from that of the old, which plays the state."""

    SAME = 0
    # It depends on something that the files cannot settle.
    POSSIBLE = 1
    # A plan would have an unknown here, as for the `id` of an object that is replaced.
    KNOWN_AFTER_APPLY = 2
    CERTAIN = 3


def identity_of(value: Value) -> Identity:
    """The identity of any value, whatever its marks. A list and a tuple can share one."""
    if value.identity is None:
        value.identity = _identity(value)
    return value.identity


def _identity(value: Value) -> Identity:
    data = value.data
    if type(data) is Unknown:
        own = data.identity or unique()
        if not data.attributes:
            return own
        whole = derived(own, *data.attributes, *map(_operand, value.elements), uses_all=True)
    elif type(data) is dict:
        whole = derived(list(data), *map(_operand, value.elements), uses_all=True)
    elif type(data) is tuple:
        elements = list(map(_operand, data))
        if value.reason and value.type.kind is TypeKind.SET:
            # The unknown elements of a set have no places.
            elements.sort(key=lambda each: each.digest if isinstance(each, Identity) else b"")
        whole = derived("elements", *elements, uses_all=True)
    else:
        return derived(_operand(value))
    return whole.with_parts(partial(_part, value))


def _operand(value: Value) -> object:
    """A known string, number, bool or null stands for itself, which spares a hash."""
    data = value.data
    if type(data) in _WITH_IDENTITY:
        return value.identity or identity_of(value)
    if value.type is NUMBER and data is not None:
        return (str(numbers.equality_key(data)),)
    return data


def _part(value: Value, step: Step) -> Identity:
    data = value.data
    if type(data) is Unknown:
        if step in (data.attributes or {}):
            return identity_of((data.attributes or {})[str(step)])
        own = data.identity or unique()
        return derived(identity_of(value), step) if step is Aspect.ELEMENT else own.part(step)
    if step is Aspect.ELEMENT:
        return one_of(identity_of(value).part(Aspect.KEYS), list(map(identity_of, value.elements)))
    if value.type.kind is TypeKind.SET:
        return derived(identity_of(value), step)
    if step is Aspect.KEYS:
        return derived(list(data if type(data) is dict else range(len(data))))
    is_position = type(data) is tuple and isinstance(step, int) and 0 <= step < len(data)
    if is_position or (type(data) is dict and step in data):
        return identity_of(data[step])
    # A key of another type may still name an element, once it is converted.
    is_absent = isinstance(step, str) == (type(data) is dict)
    return derived("absent") if is_absent else derived(identity_of(value), step)


def result_of(operation: object, operands: list[Value], uses_all: bool = False) -> Identity:
    """The identity of what an operation gives."""
    return derived(operation, *map(_operand, operands), uses_all=uses_all)


def concatenation_of(parts: Iterable[Value]) -> Identity:
    """The identity of these values in a row, as text, however they are grouped."""
    pieces: list[str | Identity] = []
    for is_text, group in groupby(_pieces(parts), lambda piece: type(piece) is str):
        run = list(group)
        pieces += ["".join(map(str, run))] if is_text else run
    identity = derived("concatenation", *pieces, uses_all=True)
    if sum(len(each) if type(each) is str else 1 for each in pieces) <= _MOST_PIECES:
        identity.pieces = tuple(pieces)
    return identity


def _pieces(parts: Iterable[Value]) -> Iterator[str | Identity]:
    for part in parts:
        if part.reason or part.is_null or part.type.kind not in PRIMITIVES:
            identity = identity_of(part)
            # As a number, the text `01` has become another.
            yield from (part.type in (STRING, ANY) and identity.pieces) or [identity]
        elif text := _as_text(part):
            yield text


def identified(value: Value, identity: Identity) -> Value:
    """The value, in which each unknown that has no identity has its part of this one."""
    if not value.is_anonymous:
        return value
    data = value.data
    if type(data) is tuple:
        parts = [_identified_part(part, identity, step) for step, part in enumerate(data)]
        return rebuilt(value, tuple(parts))
    members = (data.attributes or {}) if type(data) is Unknown else data
    members = {name: _identified_part(part, identity, name) for name, part in members.items()}
    if value.is_open:
        return open_object(members, value.reason, data.identity or identity).marked(value.marks)
    return rebuilt(value, members if value.is_known else replace(data, identity=identity))


def _identified_part(part: Value, whole: Identity, step: Step) -> Value:
    return identified(part, whole.part(step)) if part.is_anonymous else part


def difference(old: Value | None, new: Value | None) -> Difference:
    """None stands for no value at all, which is as good as null."""
    if old is None or new is None:
        only = old or new
        if only is None or only.is_null:
            return Difference.SAME
        return Difference.CERTAIN if only.is_never_null else _of_unknown(new)
    if old is new:
        return Difference.SAME
    if _are_plain(old, new):
        return Difference.SAME if old.data == new.data else Difference.CERTAIN
    was = identity_of(old)
    now = identity_of(new)
    if was.digest == now.digest:
        return Difference.POSSIBLE if now.conditions else Difference.SAME
    return Difference.CERTAIN if _surely_differ(old, new) else _of_unknown(new)


def _are_plain(old: Value, new: Value) -> bool:
    """Whether Python can compare them, as it can most arguments. That spares two digests."""
    return type(old.data) is type(new.data) and type(old.data) in (str, int, bool)


def differ_in_type(old: Value | None, new: Value | None) -> bool:
    """Whether their types surely differ, which `difference` disregards."""
    if old is None or new is None or old.type == new.type:
        return False
    if not any(side.reason and side.type.has_any for side in (old, new)):
        return True
    if not all(type(side.data) in (tuple, dict) for side in (old, new)):
        return False
    if old.type.kind is not new.type.kind or old.type.names != new.type.names:
        return True
    return any(map(differ_in_type, old.elements, new.elements))


def _of_unknown(new: Value | None) -> Difference:
    if new and identity_of(new).after_apply:
        return Difference.KNOWN_AFTER_APPLY
    return Difference.POSSIBLE


def _surely_differ(old: Value, new: Value) -> bool:
    """Whether they differ whatever their unknown parts turn out to be."""
    if _are_plain(old, new):
        return bool(old.data != new.data)
    if identity_of(old).digest == identity_of(new).digest:
        return False
    if old.is_null or new.is_null:
        return old.is_never_null or new.is_never_null
    if old.is_open and new.is_open:
        shared = old.data.attributes.keys() & new.data.attributes.keys()
        return any(_surely_differ(old.data.attributes[n], new.data.attributes[n]) for n in shared)
    if not (old.is_known and new.is_known):
        return differ_in_known_text(old, new)
    if type(old.data) is dict and type(new.data) is dict:
        if old.data.keys() != new.data.keys():
            return True
        return any(map(_surely_differ, old.elements, new.elements))
    if type(old.data) is tuple and type(new.data) is tuple:
        # The unknown elements of a set have no fixed places, and may turn out equal.
        if any(side.type.kind is TypeKind.SET and side.reason for side in (old, new)):
            return False
        return len(old.data) != len(new.data) or any(map(_surely_differ, old.data, new.data))
    if old.type.kind in PRIMITIVES and new.type.kind in PRIMITIVES:
        # A provider may convert `1` and `"1"` to the same value.
        return _as_text(old) != _as_text(new)
    return True


def _as_text(value: Value) -> str:
    if value.type is NUMBER:
        return numbers.to_text(value.data)
    return str(value.data).lower() if isinstance(value.data, bool) else str(value.data)
