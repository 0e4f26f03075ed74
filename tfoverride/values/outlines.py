"""The known text of a string that is not wholly known, such as a policy with one unknown ARN.

The engines keep no such thing, so an outline never decides the result of an expression. It only
lets us tell that the string changes, and show how.
"""

from tfoverride.values.value import Unknown, Value, from_python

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
    return Value(pending.type, pending.data._replace(outline=outline), reason=pending.reason)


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
    """Whether two unknown strings differ in what is known of both."""
    old_outline = outline_of(old)
    new_outline = outline_of(new)
    return bool(old_outline and new_outline) and old_outline != new_outline
