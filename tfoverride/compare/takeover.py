"""What becomes of an object that a `moved` block gives to another type of resource."""

from contextlib import suppress
from copy import copy

from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, EvaluatedSetting
from tfoverride.merge.slots import Entry, Slot
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, STRING, map_of
from tfoverride.values.unknown import unique
from tfoverride.values.value import Value, object_value, unknown

_TRIGGERS = Slot(("triggers",), is_meta=False)
_TRIGGERS_REPLACE = Slot(("triggers_replace",), is_meta=False)


def taken_over(old: BlockInstance, new: BlockInstance) -> BlockInstance:
    """The old instance, with its arguments as the new one's type of resource has them."""
    types = (old.target.address.names[0], new.target.address.names[0])
    if types != ("null_resource", "terraform_data") or not old.block.entry(_TRIGGERS):
        return old
    return _AsTerraformData(old)


class _AsTerraformData(BlockInstance):
    """A `null_resource` whose `triggers` have become `triggers_replace`."""

    def __init__(self, old: BlockInstance) -> None:
        super().__init__(_WithTriggersReplace(old.module, old.target), old.key)
        self._old = old

    @property
    def slots(self) -> list[Slot]:
        return [_TRIGGERS_REPLACE]

    def setting(self, slot: Slot) -> EvaluatedSetting:
        if slot != _TRIGGERS_REPLACE:
            return self._old.setting(slot)
        setting = copy(self._old.setting(_TRIGGERS))
        setting.block, setting.slot = self.block, slot
        setting.value = _as_object(setting.value).marked(setting.value.marks)
        return setting


class _WithTriggersReplace(EvaluatedBlock):
    def entry(self, slot: Slot) -> Entry | None:
        return super().entry(_TRIGGERS if slot == _TRIGGERS_REPLACE else slot)


def _as_object(triggers: Value) -> Value:
    if triggers.is_null:
        return triggers
    if type(triggers.data) is dict:
        with suppress(ConversionError):
            return object_value(convert(triggers, map_of(STRING)).data)
    # We cannot tell whether an unknown has that type.
    return unknown(ANY, triggers.reason or "it is no map", identity=unique())
