"""The unit of evaluation: one setting of one instance, with a record of what it read."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import Failure
from tfoverride.lang.scope import Scope
from tfoverride.merge.slots import Slot
from tfoverride.syntax.body import Argument
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, unknown

if TYPE_CHECKING:
    from tfoverride.evaluate.instances import Instance

_UNDER_WAY = unknown(ANY, "it depends on itself")


class Read(NamedTuple):
    """`steps` lead to the part of the cell's value that was used."""

    cell: EvaluatedSetting
    steps: tuple[str | int, ...] = ()


class Loop(NamedTuple):
    """The `for_each` of a `dynamic` block, as it was evaluated."""

    argument: Argument
    scope: Scope
    collection: Value
    reads: list[Read]


class Nested(NamedTuple):
    """One nested block. A generated one has the `loop`, `key` and `element` that it came from."""

    value: Value
    loop: Loop | None = None
    key: Value | None = None
    element: Value | None = None


class Trace:
    """What one computation met on its way.

    `failure` is its own, or else one of something that it read. It is `approximate` if it read
    a value that a provider may convert to another type, and `untyped` if it read an unknown
    whose type the engine has but we lack.
    """

    __slots__ = ("approximate", "failure", "reads", "untyped")

    def __init__(self) -> None:
        self.reads: list[Read] = []
        self.failure: Failure | None = None
        self.approximate = self.untyped = False

    def read(self, cell: EvaluatedSetting, steps: tuple[str | int, ...] = ()) -> Value:
        self.reads.append(Read(cell, steps))
        self.failure = self.failure or cell.failure
        self.approximate |= cell.approximate
        self.untyped |= cell.untyped or bool(cell.value.reason and cell.value.type.has_any)
        return cell.value


class EvaluatedSetting(Trace):
    """`settings` are the slots whose text went into the value.

    `groups` has the nested blocks whose order counts, by the names and positions that lead there.
    """

    __slots__ = ("groups", "instance", "settings", "slot", "value")

    def __init__(self, instance: Instance, slot: Slot) -> None:
        super().__init__()
        self.instance = instance
        self.slot = slot
        self.settings: tuple[Slot, ...] = (slot,)
        self.value = _UNDER_WAY
        self.groups: dict[tuple[str | int, ...], list[Nested]] = {}

    @property
    def is_constant(self) -> bool:
        """Whether it used nothing but literals, and an unknown `each` or `count`."""
        instance = self.instance
        is_keyed = isinstance(instance.key, int | str)
        return not is_keyed and all(
            cell.instance is instance and cell.slot == meta_arguments.EXPANSION
            for cell, _ in self.reads
        )
