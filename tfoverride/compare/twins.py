"""Finds what stands for the same object on the other side of a comparison."""

from collections.abc import Iterable

from tfoverride.compare.takeover import taken_over
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
)
from tfoverride.facts.moves import InstancePath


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
                self._moved[instance] = old and taken_over(old, instance)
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
