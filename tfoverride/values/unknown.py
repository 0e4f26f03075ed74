"""The identity of an unknown: which value it is, though we cannot tell what that value is."""

from __future__ import annotations

import os

# This is the `blake2b` of `hashlib`, which would first load all of OpenSSL.
from _blake2 import blake2b
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from typing import TypeAlias

from msgspec import Struct

from tfoverride.records import Record

# Past this many instances a condition names their blocks. Each of thousands of values could
# otherwise name thousands of instances.
_MOST_INSTANCES = 32


class Aspect(Enum):
    """A step into a collection that is no single key."""

    KEYS = "its keys, whatever they hold"
    ELEMENT = "any one of its elements"


Step: TypeAlias = str | int | Aspect


class Condition(Record):
    """That an instance is replaced. If `address` is that of its `block`, any instance will do."""

    address: str
    block: str


Conditions: TypeAlias = frozenset[Condition]
NO_CONDITIONS: Conditions = frozenset()


def any_condition(groups: Iterable[Conditions]) -> Conditions:
    conditions = NO_CONDITIONS.union(*groups)
    if len(conditions) > _MOST_INSTANCES:
        return frozenset(Condition(condition.block, condition.block) for condition in conditions)
    return conditions


class Identity(Struct, eq=False):
    """Which value an unknown is. Two with one `digest` are equal, unless a condition holds.

    `after_apply` names a new or changed instance for which a plan has to wait to know the value.
    `plan_knows_more` is set if it holds something that a plan would know and we do not.
    `parts` gives the identity of a key or an attribute, where one can stay while another changes.
    If that looks into the values of a `side`, the same digest may have other parts on another.
    A short string that is put together keeps its `pieces`, for a longer one that takes it in.
    """

    digest: bytes
    conditions: Conditions = NO_CONDITIONS
    after_apply: str = ""
    plan_knows_more: bool = True
    parts: Callable[[Step], Identity] | None = None
    side: object = None
    pieces: tuple[str | Identity, ...] = ()
    _known_parts: dict[Step, Identity] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self._key == other._key

    def __ne__(self, other: object) -> bool:
        # The one of `Struct` does not ask `__eq__`.
        return not self == other

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def _key(self) -> Hashable:
        return self.digest, self.conditions, self.after_apply

    def part(self, step: Step) -> Identity:
        if self._known_parts is None:
            self._known_parts = {}
        if step not in self._known_parts:
            found = self.parts(step) if self.parts else derived("part", self, step)
            self._known_parts[step] = found
        return self._known_parts[step]

    def with_parts(self, parts: Callable[[Step], Identity], side: object = None) -> Identity:
        side = side or self.side
        return Identity(
            self.digest, self.conditions, self.after_apply, self.plan_knows_more, parts, side
        )

    def unless(self, conditions: Conditions) -> Identity:
        """The same value, for as long as none of these instances is replaced."""
        if not conditions:
            return self
        merged = any_condition([self.conditions, conditions])
        return Identity(self.digest, merged, self.after_apply, self.plan_knows_more)


def derived(*operands: object, uses_all: bool = False) -> Identity:
    """The identity of what is worked out from others, and from plain data such as a name.

    Unless it `uses_all` of them, something that only a plan knows may pick among them. Then we
    cannot tell whether the result waits for the apply.
    """
    written = list(operands)
    conditions = []
    after_apply = ""
    plan_knows_more = False
    side = None
    for position, operand in enumerate(operands):
        if type(operand) is Identity:
            after_apply = after_apply or operand.after_apply
            plan_knows_more |= operand.plan_knows_more
            side = side or operand.side
            if operand.conditions:
                conditions.append(operand.conditions)
            written[position] = operand.digest
    if plan_knows_more and not uses_all:
        after_apply = ""
    digest = blake2b(repr(written).encode(), digest_size=16).digest()
    merged = any_condition(conditions) if conditions else NO_CONDITIONS
    return Identity(digest, merged, after_apply, plan_knows_more, None, side)


def named(*name: object) -> Identity:
    """The identity of something that comes from outside the files, such as a variable's value."""
    source = derived(*name)
    return Identity(source.digest, source.conditions)


def from_apply(source: str, *operands: object) -> Identity:
    """The identity of what no plan can know, such as the result of `timestamp()`."""
    return Identity(derived(source, *operands).digest, after_apply=source, plan_knows_more=False)


def unique() -> Identity:
    """The identity of a value that may differ from every other."""
    return Identity(os.urandom(16))


def one_of(selector: object, options: list[Identity]) -> Identity:
    """The identity of whichever option `selector` picks. A part of it is one of their parts."""

    def part(step: Step) -> Identity:
        return one_of(selector, [option.part(step) for option in options])

    return derived("one of", selector, *options).with_parts(part)
