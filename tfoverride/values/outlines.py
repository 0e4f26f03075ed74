"""The known text of a string that is not wholly known, such as a policy with one unknown ARN.

The engines keep no such thing, so an outline never decides the result of an expression. It only
lets us tell that the string changes, and show how.
"""

from tfoverride.records import replace
from tfoverride.values.value import Unknown, Value, from_python, rebuilt

# Stands for each unknown part. No string of the language can hold half a surrogate pair.
GAP = "\ud800"
# Past this, an outline is dropped: it must not bring an evaluation to a limit.
LONGEST_OUTLINE = 200_000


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
