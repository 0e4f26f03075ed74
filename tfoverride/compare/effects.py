"""What differs in one instance between the two sides."""

from typing import NamedTuple, TypeAlias

from tfoverride.compare.actions import Action
from tfoverride.compare.cause import NO_CAUSE, Cause
from tfoverride.compare.causes import Causes
from tfoverride.compare.sameness import alike, configured, with_same_attributes
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.facts.moves import Key
from tfoverride.module.address import Address
from tfoverride.source import Span
from tfoverride.values.value import Value

# Each module call above an instance and last its own block, with their instance keys.
InstancePath: TypeAlias = tuple[tuple[Address, Key], ...]


class ArgumentChange(NamedTuple):
    """How one argument of an instance differs. A side is None where the argument is not set."""

    before: Value | None
    after: Value | None
    # The sides look the same, but something behind their unknown parts differs.
    may_change: bool
    # Its own text differs, and not only something that it refers to.
    direct: bool
    cause: Cause = NO_CAUSE


class InstanceEffect(NamedTuple):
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
    # Nothing happens to it unless one of these instances is replaced.
    only_if_replaced: tuple[str, ...] = ()
    # The instances in its `replace_triggered_by` that replace it, or that may.
    triggered_by: tuple[str, ...] = ()
    # The address that a moved instance had.
    moved_from: str | None = None
    # What a `removed` block says of the object, if there is such a block.
    keeps_object: bool | None = None
    # The argument paths that force its replacement, and those that may.
    forced_by: tuple[str, ...] = ()
    may_be_forced_by: tuple[str, ...] = ()
    # The arguments that differ and that `ignore_changes` covers.
    ignored: tuple[str, ...] = ()
    # A replacement creates the new object before it destroys the old one.
    create_first: bool = False


class ExpansionChange(NamedTuple):
    """A block whose instance keys differ. A key is written as in an address: `[2]`."""

    block: str
    at: Span
    argument: str
    before: list[str]
    after: list[str]
    through: tuple[str, ...]


def change_of(
    old: EvaluatedSetting | None, new: EvaluatedSetting | None, causes: Causes
) -> ArgumentChange | None:
    """Compares one argument of an instance that exists on both sides."""
    setting = new or old
    assert setting
    before = _shown(old)
    after = _shown(new)
    is_alike = alike(configured(old), configured(new))
    if before and after and not is_alike and setting.block.type == "output":
        before, after = with_same_attributes(before, after)
        is_alike = alike(before, after)
    if is_alike and not (setting.value.reason and causes.of(setting)):
        return None
    return ArgumentChange(
        before=before,
        after=after,
        may_change=is_alike,
        direct=causes.is_in_diff(setting),
        cause=causes.of(setting),
    )


def _shown(setting: EvaluatedSetting | None) -> Value | None:
    """Nested blocks are shown without their null arguments, which are no part of a change."""
    if setting is None:
        return None
    return configured(setting) or setting.value


def lone_change(setting: EvaluatedSetting, is_added: bool, causes: Causes) -> ArgumentChange | None:
    """One argument of an instance that only one side has."""
    value = configured(setting)
    if value is None:
        return None
    direct = causes.is_in_diff(setting)
    if is_added:
        return ArgumentChange(None, value, may_change=False, direct=direct)
    return ArgumentChange(value, None, may_change=False, direct=direct)
