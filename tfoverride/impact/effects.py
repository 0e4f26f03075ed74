"""What differs in one instance between the two sides."""

from typing import NamedTuple

from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.impact.causes import Causes, Origins
from tfoverride.source import Span
from tfoverride.values.value import Value, same


class Change(NamedTuple):
    """A side is None where the argument is not set. An override sets a `direct` one itself."""

    before: Value | None
    after: Value | None
    may_change: bool
    direct: bool


class InstanceEffect(NamedTuple):
    """`action` is `added`, `removed`, `changed` or `may-change`.

    `block` is the address with no instance keys. `through` names the other overridden blocks
    that lead to the difference. `reason` says why a value, or the set of instances, is unknown.
    """

    address: str
    action: str
    arguments: dict[str, Change]
    through: tuple[str, ...]
    block: str
    at: Span
    reason: str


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
) -> tuple[Change, Origins] | None:
    """Compares one argument of an instance that exists on both sides."""
    setting = new or old
    assert setting
    before, after = old.value if old else None, new.value if new else None
    if not (_is_set(old) or _is_set(new)):
        return None
    is_alike = before is not None and after is not None and alike(before, after)
    if is_alike and not (setting.value.reason and causes.of(setting)):
        return None
    return Change(before, after, is_alike, bool(causes.written(setting))), causes.of(setting)


def lone_change(setting: EvaluatedSetting, is_added: bool, causes: Causes) -> Change | None:
    """One argument of an instance that only one side has."""
    if not _is_set(setting):
        return None
    before, after = (None, setting.value) if is_added else (setting.value, None)
    return Change(before, after, may_change=False, direct=bool(causes.written(setting)))


def _is_set(setting: EvaluatedSetting | None) -> bool:
    """Null is as good as no argument, and a `dynamic` block over nothing as no block."""
    if setting is None or setting.value.is_null:
        return False
    return setting.groups.get(setting.slot.path) != []


def alike(old: Value, new: Value) -> bool:
    """Whether they print the same. A list and a tuple can, and any two unknowns do."""
    if not (old.is_known and new.is_known):
        return not (old.is_known or new.is_known) and same(old, new)
    if old.is_null or new.is_null:
        return old.is_null and new.is_null
    if type(old.data) is dict and type(new.data) is dict:
        return old.data.keys() == new.data.keys() and all(map(alike, old.elements, new.elements))
    if type(old.data) is tuple and type(new.data) is tuple:
        return len(old.data) == len(new.data) and all(map(alike, old.data, new.data))
    return same(old, new)
