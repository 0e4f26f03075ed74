"""What `ignore_changes` leaves of a new value."""

from tfoverride.facts.lifecycle import MapKey
from tfoverride.providers.behaviour import Member
from tfoverride.syntax.parts import Path
from tfoverride.values.identity import difference
from tfoverride.values.types import ANY, STRUCTURES, TypeKind
from tfoverride.values.unknown import unique
from tfoverride.values.value import NULL, Value, object_value, rebuilt, tuple_value, unknown

_MAY_BE_A_MAP = "`ignore_changes` heeds `.name` only in an object, and this may be a map"


def with_old_part(
    old: Value | None, new: Value | None, path: Path, member: Member, is_element: bool = False
) -> Value | None:
    """The new value with the old one's part at `path`. `member` is what the index knows of it.

    The engines pass over a path that does not fit both values, as `tags.Name` fits no map.
    """
    if not path:
        return old
    either = new or old
    if either is None:
        return new
    step, rest = path[0], path[1:]
    is_map = _is_map(either, member)
    is_key = isinstance(step, MapKey)
    if is_key and is_map is False:
        # They heed a last key only in a map, and otherwise ignore the whole value.
        return new if rest else old
    if not all(side.is_known for side in (old, new) if side) or either.type.kind is TypeKind.SET:
        return new
    if type(either.data) is tuple:
        return _in_elements(old, new, path, member)
    if any(type(side.data) is not dict for side in (old, new) if side):
        return new
    was, now = (side.data.get(step) if side else None for side in (old, new))
    if rest or not is_key:
        # Only a last key may be missing. An object of the provider's has all of its attributes.
        is_missing = not (was and now) and (is_key or member.keeps_type)
        if is_missing or not (old and new) or (is_map and not is_key):
            return new
    part = with_old_part(was, now, rest, member if member.keeps_type else member.inner(str(step)))
    if is_map is None and not (is_key or is_element) and difference(now, part):
        part = unknown(ANY, _MAY_BE_A_MAP, identity=unique())
    members = {key: value for key, value in (new.data if new else {}).items() if key != step}
    if part:
        members[step] = part
    # To a provider, a map that had only ignored keys added is as good as none.
    if not (members or (new and (old or member.keeps_type))):
        return None
    return _with_parts(either, object_value(members))


def _is_map(value: Value, member: Member) -> bool | None:
    """Whether the provider takes a mapping as a map, or as an object. None if we cannot tell."""
    if member.keeps_type and value.type is not ANY:
        return value.type.kind is TypeKind.MAP
    if member.members is not None:
        return False
    return True if member.type.kind is TypeKind.MAP else None


def _in_elements(old: Value | None, new: Value | None, path: Path, member: Member) -> Value | None:
    if not (old and new and type(old.data) is tuple and type(new.data) is tuple):
        return new
    elements = list(new.data)
    for position, (was, now) in enumerate(zip(old.data, new.data, strict=False)):
        # A path may leave out the position of a single nested block.
        if path[0] == position or (isinstance(path[0], str) and not member.keeps_type):
            rest = path if isinstance(path[0], str) else path[1:]
            elements[position] = with_old_part(was, now, rest, member, is_element=True) or NULL
    return _with_parts(new, tuple_value(elements))


def _with_parts(value: Value, parts: Value) -> Value:
    """A value with other parts. A map or a list keeps its type."""
    return (
        parts.marked(value.marks) if value.type.kind in STRUCTURES else rebuilt(value, parts.data)
    )
