"""The difference between two evaluated configurations, as far as its causes reach."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from tfoverride import limits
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
from tfoverride.impact.affected import Affected
from tfoverride.impact.causes import Causes, Origins
from tfoverride.impact.effects import (
    Change,
    ExpansionChange,
    InstanceEffect,
    change_of,
    lone_change,
)
from tfoverride.impact.order import Reordering, reorderings
from tfoverride.impact.starting_points import StartingPoint
from tfoverride.merge.slots import Slot
from tfoverride.source import Span
from tfoverride.values.budget import LimitExceeded, too_deep

_T = TypeVar("_T")
_LISTED = ("data", "ephemeral", "resource", "action", "module", "output")


class Impact(NamedTuple):
    """`failures` are the merged module's. What only the base gets wrong is just unknown."""

    effects: list[InstanceEffect]
    expansions: list[ExpansionChange]
    reorderings: list[Reordering]
    failures: list[Failure]
    gave_up: list[Failure]


NO_IMPACT = Impact([], [], [], [], [])


def compare(
    before: Evaluation,
    after: Evaluation,
    starting_points: Iterable[StartingPoint],
    effects: bool = True,
) -> Impact:
    """Compare all that the starting points reach.

    Without `effects`, `before` is evaluated only where a failure or an order calls for it.
    """
    with limits.deep_stack():
        impact = _Comparison(before, after, starting_points, effects).run()
    return impact if effects else impact._replace(effects=[])


class _Comparison:
    """Walks both sides in step. Wherever a method takes a pair, one of the two may be None."""

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        starting_points: Iterable[StartingPoint],
        wants_effects: bool,
    ) -> None:
        self._wants_effects = wants_effects
        self._roots = before.root_instance, after.root_instance
        self._affected = Affected(before, after, starting_points)
        self._causes = Causes(before, after, self._affected)
        self._validator = Validator(after)
        self._effects: list[tuple[list[Any], InstanceEffect]] = []
        self._expansions: list[tuple[list[Any], ExpansionChange]] = []
        self._reorderings: dict[tuple[str, str, Span], Reordering] = {}

    def run(self) -> Impact:
        for node, slots in self._affected.nodes.items():
            self._validator.check_block(node, slots)
        self._modules(*self._roots)
        for root in self._roots:
            for failure in root.context.unopened_calls:
                self._validator.add(failure)
        return Impact(
            [effect for _, effect in sorted(self._effects, key=lambda pair: pair[0])],
            [found for _, found in sorted(self._expansions, key=lambda pair: pair[0])],
            list(self._reorderings.values()),
            self._validator.failures,
            self._validator.gave_up,
        )

    def _modules(self, old: ModuleInstance | None, new: ModuleInstance | None) -> None:
        sides = [module for module in (new, old) if module]
        call = sides[0].call
        addresses = self._affected.addresses(call.path)
        if self._affected.is_whole(call.path):
            addresses = list({a: None for module in sides for a in module.call.merge.targets})
        pairs = [
            (old.find(address) if old else None, new.find(address) if new else None)
            for address in addresses
            if address.type not in ("terraform", "provider")
        ]
        for pair in pairs:
            block = _either(*pair)
            try:
                block.context.spend(1)
                self._blocks(*pair)
            except RecursionError:
                self._validator.add(limit_failure(too_deep(), _header(block)))
            except LimitExceeded as limit:
                self._validator.add(limit_failure(limit, _header(block)))
                return

    def _blocks(self, old: EvaluatedBlock | None, new: EvaluatedBlock | None) -> None:
        block = _either(old, new)
        sides = [side for side in (old, new) if side]
        if new and self._affected.is_whole(new.module.call.path):
            self._validator.check_block(GraphNode(new.module.call, new.target))
        if any(side.repetition for side in sides):
            self._check(old.expansion if old else None, new.expansion if new else None)
        if unknown := next((side for side in reversed(sides) if side.instances is None), None):
            self._unknown_instances(old, new, unknown.expansion.value.reason)
            return
        before, after = ((side and side.instances) or {} for side in (old, new))
        if new and after and new.repetition:
            self._validator.check_planned(new)
        if old and new and before.keys() != after.keys():
            slot, _ = _either(old.repetition, new.repetition)
            was, now = ([each.suffix for each in side.values()] for side in (before, after))
            through = _through(self._causes.of(new.expansion), block)
            name = block.module.prefix + block.target.address.reference
            found = ExpansionChange(name, _header(block), slot.path[-1], was, now, through)
            self._expansions.append((_position(block.unexpanded), found))
        for key in before | after:
            self._instances(before.get(key), after.get(key))

    def _unknown_instances(
        self, old: EvaluatedBlock | None, new: EvaluatedBlock | None, reason: str
    ) -> None:
        block = _either(old, new)
        pair = _unexpanded(old), _unexpanded(new)
        found = self._causes.of_existence(block)
        is_call = block.type == "module"
        if is_call and not found:
            self._instances(*pair, reason)
            return
        arguments, causes = self._arguments(*pair)
        if found or arguments:
            self._add(block.unexpanded, "may-change", arguments, found | causes, reason)

    def _instances(
        self, old: BlockInstance | None, new: BlockInstance | None, reason: str = ""
    ) -> None:
        instance = _either(old, new)
        block, type = instance.block, instance.block.type
        arguments, found = self._arguments(old, new)
        for slot in meta_arguments.CONDITIONS:
            if new and new.block.target.entry(slot):
                self._check(old.setting(slot) if old else None, new.setting(slot))
        if type == "module":
            children = [_child(side) if side else None for side in (old, new)]
            unread = next(
                (child for child in children[::-1] if isinstance(child, UnreadModule)), None
            )
            if unread is None:
                self._modules(*map(_enter, (old, new), children))
                return
            reason = reason or unread.reason
            was, now = (side.block.unexpanded if side else None for side in (old, new))
            sources, causes = self._arguments(was, now, of_source=True)
            arguments, found = sources | arguments, found | causes
        is_listed = type in _LISTED and not (type == "output" and block.module.caller)
        if not (is_listed and self._wants_effects):
            return
        if not (old and new):
            action, found = "added" if new else "removed", self._causes.of_existence(block)
        elif arguments:
            action = "may-change" if all(c.may_change for c in arguments.values()) else "changed"
        else:
            return
        self._add(instance, action, arguments, found, reason)

    def _arguments(
        self, old: BlockInstance | None, new: BlockInstance | None, of_source: bool = False
    ) -> tuple[dict[str, Change], Origins]:
        block = _either(old, new).block
        reached = self._affected.slots(block.call.path, block.target.address)
        if block.type not in meta_arguments.REPEATABLE or not (old and new):
            reached = None
        before, after = (_slots(side, of_source) for side in (old, new))
        changes: dict[str, Change] = {}
        found: Origins = {}
        for slot in before | after:
            if reached is not None and slot not in reached:
                continue
            now = new.setting(slot) if new and slot in after else None
            if not (self._wants_effects or (now and (now.failure or now.groups))):
                continue
            was = old.setting(slot) if old and slot in before else None
            self._check(was, now)
            if not (old and new):
                if change := lone_change(_either(was, now), new is not None, self._causes):
                    changes[slot.name] = change
            elif compared := change_of(was, now, self._causes):
                changes[slot.name] = compared[0]
                found |= compared[1]
                for each in reorderings(was, now, self._causes) if now else ():
                    self._reorderings.setdefault((each.block, each.name, each.at), each)
        return changes, found

    def _check(self, old: EvaluatedSetting | None, new: EvaluatedSetting | None) -> None:
        causes = self._causes.of(new) if new and new.failure else {}
        self._validator.check_settings(old, new, causes)

    def _add(
        self,
        instance: BlockInstance,
        action: str,
        arguments: dict[str, Change],
        found: Origins,
        reason: str,
    ) -> None:
        block = instance.block
        address = instance.address.removesuffix("[*]")
        if caller := block.module.unexpanded_caller:
            action, reason = "may-change", caller.block.expansion.value.reason
        elif instance.is_unexpanded:
            action = "may-change"
        values = (v for c in arguments.values() for v in (c.after, c.before) if v)
        reason = reason or next((value.reason for value in values if value.reason), "")
        through = _through(found, block)
        effect = InstanceEffect(
            address, action, arguments, through, block.name, _header(block), reason
        )
        self._effects.append((_position(instance), effect))


