"""Plans the new side against the old, which plays the state. This alone decides an action."""

from collections.abc import Callable
from functools import cached_property

from tfoverride.compare.affected import Affected
from tfoverride.compare.decision import (
    CERTAIN,
    POSSIBLE,
    InstancePlan,
    combined,
    computed_identity,
)
from tfoverride.compare.dependencies import Dependencies
from tfoverride.compare.effects import Action
from tfoverride.compare.old_objects import OldReads, moved_paths
from tfoverride.compare.twins import Twins
from tfoverride.compare.update import update_of
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
)
from tfoverride.evaluate.loose import imported
from tfoverride.facts.moves import InstancePath, statements_in, without_keys
from tfoverride.merge.slots import Slot
from tfoverride.records import replace
from tfoverride.values.identity import identity_of
from tfoverride.values.unknown import NO_CONDITIONS, Aspect, Identity


class Plan:
    """The decision for each instance of the new side, made when it is first needed.

    It is the `State` of `planned`: there a reference to an object sees what the plan does to it.
    So a replacement spreads to what reads the new object, and an ignored change to nothing.
    With `is_needed` false nothing is planned, and `planned` is just `after`. `every_plan` gives
    what is done to an object with or without the change.
    """

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        affected: Affected,
        is_needed: bool,
        every_plan: Callable[[BlockInstance, InstancePlan], InstancePlan | None] | None = None,
    ) -> None:
        self.planned = after.planned_against(self) if is_needed else after
        self.moves = after.moves
        moves = moved_paths(before, after, affected) if is_needed else ()
        self.twins = Twins(before.root_instance, self.planned.root_instance, moves)
        self.dependencies = Dependencies(self.planned, self.twins, affected, self.of)
        self._old_reads = OldReads(before, affected)
        self._after = after
        self._affected = affected
        self._every_plan = every_plan
        imports = statements_in(after.root.merge).imports
        self._may_be_imported = {without_keys(each.to) for each in imports}
        self._decisions: dict[BlockInstance, InstancePlan] = {}
        # The instances that are being decided, and whether each rests on a `stand_in` so far.
        self._under_way: dict[BlockInstance, bool] = {}

    @cached_property
    def imported(self) -> set[InstancePath]:
        """The instances that an `import` block surely names."""
        return imported(self.planned.root_instance)

    def kept_argument(self, instance: BlockInstance, slot: Slot) -> EvaluatedSetting | None:
        if instance.block.type != "resource" or not self._affected.touches(instance.block):
            return None
        return self.of(instance).kept.get(slot.name)

    def identity(self, instance: BlockInstance) -> Identity:
        if not self._affected.touches(instance.block):
            return instance.own_identity
        if instance.block.type == "module" and (old := self.twins.instance(instance)):
            # Its own edit is enough, and spares a walk through what may lead back to it.
            unplanned = self._after.instance_at(instance.path)
            decision = unplanned and update_of(old, unplanned, self._affected.slots(instance.block))
            if decision and decision.is_visible:
                return computed_identity(instance, decision)
        return computed_identity(instance, self.of(instance))

    def stand_in(self, setting: EvaluatedSetting) -> EvaluatedSetting:
        """Its value with nothing planned.

        An input of a module that we cannot read may come from another output of that module. That
        is no cycle to the engine, but we have to take each output to depend on every input.
        """
        self._under_way = dict.fromkeys(self._under_way, True)
        stand_in = EvaluatedSetting(setting.instance, setting.slot)
        if unplanned := self._after.instance_at(setting.instance.path):
            stand_in.value = unplanned.setting(setting.slot).value
        return stand_in

    def of(self, new: BlockInstance) -> InstancePlan:
        if new in self._under_way:
            return InstancePlan()  # It leads back to itself.
        if new not in self._decisions:
            self._under_way[new] = False
            try:
                decision = self._decide(self.twins.instance(new), new)
            finally:
                is_provisional = self._under_way.pop(new)
            if is_provisional:
                # It is decided again once its settings have their real values.
                return decision
            self._decisions[new] = decision
        return self._decisions[new]

    def _decide(self, old: BlockInstance | None, new: BlockInstance) -> InstancePlan:
        if old is None:
            return self._addition(new)
        decision = update_of(old, new, self._affected.slots(new.block))
        if new.block.type == "resource":
            decision = combined(decision, self.dependencies.triggered(new))
            if self._every_plan:
                decision = combined(decision, self._every_plan(new, decision))
        elif new.block.type == "data" and decision.new_object is None:
            decision = combined(decision, self.dependencies.deferred(new))
        action = _action(new, decision)
        if action is Action.REPLACED:
            # The new object is made from the configuration, with nothing ignored.
            decision = replace(decision, kept={}, may_be_forced_by=())
        if action not in (None, Action.IGNORED) and _stands_for_unknown(new):
            # There may be no such object.
            doubts = (*decision.forced_by, *decision.may_be_forced_by)
            decision = replace(decision, forced_by=(), may_be_forced_by=doubts)
            action = Action.MAY_CHANGE
        if action is not Action.REPLACED and self.twins.moved(new):
            action = Action.MOVED
        only_if = decision.change.conditions if decision.change else NO_CONDITIONS
        if may_have_other_keys(old, new):
            only_if = NO_CONDITIONS if action else _keys(new.block).conditions
            action = action if action is Action.MOVED else Action.MAY_CHANGE
        return replace(decision, action=action, only_if=only_if)

    def lone_action(self, instance: BlockInstance) -> Action:
        """The action for an instance of either side that has no twin."""
        if self.twins.is_new(instance):
            return Action.MAY_CHANGE if _stands_for_unknown(instance) else Action.ADDED
        # Whichever instances a deleted block had they all go, unless a move may take them in.
        end = self.moves.destination(instance.path)
        if end != instance.path and _may_hide(self.planned.root_instance, end):
            return Action.MAY_CHANGE
        is_caller_in_doubt = instance.module.unexpanded_caller and self.twins.block(instance.block)
        return Action.MAY_CHANGE if is_caller_in_doubt else Action.REMOVED

    def _addition(self, new: BlockInstance) -> InstancePlan:
        may_be_imported = without_keys(new.path) in self._may_be_imported
        is_new = self.twins.is_surely_absent(new) and not may_be_imported
        decision = InstancePlan(
            Action.ADDED, change=CERTAIN if is_new else POSSIBLE, may_differ=None
        )
        if new.block.type == "data":
            if old := self._old_reads.like(new):
                decision = InstancePlan(Action.ADDED, old=old)
            return replace(combined(decision, self.dependencies.deferred(new)), reason="")
        if new.block.type == "resource" and is_new:
            return replace(decision, new_object=CERTAIN)
        return decision


