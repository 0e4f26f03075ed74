"""The difference between two evaluated configurations, as far as its starting points reach."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfoverride import limits
from tfoverride.compare.affected import Affected, Origins, StartingPoint
from tfoverride.compare.arguments import configured
from tfoverride.compare.causes import Causes
from tfoverride.compare.effect_list import EffectList
from tfoverride.compare.effects import LISTED_TYPES, ExpansionChange, InstanceEffect
from tfoverride.compare.every_plan import EveryPlan
from tfoverride.compare.missing_inputs import MissingInput, MissingInputs
from tfoverride.compare.order import Reordering, reorderings
from tfoverride.compare.plan import Plan, may_have_other_keys
from tfoverride.evaluate import meta_arguments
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
from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded, too_deep
from tfoverride.values.identity import difference


class KeyChange(NamedTuple):
    """A block of both sides whose instance keys differ, or may. `at` is a place to blame."""

    before: EvaluatedBlock
    after: EvaluatedBlock
    at: Span


class Impact(Record):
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
    # By the name of an argument, the instances in which it differs and the provider plans nothing.
    disregarded: Mapping[str, Sequence[str]] = {}


NO_IMPACT = Impact([], [], [], [], [])


def compare(
    before: Evaluation,
    after: Evaluation,
    starting_points: Iterable[StartingPoint],
    effects: bool = True,
    is_edit: bool = False,
) -> Impact:
    """Compare all that the starting points reach.

    Without `effects` nothing is planned, and `before` is evaluated only where a failure or an
    order calls for it. The sides are two revisions if it `is_edit`.
    """
    with limits.deep_stack():
        return _Comparison(before, after, starting_points, effects, is_edit).run()


class _Comparison:
    """Walks both sides in step. Wherever a method takes a pair, one of the two may be None."""

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        starting_points: Iterable[StartingPoint],
        wants_effects: bool,
        is_edit: bool,
    ) -> None:
        self._affected = Affected(before, after, starting_points, wants_effects)
        plan = Plan(
            before, after, self._affected, wants_effects, EveryPlan(after, self._affected).of
        )
        self._before = before
        self._after = plan.planned
        self._twins = plan.twins
        self._wants_effects = wants_effects
        self._causes = Causes(plan, self._affected)
        self._validator = Validator(self._after, "edited" if is_edit else "overridden")
        self._missing_inputs = MissingInputs(before, self._after)
        self._effects = EffectList(plan, self._causes, lists_moves=is_edit)
        self._key_changes: list[KeyChange] = []
        self._reorderings: dict[tuple[str, str, Span], Reordering] = {}

    def run(self) -> Impact:
        for node, slots in self._affected.nodes.items():
            self._validator.check_block(node, slots, self._affected.starts_at(node))
        self._modules(self._before.root_instance, self._after.root_instance)
        for side in (self._before, self._after):
            for failure in side.context.unopened_calls:
                self._validator.add(failure)
        return Impact(
            self._effects.effects,
            self._effects.expansions,
            list(self._reorderings.values()),
            self._validator.failures,
            self._validator.gave_up,
            self._missing_inputs.found,
            self._key_changes,
            self._effects.disregarded,
        )

    def _modules(self, old: ModuleInstance | None, new: ModuleInstance | None) -> None:
        for address in self._affected.addresses([module for module in (new, old) if module]):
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

    def _blocks(self, old: EvaluatedBlock | None, new: EvaluatedBlock | None) -> None:
        sides = [side for side in (new, old) if side]
        if new and self._affected.is_whole(new.call.path):
            self._validator.check_block(GraphNode(new.call, new.target))
        if any(side.repetition for side in sides):
            self._check(old.expansion if old else None, new.expansion if new else None)
        if old and new and (old.repetition or new.repetition):
            self._compare_keys(old, new)
        if new and new.instances and new.repetition:
            self._validator.check_planned(new)
        if len(sides) == 2 and any(side.instances is None for side in sides):
            # One instance stands for all, on both sides.
            self._instances(sides[1].unexpanded, sides[0].unexpanded)
            return
        for instance in old.each_instance if old else ():
            if self._twins.instance(instance) is None:
                self._instances(instance, None)
        for instance in new.each_instance if new else ():
            self._instances(self._twins.instance(instance), instance)

    def _compare_keys(self, old: EvaluatedBlock, new: EvaluatedBlock) -> None:
        if old.instances is not None and new.instances is not None:
            if old.instances.keys() == new.instances.keys():
                return
            self._effects.add_expansion(old, new)
        at = next(iter(self._causes.of(new.expansion).values()), None)
        if at and new.repetition:
            self._key_changes.append(KeyChange(old, new, at))

    def _instances(self, old: BlockInstance | None, new: BlockInstance | None) -> None:
        sides = [side for side in (new, old) if side]
        self._check_arguments(old, new)
        if new and not new.is_unexpanded:
            for slot in meta_arguments.CONDITIONS:
                if new.block.entry(slot):
                    self._check(old.setting(slot) if old else None, new.setting(slot))
        block = sides[0].block
        is_child_output = block.type == "output" and block.module.caller is not None
        is_entered = all(side.entered for side in sides)
        # A call with unknown instances is told of as a whole, if any of them may come or go.
        is_whole = may_have_other_keys(old, new) if old and new else sides[0].is_unexpanded
        if is_entered and not is_whole:
            self._modules(old.entered if old else None, new.entered if new else None)
        elif self._wants_effects and block.type in LISTED_TYPES and not is_child_output:
            self._effects.add(old, new)

    def _check_arguments(self, old: BlockInstance | None, new: BlockInstance | None) -> None:
        if new is None:
            return
        old_slots = set(old.slots if old else ())
        reached = None
        if old and new.block.type in meta_arguments.REPEATABLE:
            reached = self._affected.slots(new.block)
        for slot in new.slots:
            if reached is not None and slot not in reached:
                continue
            now = new.setting(slot)
            if not (self._wants_effects or now.failure or now.groups):
                continue
            was = old.setting(slot) if old and slot in old_slots else None
            self._check(was, now)
            if old and now.groups and difference(configured(was), configured(now)):
                for reordering in reorderings(was, now, self._causes):
                    key = (reordering.block, reordering.name, reordering.at)
                    self._reorderings.setdefault(key, reordering)

    def _check(self, old: EvaluatedSetting | None, new: EvaluatedSetting | None) -> None:
        if new and self._missing_inputs.take(new):
            return
        origins: Origins = {}
        if new and new.failure:
            origins = self._causes.of(new)
            is_old = old and old.failure and new.failure.repeats(old.failure)
            if not origins and not is_old:
                origins = self._causes.of_failure(new)
        self._validator.check_settings(old, new, origins)
