"""Why a value differs between the two sides: the overrides that its differing inputs lead to."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
    Read,
)
from tfoverride.impact.affected import Affected
from tfoverride.merge.slots import Slot
from tfoverride.source import Span
from tfoverride.values.value import Value, same

# Each overridden block's address, and the override's own line.
Origins: TypeAlias = dict[str, Span]

# The built-in provider replaces an instance, and so gives it a new `id`, for one argument only.
_BUILT_IN_INPUTS = {("terraform_data", "id"): Slot(("triggers_replace",), is_meta=False)}


class Causes:
    """A value with no causes is the same on both sides, even where it is unknown."""

    def __init__(self, before: Evaluation, after: Evaluation, affected: Affected) -> None:
        self._affected = affected
        roots = before.root_instance, after.root_instance
        self._twins: dict[ModuleInstance, ModuleInstance | None] = dict((roots, roots[::-1]))
        self._found: dict[EvaluatedSetting, Origins] = {}
        self._parts: dict[Read, Origins] = {}

    def of(self, setting: EvaluatedSetting) -> Origins:
        if setting not in self._found:
            # Stands in until the answer is known, in case a setting leads back to itself.
            self._found[setting] = {}
            twin = self._twin_setting(setting)
            found = self._explain(setting, twin)
            self._found |= {each: found for each in (setting, twin) if each}
        return self._found[setting]

    def of_reads(self, reads: Iterable[Read]) -> Origins:
        found: Origins = {}
        for read in dict.fromkeys(reads):
            found |= self._of_read(read)
        return found

    def of_existence(self, block: EvaluatedBlock) -> Origins:
        """Why a block has instances on one side that it lacks on the other."""
        twin = self.twin_block(block)
        if twin:
            return self.of(block.expansion)
        return self._of_module(block.module)

    def _of_module(self, module: ModuleInstance) -> Origins:
        """Why a module is missing on the other side, or is another one there."""
        caller = module.caller
        if caller is None:
            return {}
        if self._twin_instance(caller) is None:
            return self.of_existence(caller.block)
        unexpanded = caller.block.unexpanded
        found = self.of(unexpanded.setting(meta_arguments.SOURCE)) | self.of(
            unexpanded.setting(meta_arguments.VERSION)
        )
        return found or self._of_module(caller.block.module)

    def _of_read(self, read: Read) -> Origins:
        setting, steps = read
        block = setting.block
        if not self._affected.touches(block.call.path, block.target.address):
            return {}
        if not steps:
            return self.of(setting)
        if read not in self._parts:
            self._parts[read] = self._of_part(setting, steps)
        return self._parts[read]

    def _of_part(self, setting: EvaluatedSetting, steps: tuple[str | int, ...]) -> Origins:
        twin = self._twin_setting(setting)
        if twin and setting.slot == meta_arguments.COMPUTED:
            slot = _BUILT_IN_INPUTS.get((setting.block.target.address.names[0], str(steps[0])))
            return self.of(setting.instance.setting(slot) if slot else setting)
        if twin and _is_settled(_part(setting.value, steps), _part(twin.value, steps)):
            return {}
        return self.of(setting)

    def _explain(self, setting: EvaluatedSetting, twin: EvaluatedSetting | None) -> Origins:
        if twin is None:
            return self.of_existence(setting.block)
        if _is_settled(setting.value, twin.value):
            return {}
        block = setting.block
        found = self._started(setting) | self._started(twin)
        if block.target is not twin.instance.block.target:
            found |= self._of_module(block.module)
        if setting.slot == meta_arguments.COMPUTED:
            return found | self.of_reads(map(Read, self._inputs(setting.instance, twin.instance)))
        return found | self.of_reads(setting.reads + twin.reads)

    def written(self, setting: EvaluatedSetting) -> Origins:
        """The setting's own block, if the text that the value comes from differs."""
        return self._started(setting, only_rewritten=True)

    def _started(self, setting: EvaluatedSetting, only_rewritten: bool = False) -> Origins:
        """The setting's own block, if a starting point bears on its value."""
        block = setting.block
        call = block.call
        starts = self._affected.starting_points(call.path, block.target.address)
        for slot in (*reversed(setting.source_slots), setting.slot):
            start = starts.get(slot)
            if start and start.at and (start.is_rewritten or not only_rewritten):
                return {f"{call.prefix}{block.target.address}": start.at}
        return {}

    def _inputs(self, *instances: BlockInstance) -> Iterator[EvaluatedSetting]:
        """Whatever a provider or a module that we cannot read may derive its results from."""
        for instance in instances:
            block = instance.block
            reached = self._affected.slots(block.call.path, block.target.address)
            slots = instance.slots
            if block.type == "module":
                yield from map(
                    block.unexpanded.setting, (meta_arguments.SOURCE, meta_arguments.VERSION)
                )
            yield from (instance.setting(s) for s in slots if reached is None or s in reached)

    def _twin_setting(self, setting: EvaluatedSetting) -> EvaluatedSetting | None:
        twin = self._twin_instance(setting.instance)
        if twin is None or (
            setting.slot == meta_arguments.ALL_INSTANCES and not twin.block.repetition
        ):
            return None
        return twin.setting(setting.slot)

    def _twin_instance(self, instance: BlockInstance) -> BlockInstance | None:
        block = self.twin_block(instance.block)
        if block is None:
            return None
        return (
            block.unexpanded
            if instance.is_unexpanded
            else (block.instances or {}).get(instance.key)
        )

    def twin_block(self, block: EvaluatedBlock) -> EvaluatedBlock | None:
        module = block.module
        if module not in self._twins:
            caller = self._twin_instance(module.caller) if module.caller else None
            child = caller.block.child if caller else None
            self._twins[module] = (
                caller.enter(child) if caller and isinstance(child, ModuleCall) else None
            )
        twin = self._twins[module]
        return twin.find(block.target.address) if twin else None


def _is_settled(old: Value | None, new: Value | None) -> bool:
    if old is None or new is None:
        return old is new
    return old.is_wholly_known and new.is_wholly_known and same(old, new)


def _part(value: Value, steps: tuple[str | int, ...]) -> Value | None:
    """As far down as the steps surely lead. None where they name a key that is not there."""
    for step in steps:
        data = value.data
        is_position = isinstance(step, int) and type(data) is tuple and 0 <= step < len(data)
        if type(data) is dict and isinstance(step, str) and step not in data:
            return None
        if not (is_position or (type(data) is dict and step in data)):
            break
        value = value.data[step]
    return value