def may_have_other_keys(old: BlockInstance, new: BlockInstance) -> bool:
    """For the two sides of an instance that stands for unknown ones."""
    return new.is_unexpanded and _keys(old.block) != _keys(new.block)


def _keys(block: EvaluatedBlock) -> Identity:
    """The identity of a block's instance keys."""
    expansion = identity_of(block.expansion.value)
    has_values = block.repetition and block.repetition.slot == meta_arguments.FOR_EACH
    return expansion.part(Aspect.KEYS) if has_values else expansion


def _action(new: BlockInstance, decision: InstancePlan) -> Action | None:
    if decision.change is None:
        return Action.IGNORED if decision.ignored else None
    if new.block.type != "resource":
        return Action.CHANGED if decision.is_visible else Action.MAY_CHANGE
    if decision.new_object == CERTAIN:
        return Action.REPLACED
    is_shown = decision.is_visible or decision.change.is_certain
    return Action.CHANGED if is_shown else Action.MAY_CHANGE


def _stands_for_unknown(instance: BlockInstance) -> bool:
    return instance.is_unexpanded or instance.module.unexpanded_caller is not None


def _may_hide(module: ModuleInstance, path: InstancePath) -> bool:
    """Whether a path leads into unknown instances, or into a module that we cannot read."""
    (address, key), *rest = path
    block = module.find(address)
    if block is None or block.instances is None:
        return block is not None
    instance = block.instances.get(key)
    if instance is None or not rest:
        return False
    return instance.entered is None or _may_hide(instance.entered, tuple(rest))
