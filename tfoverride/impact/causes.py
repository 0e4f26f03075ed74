"""Why a value differs between the two sides: the overrides that its differing inputs lead to."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import Call
from tfoverride.evaluate.cells import EvaluatedSetting, Read
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import Block, Instance, ModuleInstance
from tfoverride.impact.affected import Affected
from tfoverride.merge.slots import Slot
from tfoverride.source import Span
from tfoverride.values.value import Value, same

# Each overridden block's address, and the override's own line.
Found: TypeAlias = dict[str, Span]

# The built-in provider replaces an instance, and so gives it a new `id`, for one argument only.
_BUILT_IN_INPUTS = {("terraform_data", "id"): Slot(("triggers_replace",), is_meta=False)}


class Causes:
    """A value with no causes is the same on both sides, even where it is unknown."""

    def __init__(self, before: Evaluation, after: Evaluation, affected: Affected) -> None:
        self._affected = affected
        roots = before.root.representative, after.root.representative
        self._twins: dict[ModuleInstance, ModuleInstance | None] = dict((roots, roots[::-1]))
        self._found: dict[EvaluatedSetting, Found] = {}
        self._parts: dict[Read, Found] = {}

    def of(self, cell: EvaluatedSetting) -> Found:
        if cell not in self._found:
            # Stands in until the answer is known, in case a cell leads back to itself.
            self._found[cell] = {}
            twin = self._twin_cell(cell)
            found = self._explain(cell, twin)
            self._found |= {each: found for each in (cell, twin) if each}
        return self._found[cell]

    def of_reads(self, reads: Iterable[Read]) -> Found:
        found: Found = {}
        for read in dict.fromkeys(reads):
            found |= self._of_read(read)
        return found

    def of_existence(self, block: Block) -> Found:
        """Why a block has instances on one side that it lacks on the other."""
        twin = self.twin_block(block)
        if twin:
            return self.of(block.expansion)
        return self._of_module(block.module)

    def _of_module(self, module: ModuleInstance) -> Found:
        """Why a module is missing on the other side, or is another one there."""
        caller = module.caller
        if caller is None:
            return {}
        if self._twin_instance(caller) is None:
            return self.of_existence(caller.block)
        unexpanded = caller.block.unexpanded
        found = self.of(unexpanded.cell(meta_arguments.SOURCE)) | self.of(
            unexpanded.cell(meta_arguments.VERSION)
        )
        return found or self._of_module(caller.block.module)

    def _of_read(self, read: Read) -> Found:
        cell, steps = read
        block = cell.instance.block
        if not self._affected.touches(block.module.call.path, block.target.address):
            return {}
        if not steps:
            return self.of(cell)
        if read not in self._parts:
            self._parts[read] = self._of_part(cell, steps)
        return self._parts[read]

    def _of_part(self, cell: EvaluatedSetting, steps: tuple[str | int, ...]) -> Found:
        twin = self._twin_cell(cell)
        if twin and cell.slot == meta_arguments.COMPUTED:
            slot = _BUILT_IN_INPUTS.get(
                (cell.instance.block.target.address.names[0], str(steps[0]))
            )
            return self.of(cell.instance.cell(slot) if slot else cell)
        if twin and _is_settled(_part(cell.value, steps), _part(twin.value, steps)):
            return {}
        return self.of(cell)

    def _explain(self, cell: EvaluatedSetting, twin: EvaluatedSetting | None) -> Found:
        if twin is None:
            return self.of_existence(cell.instance.block)
        if _is_settled(cell.value, twin.value):
            return {}
        block = cell.instance.block
        found = self._started(cell) | self._started(twin)
        if block.target is not twin.instance.block.target:
            found |= self._of_module(block.module)
        if cell.slot == meta_arguments.COMPUTED:
            return found | self.of_reads(map(Read, self._inputs(cell.instance, twin.instance)))
        return found | self.of_reads(cell.reads + twin.reads)

    def written(self, cell: EvaluatedSetting) -> Found:
        """The setting's own block, if the text that the value comes from differs."""
        return self._started(cell, only_rewritten=True)

    def _started(self, cell: EvaluatedSetting, only_rewritten: bool = False) -> Found:
        """The setting's own block, if a starting point bears on its value."""
        block = cell.instance.block
        call = block.module.call
        starts = self._affected.starting_points(call.path, block.target.address)
        for slot in (*reversed(cell.settings), cell.slot):
            start = starts.get(slot)
            if start and start.at and (start.is_rewritten or not only_rewritten):
                return {f"{call.prefix}{block.target.address}": start.at}
        return {}

    def _inputs(self, *instances: Instance) -> Iterator[EvaluatedSetting]:
        """Whatever a provider or a module that we cannot read may derive its results from."""
        for instance in instances:
            block = instance.block
            reached = self._affected.slots(block.module.call.path, block.target.address)
            slots = instance.slots
            if block.target.address.type == "module":
                yield from map(
                    block.unexpanded.cell, (meta_arguments.SOURCE, meta_arguments.VERSION)
                )
            yield from (instance.cell(s) for s in slots if reached is None or s in reached)

    def _twin_cell(self, cell: EvaluatedSetting) -> EvaluatedSetting | None:
        twin = self._twin_instance(cell.instance)
        if twin is None or (
            cell.slot == meta_arguments.ALL_INSTANCES and not twin.block.repetition
        ):
            return None
        return twin.cell(cell.slot)

    def _twin_instance(self, instance: Instance) -> Instance | None:
        block = self.twin_block(instance.block)
        if block is None:
            return None
        return (
            block.unexpanded
            if instance.is_unexpanded
            else (block.instances or {}).get(instance.key)
        )

    def twin_block(self, block: Block) -> Block | None:
        module = block.module
        if module not in self._twins:
            caller = self._twin_instance(module.caller) if module.caller else None
            child = caller.block.module.call.child(caller.block.target) if caller else None
            self._twins[module] = (
                caller.enter(child) if caller and isinstance(child, Call) else None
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
