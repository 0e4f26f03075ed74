"""The difference between two evaluated configurations, as far as its causes reach."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from tfoverride import limits
from tfoverride.compare.actions import Action
from tfoverride.compare.affected import Affected
from tfoverride.compare.blame import Blame
from tfoverride.compare.cause import NO_CAUSE
from tfoverride.compare.causes import Causes
from tfoverride.compare.effect_list import (
    LISTED_TYPES,
    Arguments,
    EffectList,
    instance_path,
    plan_order,
    through,
)
from tfoverride.compare.effects import (
    ExpansionChange,
    InstanceEffect,
    InstancePath,
    change_of,
    lone_change,
)
from tfoverride.compare.missing_inputs import MissingInput, MissingInputs
from tfoverride.compare.order import Reordering, reorderings
from tfoverride.compare.starting_points import StartingPoint
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall, UnreadModule
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.failures import Failure, limit_failure
from tfoverride.evaluate.graph import GraphNode
from tfoverride.evaluate.instances import (
    BlockInstance,
    EvaluatedBlock,
    EvaluatedSetting,
    ModuleInstance,
)
from tfoverride.evaluate.validate import Validator
from tfoverride.facts.moves import Key
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded, too_deep

_T = TypeVar("_T")


class KeyChange(NamedTuple):
    """A block of both sides whose instance keys differ, or may. `at` is a place to blame."""

    before: EvaluatedBlock
    after: EvaluatedBlock
    at: Span


class Impact(NamedTuple):
    """All that a comparison found."""

    effects: list[InstanceEffect]
    expansions: list[ExpansionChange]
    reorderings: list[Reordering]
    # What the engine would refuse in `after`. What only `before` gets wrong is just unknown.
    failures: list[Failure]
    # The limits that stopped the evaluation of either side.
    gave_up: list[Failure]
    # What fails on both sides, for want of inputs.
    missing_inputs: Sequence[MissingInput] = ()
    key_changes: Sequence[KeyChange] = ()


NO_IMPACT = Impact([], [], [], [], [])


def compare(
    before: Evaluation,
    after: Evaluation,
    starting_points: Iterable[StartingPoint],
    effects: bool = True,
    moved: Mapping[BlockInstance, BlockInstance] | None = None,
    verb: str = "overridden",
) -> Impact:
    """Compare all that the starting points reach.

    Without `effects`, `before` is evaluated only where a failure or an order calls for it.
    `moved` gives the old instance for each new one that has another address. A failure's labels
    use `verb` for what was done at a starting point.
    """
    with limits.deep_stack():
        return _Comparison(before, after, starting_points, effects, moved or {}, verb).run()


class _Comparison:
    """Walks both sides in step. Wherever a method takes a pair, one of the two may be None."""

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        starting_points: Iterable[StartingPoint],
        wants_effects: bool,
        moved: Mapping[BlockInstance, BlockInstance],
        verb: str,
    ) -> None:
        self._before = before
        self._after = after
        self._wants_effects = wants_effects
        self._moved = moved
        self._moved_away = set(moved.values())
        self._affected = Affected(before, after, starting_points)
        self._causes = Causes(before, after, self._affected, moved)
        self._blame = Blame(self._affected)
        self._validator = Validator(after, verb)
        self._missing_inputs = MissingInputs(before, after)
        self._effects = EffectList(self._causes, moved)
        self._key_changes: list[KeyChange] = []
        self._expansions: list[tuple[InstancePath, ExpansionChange]] = []
        self._reorderings: dict[tuple[str, str, Span], Reordering] = {}

    def run(self) -> Impact:
        for node, slots in self._affected.nodes.items():
            self._validator.check_block(node, slots)
        self._modules(self._before.root_instance, self._after.root_instance)
        for side in (self._before, self._after):
            for failure in side.context.unopened_calls:
                self._validator.add(failure)
        self._expansions.sort(key=lambda pair: plan_order(pair[0]))
        return Impact(
            self._effects.in_plan_order(),
            [expansion for _, expansion in self._expansions],
            list(self._reorderings.values()),
            self._validator.failures,
            self._validator.gave_up,
            self._missing_inputs.found,
            self._key_changes,
        )

    def _modules(self, old: ModuleInstance | None, new: ModuleInstance | None) -> None:
        for address in self._addresses([module for module in (new, old) if module]):
            old_block = old.find(address) if old else None
            new_block = new.find(address) if new else None
            block = new_block or old_block
            if block is None or address.type in ("terraform", "provider"):
                continue
            try:
                block.context.spend(1)
                self._blocks(old_block, new_block)
            except RecursionError:
                self._validator.add(limit_failure(too_deep(), block.target.first_block.header))
            except LimitExceeded as limit:
                self._validator.add(limit_failure(limit, block.target.first_block.header))
                return

    def _addresses(self, modules: list[ModuleInstance]) -> Iterable[Address]:
        """The blocks to look at in the sides of one module."""
        path = modules[0].call.path
        if not self._affected.is_whole(path):
            return self._affected.addresses(path)
        return dict.fromkeys(address for module in modules for address in module.call.merge.targets)

    def _blocks(self, old: EvaluatedBlock | None, new: EvaluatedBlock | None) -> None:
        sides = [side for side in (new, old) if side]
        if new and self._affected.is_whole(new.call.path):
            self._validator.check_block(GraphNode(new.call, new.target))
        if any(side.repetition for side in sides):
            self._check(old.expansion if old else None, new.expansion if new else None)
        if old and new and new.repetition:
            self._add_key_change(old, new)
        for side in sides:
            if side.instances is None:
                self._unknown_instances(old, new, side.expansion.value.reason)
                return
        before = _instances_of(old)
        after = _instances_of(new)
        if new and after and new.repetition:
            self._validator.check_planned(new)
        if old and new and before.keys() != after.keys():
            self._add_expansion(old, new)
        for key in before | after:
            self._instances(before.get(key), after.get(key))

    def _add_key_change(self, old: EvaluatedBlock, new: EvaluatedBlock) -> None:
        if new.instances is not None and new.instances.keys() == _instances_of(old).keys():
            return
        if at := next(iter(self._causes.of(new.expansion).origins.values()), None):
            self._key_changes.append(KeyChange(old, new, at))

    def _add_expansion(self, old: EvaluatedBlock, new: EvaluatedBlock) -> None:
        repetition = _either(old.repetition, new.repetition)
        before = list(_instances_of(old).values())
        after = list(_instances_of(new).values())
        if new.type == "module":
            # Its keys would be told as dropped and added.
            before = [instance for instance in before if instance not in self._moved_away]
            after = [instance for instance in after if instance not in self._moved]
            if [each.key for each in before] == [each.key for each in after]:
                return
        expansion = ExpansionChange(
            block=new.module.prefix + new.target.address.reference,
            at=new.target.first_block.header,
            argument=repetition.slot.path[-1],
            before=[instance.suffix for instance in before],
            after=[instance.suffix for instance in after],
            through=through(self._causes.of(new.expansion), new),
        )
        self._expansions.append((instance_path(new.unexpanded), expansion))

    def _unknown_instances(
        self, old: EvaluatedBlock | None, new: EvaluatedBlock | None, reason: str
    ) -> None:
        """Compares one instance that stands for all."""
        block = _either(old, new)
        old_instance = old.unexpanded if old else None
        new_instance = new.unexpanded if new else None
        if old_instance in self._moved_away:
            return
        if new and new_instance in self._moved:
            old_instance = self._moved[new.unexpanded]
            existence = self._causes.of(new.expansion)
        else:
            existence = self._causes.of_existence(block)
        if not existence:
            self._instances(old_instance, new_instance, reason)
            return
        arguments = self._arguments(old_instance, new_instance)
        if self._is_listed(block):
            self._effects.add(block.unexpanded, Action.MAY_CHANGE, arguments, existence, reason)

    def _instances(
        self, old: BlockInstance | None, new: BlockInstance | None, reason: str = ""
    ) -> None:
        if new and new in self._moved:
            old = self._moved[new]
        elif old in self._moved_away:
            # It is compared at its new address.
            old = None
        if not (old or new):
            return
        instance = _either(old, new)
        arguments = self._arguments(old, new)
        if new and not new.is_unexpanded:
            self._check_conditions(old, new)
        if instance.block.type == "module":
            unread = _unread(new) or _unread(old)
            if unread is None:
                self._modules(_entered(old), _entered(new))
                return
            reason = reason or unread.reason
            arguments = self._sources(old, new) | arguments
        if not self._is_listed(instance.block):
            return
        if old and new:
            self._effects.add_if_changed(old, new, arguments, reason)
        else:
            action = Action.ADDED if new else Action.REMOVED
            existence = self._causes.of_existence(instance.block)
            self._effects.add(instance, action, arguments, existence, reason)

    def _is_listed(self, block: EvaluatedBlock) -> bool:
        is_child_output = block.type == "output" and block.module.caller is not None
        return self._wants_effects and block.type in LISTED_TYPES and not is_child_output

    def _check_conditions(self, old: BlockInstance | None, new: BlockInstance) -> None:
        for slot in meta_arguments.CONDITIONS:
            if new.block.entry(slot):
                self._check(old.setting(slot) if old else None, new.setting(slot))

    def _arguments(self, old: BlockInstance | None, new: BlockInstance | None) -> Arguments:
        before = old.slots if old else []
        after = new.slots if new else []
        if old and new and new.block.type in meta_arguments.REPEATABLE:
            reached = self._affected.slots(new.block.call.path, new.target.address)
            if reached is not None:
                before = [slot for slot in before if slot in reached]
                after = [slot for slot in after if slot in reached]
        return self._settings(old, before, new, after)

    def _sources(self, old: BlockInstance | None, new: BlockInstance | None) -> Arguments:
        """How the `source` and `version` of a call differ."""
        old_call = old.block.unexpanded if old else None
        new_call = new.block.unexpanded if new else None
        return self._settings(old_call, _source_slots(old), new_call, _source_slots(new))

    def _settings(
        self,
        old: BlockInstance | None,
        old_slots: Sequence[Slot],
        new: BlockInstance | None,
        new_slots: Sequence[Slot],
    ) -> Arguments:
        before = dict.fromkeys(old_slots)
        after = dict.fromkeys(new_slots)
        changes = {}
        for slot in before | after:
            now = new.setting(slot) if new and slot in after else None
            may_have_finding = now is not None and (now.failure or now.groups)
            if not (self._wants_effects or may_have_finding):
                continue
            was = old.setting(slot) if old and slot in before else None
            self._check(was, now)
            if old and new:
                change = change_of(was, now, self._causes)
                if change and now:
                    self._add_reorderings(was, now)
            else:
                change = lone_change(_either(was, now), new is not None, self._causes)
            if change:
                changes[slot.name] = change
        return changes

    def _check(self, old: EvaluatedSetting | None, new: EvaluatedSetting | None) -> None:
        if new and self._missing_inputs.take(new):
            return
        origins = NO_CAUSE.origins
        if new and new.failure:
            origins = self._causes.of(new).origins
            is_old = old and old.failure and new.failure.repeats(old.failure)
            if not origins and not is_old:
                origins = self._blame.of(new)
        self._validator.check_settings(old, new, origins)

    def _add_reorderings(self, old: EvaluatedSetting | None, new: EvaluatedSetting) -> None:
        for reordering in reorderings(old, new, self._causes):
            key = (reordering.block, reordering.name, reordering.at)
            self._reorderings.setdefault(key, reordering)


def _either(old: _T | None, new: _T | None) -> _T:
    side = new or old
    assert side
    return side


def _instances_of(block: EvaluatedBlock | None) -> dict[Key, BlockInstance]:
    if block is None:
        return {}
    return block.instances or {}


def _unread(call: BlockInstance | None) -> UnreadModule | None:
    child = call.block.child if call else None
    return child if isinstance(child, UnreadModule) else None


def _entered(call: BlockInstance | None) -> ModuleInstance | None:
    if call and isinstance(child := call.block.child, ModuleCall):
        return call.enter(child)
    return None


def _source_slots(call: BlockInstance | None) -> list[Slot]:
    slots = (meta_arguments.SOURCE, meta_arguments.VERSION)
    return [slot for slot in slots if call and call.block.entry(slot)]
