"""Finds what stands for the same object on the other side of a comparison."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
)
from tfoverride.facts.moves import InstancePath
from tfoverride.merge.slots import Entry, Slot
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, STRING, map_of
from tfoverride.values.unknown import unique
from tfoverride.values.value import Value, object_value, unknown

_TRIGGERS = Slot(("triggers",), is_meta=False)
_TRIGGERS_REPLACE = Slot(("triggers_replace",), is_meta=False)


class Twins:
    """Pairs the two sides of a comparison. Each method works in both directions.

    `moves` has the old and the new path of each instance whose address differs.
    """

    def __init__(
        self,
        before: ModuleInstance,
        after: ModuleInstance,
        moves: Iterable[tuple[InstancePath, InstancePath]] = (),
    ) -> None:
        self._old_root = before
        self._new_root = after
        self._new_paths = dict(moves)
        self._old_paths = {new: old for old, new in self._new_paths.items()}
        self._moved: dict[BlockInstance, BlockInstance | None] = {}
        self._modules: dict[ModuleInstance, ModuleInstance | None] = {before: after, after: before}

    def is_new(self, instance: BlockInstance) -> bool:
        return instance.module.evaluator is self._new_root.evaluator

    def moved(self, instance: BlockInstance) -> BlockInstance | None:
        """The twin of an instance, if that has another address."""
        if not self._new_paths:
            return None
        if instance not in self._moved:
            if self.is_new(instance):
                old = self._old_root.instance_at(self._old_paths.get(instance.path, ()))
                self._moved[instance] = old and _taken_over(old, instance)
            else:
                path = self._new_paths.get(instance.path, ())
                self._moved[instance] = self._new_root.instance_at(path)
        return self._moved[instance]

    def setting(self, setting: EvaluatedSetting) -> EvaluatedSetting | None:
        """None if the other side lacks the instance. A twin need not be written there."""
        twin = self.instance(setting.instance)
        if twin is None:
            return None
        if setting.slot == meta_arguments.ALL_INSTANCES and not twin.block.repetition:
            return None
        return twin.setting(setting.slot)

    def instance(self, instance: BlockInstance) -> BlockInstance | None:
        if moved := self.moved(instance):
            return moved
        block = self.block(instance.block)
        if block is None:
            return None
        if instance.is_unexpanded:
            return block.unexpanded
        return (block.instances or {}).get(instance.key)

    def block(self, block: EvaluatedBlock) -> EvaluatedBlock | None:
        module = self.module(block.module)
        return module.find(block.target.address) if module else None

    def module(self, module: ModuleInstance) -> ModuleInstance | None:
        if module not in self._modules:
            caller = self.instance(module.caller) if module.caller else None
            self._modules[module] = caller.entered if caller else None
        return self._modules[module]

    def is_surely_absent(self, instance: BlockInstance) -> bool:
        """For an instance with no twin: whether none can hide in unknown instances or modules."""
        if block := self.block(instance.block):
            return block.instances is not None
        caller = instance.module.caller
        if caller is None or self.module(instance.module):
            return True
        return self.instance(caller) is None and self.is_surely_absent(caller)


def _taken_over(old: BlockInstance, new: BlockInstance) -> BlockInstance:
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
