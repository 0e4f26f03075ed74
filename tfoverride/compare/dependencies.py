"""What the plan for one block means for those that depend on it without reading its values."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from tfoverride.compare.affected import Affected
from tfoverride.compare.decision import (
    CERTAIN,
    POSSIBLE,
    Chance,
    InstancePlan,
    any_chance,
    behaviour_of,
    chance_of_difference,
)
from tfoverride.compare.twins import Twins
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.graph import GraphNode
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
    Trace,
)
from tfoverride.evaluate.resolve import Resolver
from tfoverride.facts.lifecycle import Trigger, fits, lifecycle_of
from tfoverride.facts.moves import AnyKey
from tfoverride.facts.references import named_block, references_in
from tfoverride.lang.access import get_index
from tfoverride.lang.errors import EvalError
from tfoverride.merge.slots import Slot
from tfoverride.providers.behaviour import Member, member_of
from tfoverride.records import Record, replace
from tfoverride.syntax.parts import Path
from tfoverride.values.identity import differ_in_type
from tfoverride.values.types import TypeKind
from tfoverride.values.value import Value, from_python


class Pending(Record):
    """A change in the plan that something else waits for, or is replaced by."""

    address: str
    chance: Chance
    # A setting whose difference leads to the change.
    source: EvaluatedSetting


class Dependencies:
    """Follows `replace_triggered_by`, `depends_on` and `create_before_destroy`."""

    def __init__(
        self,
        after: Evaluation,
        twins: Twins,
        affected: Affected,
        decide: Callable[[BlockInstance], InstancePlan],
    ) -> None:
        self._after = after
        self._twins = twins
        self._affected = affected
        self._decide = decide
        self._pending: dict[EvaluatedBlock, Pending | None] = {}
        self._triggers: dict[tuple[EvaluatedBlock, tuple[object, ...]], Pending | None] = {}

    def triggered(self, instance: BlockInstance) -> InstancePlan | None:
        """The replacement that its `replace_triggered_by` may bring about."""
        found = list(self._pending_triggers(instance))
        found = [each for each in found if each.chance.is_certain] or found
        chance = any_chance(each.chance for each in found)
        if chance is None:
            return None
        return InstancePlan(
            sources=[each.source for each in found],
            reason="" if chance.is_certain else "what its `replace_triggered_by` names may change",
            change=chance,
            new_object=chance,
            triggered_by=tuple(each.address for each in found),
        )

    def _pending_triggers(self, instance: BlockInstance) -> Iterator[Pending]:
        for trigger in lifecycle_of(instance.target, instance.context.side).replace_triggered_by:
            block = instance.module.find(trigger.resource)
            if block is None or not self._affected.touches(block):
                continue
            steps = _filled_in(trigger, instance)
            key = block, (trigger.at, *steps)
            if key not in self._triggers:
                self._triggers[key] = self._trigger(block, steps)
            if pending := self._triggers[key]:
                yield pending

    def _trigger(self, block: EvaluatedBlock, steps: tuple[object, ...]) -> Pending | None:
        instances = block.each_instance
        address = block.module.prefix + block.target.address.reference
        if steps and block.repetition and block.repetition.slot != meta_arguments.ENABLED:
            key, steps = steps[0], steps[1:]
            if block.instances is not None and isinstance(key, int | str):
                instances = [block.instances[key]] if key in block.instances else []
                address = instances[0].address if instances else address
        path = tuple(step for step in steps if isinstance(step, int | str))
        found = []
        for instance in instances:
            if chance := self._triggering(instance, path):
                found.append(Pending(address, chance, instance.setting(meta_arguments.COMPUTED)))
        return _any_pending(found)

    def _triggering(self, instance: BlockInstance, path: Path) -> Chance | None:
        """The chance that a plan changes an instance, or the attribute of it at `path`."""
        decision = self._decide(instance)
        if decision.old is None:
            # Creating or destroying an instance triggers nothing.
            return None if self._twins.is_surely_absent(instance) else POSSIBLE
        chance = decision.change
        if chance and path:
            member = member_of(behaviour_of(instance), str(path[0]))
            old, new = (_part(each, path, member) for each in (decision.old, instance))
            is_retyped = member.keeps_type and differ_in_type(old, new)
            of_value = CERTAIN if is_retyped else chance_of_difference(old, new)
            chance = chance if of_value == CERTAIN else of_value
        if chance == CERTAIN and instance.is_unexpanded:
            # The block may turn out to have no instances.
            return POSSIBLE
        return chance

    def deferred(self, data: BlockInstance) -> InstancePlan | None:
        """The read of a data source during apply, which leaves only unknowns in the plan.

        It waits for a change in a resource that it refers to, or in what it or a call above
        `depends_on`. With a precondition or a postcondition, it waits for all that it depends on.
        """
        blocks = [each for each in _named_in(data, data.slots) if each.type == "resource"]
        if any(map(data.block.entry, meta_arguments.CONDITIONS)):
            blocks += self._resources_behind([data.block])
        dependent: BlockInstance | None = data
        while dependent:
            for block in _named_in(dependent, [meta_arguments.DEPENDS_ON]):
                blocks += [block, *self._behind_module(block)]
            dependent = dependent.module.caller
        awaited = _any_pending(map(self._pending_in, blocks))
        if awaited is None:
            return None
        verb = "is" if awaited.chance.is_certain else "may be"
        return InstancePlan(
            sources=[awaited.source],
            reason=f"it {verb} read during apply, after the change of `{awaited.address}`",
            change=awaited.chance,
            new_object=awaited.chance,
        )

    def _behind_module(self, block: EvaluatedBlock) -> Iterator[EvaluatedBlock]:
        """To depend on a module is also to depend on each resource that its inputs come from."""
        if block.type == "module":
            inputs = _named_in(block.unexpanded, block.target.settings(block.context.side))
            yield from self._resources_behind(inputs)

    def _resources_behind(self, blocks: Iterable[EvaluatedBlock]) -> Iterator[EvaluatedBlock]:
        nodes = [GraphNode(each.call, each.target) for each in blocks]
        for node in self._after.graph.with_dependencies(nodes):
            if node.target.address.type == "resource":
                yield from (m.block(node.target) for m in self._after.module_instances(node.call))

    def _pending_in(self, block: EvaluatedBlock) -> Pending | None:
        if block.type not in ("resource", "module") or not self._affected.touches(block):
            return None
        if block not in self._pending:
            # Stands in until the answer is known, in case a block leads back to itself.
            self._pending[block] = None
            self._pending[block] = _any_pending(self._changes_in(block))
        return self._pending[block]

    def _changes_in(self, block: EvaluatedBlock) -> Iterator[Pending | None]:
        for instance in block.each_instance:
            if module := instance.entered:
                yield from map(self._pending_in, self._affected_blocks(module))
                was = self._twins.module(module)
                for gone in self._affected_blocks(was) if was else ():
                    if gone.type in ("resource", "module") and not self._twins.block(gone):
                        yield from self._lost_from(gone, instance.setting(meta_arguments.COMPUTED))
            elif chance := self._decide(instance).change:
                if chance == CERTAIN and (instance.is_unexpanded or block.type == "module"):
                    chance = POSSIBLE
                yield Pending(instance.address, chance, instance.setting(meta_arguments.COMPUTED))
        old = self._twins.block(block)
        if old and block.instances is not None:
            yield from self._lost_from(old, block.expansion)

    def _lost_from(self, old: EvaluatedBlock, source: EvaluatedSetting) -> Iterator[Pending]:
        for instance in (old.instances or {}).values():
            if self._twins.instance(instance) is None:
                yield Pending(instance.address, CERTAIN, source)

    def _affected_blocks(self, module: ModuleInstance) -> Iterator[EvaluatedBlock]:
        return filter(None, map(module.find, self._affected.addresses([module])))

    def creates_first(self, block: EvaluatedBlock) -> bool:
        """The engines pass `create_before_destroy` on to all that its resource depends on."""
        return GraphNode(block.call, block.target) in self._created_first

    @cached_property
    def _created_first(self) -> Collection[GraphNode]:
        own = [
            GraphNode(call, target)
            for call in self._after.root.all_below()
            for target in call.merge.of_type("resource")
            if lifecycle_of(target, self._after.side).create_before_destroy
        ]
        return self._after.graph.with_dependencies(own)


def _any_pending(found: Iterable[Pending | None]) -> Pending | None:
    """The surest of several changes, with the chance of any of them."""
    real = [pending for pending in found if pending]
    chance = any_chance(pending.chance for pending in real)
    if chance is None:
        return None
    surest = max(real, key=lambda each: (each.chance.is_certain, not each.chance.conditions))
    return replace(surest, chance=chance)


def _filled_in(trigger: Trigger, instance: BlockInstance) -> tuple[object, ...]:
    return tuple(instance.key if step is AnyKey.ANY else step for step in trigger.steps)


def _named_in(instance: BlockInstance, slots: Iterable[Slot]) -> Iterator[EvaluatedBlock]:
    """The blocks that some settings of an instance refer to."""
    for slot in slots:
        for reference in references_in(instance.target, slot, instance.context.side):
            named = named_block(reference)
            if named and (block := instance.module.find(named[0])):
                yield block


def _part(instance: BlockInstance, path: Path, member: Member) -> Value | None:
    """The part of an instance that a trigger names, or None if its path does not fit."""
    value, taken = Resolver(Trace(), instance.module, None).member(instance, path)
    try:
        for position, step in enumerate(path[taken:], taken):
            is_map = value.type.kind is TypeKind.MAP or member.is_map(value.type)
            if position and fits(step, is_map) is False:
                return None
            value = get_index(value, from_python(step))
            if position and isinstance(step, str):
                member = member.inner(step)
    except EvalError:
        return None
    return value