def _either(old: _T | None, new: _T | None) -> _T:
    found = new or old
    assert found
    return found


def _unexpanded(block: EvaluatedBlock | None) -> BlockInstance | None:
    return block.unexpanded if block else None


def _child(call: BlockInstance) -> ModuleCall | UnreadModule:
    return call.block.child


def _enter(
    instance: BlockInstance | None, child: ModuleCall | UnreadModule | None
) -> ModuleInstance | None:
    return instance.enter(child) if instance and isinstance(child, ModuleCall) else None


def _slots(instance: BlockInstance | None, of_source: bool) -> dict[Slot, None]:
    if instance is None:
        return {}
    slots: Iterable[Slot] = instance.slots
    if of_source:
        target, side = instance.block.target, instance.context.side
        slots = (
            slot
            for slot in (meta_arguments.SOURCE, meta_arguments.VERSION)
            if target.entry(slot, side)
        )
    return dict.fromkeys(slots)


def _header(block: EvaluatedBlock) -> Span:
    return block.target.first_block.header


def _through(found: Origins, block: EvaluatedBlock) -> tuple[str, ...]:
    own = f"{block.call.prefix}{block.target.address}"
    return tuple(sorted(name for name in found if name != own))


def _position(instance: BlockInstance) -> list[Any]:
    """Sorts as a plan does: a module's resources, then its calls, and the outputs last."""
    key, block = instance.key, instance.block
    order = (1, key) if isinstance(key, int) else (2, key) if isinstance(key, str) else (0, 0)
    address = block.target.address
    above = _position(block.module.caller) if block.module.caller else []
    return [*above, (_LISTED.index(address.type), address.names, order)]
