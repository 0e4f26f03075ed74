"""Whether two values print the same, which `difference` does not ask."""

from collections.abc import Iterable

from tfoverride.lang.access import get_attribute
from tfoverride.values.equality import remembering, same
from tfoverride.values.ranges import outline_of
from tfoverride.values.value import Value, object_value, open_object, tuple_value


def alike(old: Value | None, new: Value | None) -> bool:
    """Whether they print the same. A list and a tuple can, and so can two unknowns."""
    if old is None or new is None:
        return old is new
    return _alike(old, new)


@remembering
def _alike(old: Value, new: Value) -> bool:
    if old.is_open and new.is_open:
        return _alike(object_value(old.data.attributes), object_value(new.data.attributes))
    if old.is_known != new.is_known:
        return False
    if not old.is_known:
        outlines = (outline_of(old), outline_of(new))
        return not all(outlines) or outlines[0] == outlines[1]
    if old.is_null or new.is_null:
        return old.is_null and new.is_null
    if type(old.data) is dict and type(new.data) is dict:
        return old.data.keys() == new.data.keys() and all(map(_alike, old.elements, new.elements))
    if type(old.data) is tuple and type(new.data) is tuple:
        return len(old.data) == len(new.data) and all(map(_alike, old.data, new.data))
    return same(old, new)


def with_same_attributes(old: Value, new: Value) -> tuple[Value, Value]:
    """Both values, with an unknown for each attribute that only the other is known to have.

    Without a schema, a resource lists only some of its attributes. The rest are not unset.
    """
    if old.is_wholly_known or new.is_wholly_known or alike(old, new):
        return old, new
    if old.is_open and new.is_open:
        names = {**old.data.attributes, **new.data.attributes}
        return _listing(old, names), _listing(new, names)
    if type(old.data) is dict and type(new.data) is dict:
        before = dict(old.data)
        after = dict(new.data)
        for name in before.keys() & after.keys():
            before[name], after[name] = with_same_attributes(before[name], after[name])
        return object_value(before).marked(old.marks), object_value(after).marked(new.marks)
    if type(old.data) is tuple and type(new.data) is tuple and len(old.data) == len(new.data):
        olds, news = zip(*map(with_same_attributes, old.data, new.data), strict=True)
        return tuple_value(olds).marked(old.marks), tuple_value(news).marked(new.marks)
    return old, new


def _listing(resource: Value, names: Iterable[str]) -> Value:
    attributes = {name: get_attribute(resource.without(), name) for name in names}
    return open_object(attributes, resource.reason, resource.data.identity).marked(resource.marks)
