"""Tells whether two values are equal as far as they are known."""

from collections.abc import Callable
from functools import wraps

from tfoverride.values.types import PRIMITIVES
from tfoverride.values.value import Value, content_key, object_value

_LARGE = 64


def remembering(compare: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    """Make a comparison go through two large values once, however many instances hold them."""

    @wraps(compare)
    def remembered(left: Value, right: Value) -> bool:
        if left.size < _LARGE:
            return compare(left, right)
        if left.comparisons is None:
            left.comparisons = {}
        key = (compare, right)
        if key not in left.comparisons:
            left.comparisons[key] = compare(left, right)
        return left.comparisons[key]

    return remembered


@remembering
def same(left: Value, right: Value) -> bool:
    """Equal in type and content, whatever the marks. Unknowns differ only in what is known."""
    if left.is_wholly_known and right.is_wholly_known and left.type != right.type:
        return False
    return _same_content(left, right)


def _same_content(left: Value, right: Value) -> bool:
    if left.is_open and right.is_open:
        return same(object_value(left.data.attributes), object_value(right.data.attributes))
    if not (left.is_known or right.is_known):
        return bool(left.data.outline == right.data.outline)
    if not (left.is_known and right.is_known):
        return False
    if left.type.kind != right.type.kind or left.is_null != right.is_null:
        return False
    if left.is_null or left.type.kind in PRIMITIVES:
        return content_key(left) == content_key(right)
    return left.data is right.data or (
        len(left.data) == len(right.data)
        and (type(left.data) is tuple or left.data.keys() == right.data.keys())
        and all(map(_same_content, left.elements, right.elements))
    )
