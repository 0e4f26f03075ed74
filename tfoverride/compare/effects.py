"""The records of a comparison: what happens to each instance, and how its arguments differ."""

from enum import StrEnum
from typing import Any

from tfoverride.facts.moves import InstancePath, Key
from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.values.value import Value

# The types of block that have effects, in the order of a plan.
LISTED_TYPES = ("data", "ephemeral", "resource", "action", "module", "output")


class Action(StrEnum):
    """The `action` of an effect. The values are public."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    # What differs is unknown on both sides.
    MAY_CHANGE = "may-change"
    # Destroyed and created again, if the instance exists.
    REPLACED = "replaced"
    # `ignore_changes` covers every argument that differs.
    IGNORED = "ignored"
    # By a `moved` block.
    MOVED = "moved"


class ArgumentChange(Record):
    """How one argument of an instance differs. A side is None where the argument is not set.

    One named `provider.NAME` is a setting of the provider configuration that the instance gets.
    """

    before: Value | None
    after: Value | None
    # The sides look the same, but something behind their unknown parts may differ.
    may_change: bool = False
    # The diff of the source shows it already.
    direct: bool = False
    # It differs only if one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()
    # The provider plans nothing for it, unless it makes a new object.
    is_disregarded: bool = False


class InstanceEffect(Record):
    """What happens to one resource instance, root output or call of an unread module."""

    address: str
    path: InstancePath
    action: Action
    arguments: dict[str, ArgumentChange]
    # The other blocks in which the difference starts.
    through: tuple[str, ...]
    # The address with no instance keys.
    block: str
    at: Span
    # Why a value, or the set of instances, is unknown.
    reason: str
    # The first of the overridden or edited lines that cause it.
    cause_at: Span | None = None
    # Nothing happens to it unless one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()
    # The instances in its `replace_triggered_by` that replace it, or that may.
    triggered_by: tuple[str, ...] = ()
    # The address that a moved instance had, and on its removal the address that it gets.
    moved_from: str | None = None
    moved_to: str | None = None
    # Whether the object outlives its removal, if a `removed` block or a move says.
    keeps_object: bool | None = None
    # An `import` block names the added instance, so a plan adopts an object and creates none.
    is_imported: bool = False
    # The argument paths that force its replacement, and those that may.
    forced_by: tuple[str, ...] = ()
    may_be_forced_by: tuple[str, ...] = ()
    # What makes the arguments in `forced_by` differ: other instances, or else some of `through`.
    forced_through: tuple[str, ...] = ()
    # The arguments that differ and that `ignore_changes` covers.
    ignored: tuple[str, ...] = ()
    # A replacement creates the new object before it destroys the old one.
    create_first: bool = False
    # It is a resource of a type that the index lacks, so any change may replace it.
    is_unindexed: bool = False
    # It is `changed` only by an unknown, which may turn out to be the other side's value.
    may_be_same: bool = False
    # Only the new side has its block, and it is unknown whether that has any instance.
    may_be_added: bool = False


class ExpansionChange(Record):
    """A block whose instance keys differ. A key is written as in an address: `[2]`."""

    # Its address, with and without the keys of the calls that it is in.
    block: str
    name: str
    at: Span
    argument: str
    before: list[str]
    after: list[str]
    through: tuple[str, ...]


def plan_order(path: InstancePath) -> list[Any]:
    """Sorts as a plan does: a module's resources, then its calls, and the outputs last."""
    return [
        (LISTED_TYPES.index(address.type), address.names, _key_order(key)) for address, key in path
    ]


def _key_order(key: Key) -> tuple[int, int | str]:
    if isinstance(key, int):
        return 1, key
    if isinstance(key, str):
        return 2, key
    return 0, 0
