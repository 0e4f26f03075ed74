"""The root module's inputs at two revisions."""

from collections.abc import Hashable

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.inputs import Given
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.values.printing import to_plain
from tfoverride.values.value import Value


def edited_inputs(old: Configuration, new: Configuration) -> dict[str, Given | None]:
    """Each variable that is given something else than before, with what it is given now."""
    had = old.inputs.given
    has = new.inputs.given
    names = {**has, **had}
    return {
        name: has.get(name) for name in names if _meaning(had.get(name)) != _meaning(has.get(name))
    }


def _meaning(given: Given | None) -> Hashable:
    if given is None:
        return None
    if isinstance(given.written, str):
        return given.written
    if isinstance(given.written, Value):
        return repr(to_plain(given.written, reveal=True))
    return expression_meaning(given.written)
