"""What can be said about a value that is not wholly known: its bounds, equality and known text.

An outline is the known text of a string, such as a policy with one unknown ARN. The engines keep no
such thing, so it never decides the result of an expression. It only tells how the string changes.
"""

from tfoverride.records import replace
from tfoverride.values import numbers
from tfoverride.values.equality import same
from tfoverride.values.numbers import INFINITY, Number
from tfoverride.values.text import graphemes, nfc
from tfoverride.values.types import (
    COLLECTIONS,
    NUMBER,
    STRING,
    STRUCTURES,
    Type,
    TypeKind,
    conforms,
)
from tfoverride.values.value import (
    Unknown,
    Value,
    from_python,
    list_value,
    map_value,
    number,
    rebuilt,
    set_value,
    unknown,
)

_ENDS_A_CHARACTER = frozenset("-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'")
# Stands for each unknown part. No string of the language can hold half a surrogate pair.
GAP = "\ud800"
# Past this, an outline is dropped: it must not bring an evaluation to a limit.
LONGEST_OUTLINE = 200_000


def length_range(value: Value) -> tuple[int, int | None]:
    """The fewest and most elements that a collection, tuple or object can have."""
    if value.type.kind is TypeKind.TUPLE and not value.is_known and value.data.retyped:
        return 0, None
    if value.type.kind in STRUCTURES:
        return len(value.type.parts), len(value.type.parts)
    if not value.is_known:
        return value.data.low or 0, value.data.high
    count = len(value.data or ())
    if value.type.kind is TypeKind.SET and value.reason:
        # The unknown elements may turn out to be duplicates.
        return min(count, 1), count
    return count, count


def has_known_length(value: Value) -> bool:
    """Whether a collection is known, and is no set whose unknown elements may coincide."""
    fewest, most = length_range(value)
    return value.is_known and fewest == most


def number_range(value: Value) -> tuple[Number, Number]:
    if value.is_known and not value.is_null:
        return value.data, value.data
    low = numbers.negate(INFINITY)
    high: Number = INFINITY
    if not value.is_null and value.data.low is not None:
        low = value.data.low
    if not value.is_null and value.data.high is not None:
        high = value.data.high
    return low, high


def bounded(
    of: Type, reason: str, low: Number, high: Number | None, *, not_null: bool = True
) -> Value:
    """An unknown number or collection, or a known one if the bounds leave no choice."""
    if not_null and high is not None and numbers.compare(low, high) == 0:
        if of is NUMBER:
            return number(low)
        elements = [unknown(of.element, reason)] * numbers.truncate(low)
        if of.kind is TypeKind.LIST:
            return list_value(of.element, elements)
        if of.kind is TypeKind.SET and len(elements) <= 1:
            return set_value(of.element, elements)
        if not elements:
            return map_value(of.element, {})
    return unknown(of, reason, not_null=not_null, low=low, high=high)


def starting_with(prefix: str, reason: str) -> Value:
    """An unknown string. The prefix loses its last character if what follows could alter it."""
    prefix = nfc(prefix)
    if prefix and prefix[-1] not in _ENDS_A_CHARACTER:
        prefix = prefix.removesuffix(graphemes(prefix)[-1])
    return unknown(STRING, reason, not_null=True, prefix=prefix)


def equal(left: Value, right: Value) -> bool | None:
    """The `==` of the language. `None` if it cannot be told yet."""
    if not left.is_known:
        could_be_equal = not right.is_known or _could_be(left, right)
        return None if could_be_equal else False
    if not right.is_known:
        return None if _could_be(right, left) else False
    if left.is_null or right.is_null:
        return left.is_null and right.is_null
    if not (left.reason or right.reason):
        return same(left, right)
    if _lacks_type(left) or _lacks_type(right):
        return None if _may_match(left.type, right.type) else False
    if left.type != right.type:
        return False
    if left.type.kind is TypeKind.SET:
        return None
    if len(left.data) != len(right.data):
        return False
    if left.type.kind is TypeKind.MAP and left.data.keys() != right.data.keys():
        return False
    # As in the engines, the first pair that is not surely equal decides.
    for verdict in map(equal, left.elements, right.elements):
        if verdict is not True:
            return verdict
    return True


def _lacks_type(value: Value) -> bool:
    return value.type.has_any and (not value.is_known or any(map(_lacks_type, value.elements)))


def _may_match(left: Type, right: Type) -> bool:
    return conforms(left, right) or conforms(right, left) or (left.has_any and right.has_any)


def _could_be(pending: Value, known: Value) -> bool:
    if known.is_null:
        return not pending.is_never_null
    if _lacks_type(known):
        fits = _may_match(known.type, pending.type)
    else:
        fits = conforms(known.type, pending.type)
    if not fits:
        return bool(pending.data.retyped)
    if pending.type is STRING:
        return bool(known.data.startswith(pending.data.prefix))
    if pending.type is NUMBER:
        least, most = number_range(pending)
        return numbers.compare(least, known.data) <= 0 <= numbers.compare(most, known.data)
    if pending.type.kind in COLLECTIONS:
        low, high = length_range(pending)
        fewest, count = length_range(known)
        return low <= (count or 0) and (high is None or fewest <= high)
    return True


def outline_of(value: Value) -> str:
    """The text of a string with a `GAP` for each unknown part, or "" if none of it is known."""
    if type(value.data) is Unknown:
        return value.data.outline
    return ""


def outlined(pending: Value, outline: str) -> Value:
    """An unknown string that has no marks yet, with this outline."""
    if len(outline) > LONGEST_OUTLINE or not outline.strip(GAP):
        return pending
    return rebuilt(pending, replace(pending.data, outline=outline))


def with_gaps(value: Value) -> Value:
    """A known stand-in to encode, in which each unknown has become its outline or a `GAP`."""
    if value.is_wholly_known:
        return value
    if not value.is_known:
        return from_python(outline_of(value) or GAP)
    if isinstance(value.data, dict):
        return from_python({name: with_gaps(part) for name, part in value.data.items()})
    return from_python([with_gaps(part) for part in value.data])


def differ_in_known_text(old: Value, new: Value) -> bool:
    """Whether two strings, of which one or both are unknown, differ in what is known of them."""
    for known, pending in ((old, new), (new, old)):
        if known.is_known:
            return isinstance(known.data, str) and not known.data.startswith(pending.data.prefix)
    old_outline = outline_of(old)
    new_outline = outline_of(new)
    if not (old_outline and new_outline):
        return False
    return not (_may_read_as(old_outline, new_outline) or _may_read_as(new_outline, old_outline))


def _may_read_as(outline: str, text: str) -> bool:
    """Whether the gaps of an outline could be filled to give this text."""
    first, *others = outline.split(GAP)
    if not others or not text.startswith(first):
        return outline == text
    position = len(first)
    for piece in others[:-1]:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text.endswith(others[-1], position)
