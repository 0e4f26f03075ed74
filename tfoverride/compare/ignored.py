"""What `ignore_changes` leaves of a new value."""

from tfoverride.facts.lifecycle import MapKey, fits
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
    either = new or old
    if not (path and either):
        return old
    is_key = isinstance(path[0], MapKey)
    is_fit = fits(path[0], member.is_map(either.type))
    if is_fit is False:
        # They heed a last key only in a map, and otherwise ignore the whole value.
        return old if is_key and len(path) == 1 else new
    forms = {type(side.data) for side in (old, new) if side}
    if old and new and forms == {tuple} and new.type.kind is not TypeKind.SET:
        return _in_elements(old, new, path, member)
    if forms != {dict}:
        return new
    # What a provider keeps in a list is most likely a block, and so an object.
    return _in_mapping(old, new, path, member, is_sure=is_fit or is_key or is_element)


def _in_elements(old: Value, new: Value, path: Path, member: Member) -> Value:
    elements = list(new.data)
    for position, (was, now) in enumerate(zip(old.data, new.data, strict=False)):
        # A path may leave out the position of a single nested block.
        if path[0] == position or (isinstance(path[0], str) and not member.keeps_type):
            rest = path if isinstance(path[0], str) else path[1:]
            elements[position] = with_old_part(was, now, rest, member, is_element=True) or NULL
    return _with_parts(new, tuple_value(elements))


def _in_mapping(
    old: Value | None, new: Value | None, path: Path, member: Member, is_sure: bool
) -> Value | None:
    """Unless it `is_sure` that the first step fits, it is unknown what becomes of that part."""
    step, rest = path[0], path[1:]
    is_key = isinstance(step, MapKey)
    was, now = (side.data.get(step) if side else None for side in (old, new))
    # Only a last key may be missing. An object of the provider's has all of its attributes.
    needed = (was, now) if is_key or member.keeps_type else (old, new)
    if (rest or not is_key) and not all(needed):
        return new
    part = with_old_part(was, now, rest, member.inner(str(step)))
    if not is_sure and difference(now, part):
        part = unknown(ANY, _MAY_BE_A_MAP, identity=unique())
    members = {key: value for key, value in (new.data if new else {}).items() if key != step}
    if part:
        members[step] = part
    # To most providers, a map that had only ignored keys added is as good as none.
    if not (members or (new and (old or member.keeps_empty))):
        return None
    return _with_parts(new or old or NULL, object_value(members))


def _with_parts(value: Value, parts: Value) -> Value:
    """A value with other parts. A map or a list keeps its type."""
    if value.type.kind in STRUCTURES:
        return parts.marked(value.marks)
    return rebuilt(value, parts.data)
