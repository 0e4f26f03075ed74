"""Finds what has the same address on the other side of a comparison."""

from collections.abc import Mapping

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
)


class Twins:
    """Pairs the two sides of a comparison. Each method works in both directions."""

    def __init__(
        self,
        before: ModuleInstance,
        after: ModuleInstance,
        moved: Mapping[BlockInstance, BlockInstance] | None = None,
    ) -> None:
        """`moved` pairs instances whose addresses differ."""
        moved = moved or {}
        self._moved = {**moved, **{one: other for other, one in moved.items()}}
        self._moved_blocks: dict[EvaluatedBlock, EvaluatedBlock] = {}
        for one, other in {(one.block, other.block) for one, other in self._moved.items()}:
            if self._keeps_keys(one, other):
                self._moved_blocks[one] = other
        self._modules: dict[ModuleInstance, ModuleInstance | None] = {before: after, after: before}
        self._after = after.context

    def setting(self, setting: EvaluatedSetting) -> EvaluatedSetting | None:
        """None if the other side lacks the instance. A twin need not be written there."""
        twin = self.instance(setting.instance)
        if twin is None:
            return None
        if setting.slot == meta_arguments.ALL_INSTANCES and not twin.block.repetition:
            return None
        return twin.setting(setting.slot)

    def instance(self, instance: BlockInstance) -> BlockInstance | None:
        if instance in self._moved:
            return self._moved[instance]
        block = self.block(instance.block)
        if block is None:
            return None
        if instance.is_unexpanded:
            return block.unexpanded
        return (block.instances or {}).get(instance.key)

    def old_and_new(self, instance: BlockInstance) -> tuple[BlockInstance, BlockInstance] | None:
        """An instance and its twin, with the one from `before` first."""
        twin = self.instance(instance)
        if twin is None:
            return None
        if instance.context is self._after:
            return twin, instance
        return instance, twin

    def _keeps_keys(self, one: EvaluatedBlock, other: EvaluatedBlock) -> bool:
        """Whether each key that both blocks have is moved from one to the other."""
        if one.instances is None or other.instances is None:
            return one.instances is other.instances
        keys = one.instances.keys() & other.instances.keys()
        return all(self._moved.get(one.instances[key]) is other.instances[key] for key in keys)

    def block(self, block: EvaluatedBlock) -> EvaluatedBlock | None:
        module = self._module(block.module)
        twin = module.find(block.target.address) if module else None
        return twin or self._moved_blocks.get(block)

    def _module(self, module: ModuleInstance) -> ModuleInstance | None:
        if module not in self._modules:
            twin = None
            caller = self.instance(module.caller) if module.caller else None
            if caller and isinstance(child := caller.block.child, ModuleCall):
                twin = caller.enter(child)
            self._modules[module] = twin
        return self._modules[module]
