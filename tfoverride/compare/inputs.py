"""The root module's inputs at two revisions."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.inputs import Given
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.terragrunt.inputs import Input
from tfoverride.values.identity import difference, identity_of
from tfoverride.values.value import Value


def edited_inputs(old: Configuration, new: Configuration) -> dict[str, Given | None]:
    """Each variable that is given something else than before, with what it is given now."""
    had = old.inputs.given
    has = new.inputs.given
    names = [name for name in {**has, **had} if _meaning(had.get(name)) != _meaning(has.get(name))]
    if difference(old.inputs.others, new.inputs.others):
        # The inputs whose names are not known may set any other variable.
        declared = (variable.address.names[0] for variable in new.root.of_type("variable"))
        names += [name for name in declared if name not in has]
    return {name: has.get(name) for name in names}


class BeatenEdit(NamedTuple):
    """An edit of the value that `origin` gives a variable, where `winner` gives one later."""

    name: str
    origin: str
    winner: str


def beaten_edits(old: Configuration, new: Configuration) -> Iterator[BeatenEdit]:
    had = {(name, given.origin): given for name, given in old.inputs.every}
    has = {(name, given.origin): given for name, given in new.inputs.every}
    edited = edited_inputs(old, new)
    for (name, origin), given in has.items():
        winner = new.inputs.given.get(name, given)
        # A value that has only moved to another file, or caught up with the winner, is not lost.
        is_lost = _meaning(given) not in (_meaning(had.get((name, origin))), _meaning(winner))
        if is_lost and name not in edited:
            yield BeatenEdit(name, origin, winner.origin)


class UnitEdit(NamedTuple):
    """One setting of a Terragrunt unit at two revisions. A side is None where it is not set."""

    name: str
    before: Input | None
    after: Input | None


def has_unread_unit(old: Configuration, new: Configuration) -> bool:
    return any(side.setup.unit and side.setup.unit.is_unread for side in (old, new))


def unit_edits(old: Configuration, new: Configuration) -> Iterator[UnitEdit]:
    if has_unread_unit(old, new):
        return
    had, has = (side.setup.unit.settings if side.setup.unit else {} for side in (old, new))
    for name in {**has, **had}:
        before, after = had.get(name), has.get(name)
        if difference(before and before.value, after and after.value):
            yield UnitEdit(name, before, after)


def _meaning(given: Given | None) -> Hashable:
    if given is None:
        return None
    if isinstance(given.written, str):
        return given.written
    if isinstance(given.written, Value):
        return identity_of(given.written).digest
    return expression_meaning(given.written)
