"""The effects of one comparison: the plan's decisions, with their causes, in a plan's order."""

import re

from tfoverride.compare.affected import Origins
from tfoverride.compare.arguments import configured
from tfoverride.compare.causes import Causes
from tfoverride.compare.decision import POSSIBLE, behaviour_of
from tfoverride.compare.effects import (
    Action,
    ArgumentChange,
    ExpansionChange,
    InstanceEffect,
    plan_order,
)
from tfoverride.compare.plan import Plan, may_have_other_keys
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import UnreadModule
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock
from tfoverride.facts.moves import InstancePath
from tfoverride.records import replace
from tfoverride.values.identity import identity_of


class EffectList:
    """Collects the effects as the comparison walks the two sides.

    Unless it `lists_moves`, a move is the removal of one address and the addition of another.
    """

    def __init__(self, plan: Plan, causes: Causes, lists_moves: bool) -> None:
        self._plan = plan
        self._twins = plan.twins
        self._causes = causes
        self._lists_moves = lists_moves
        self._effects: list[InstanceEffect] = []
        self._expansions: dict[InstancePath, ExpansionChange] = {}
        self.disregarded: dict[str, list[str]] = {}

    @property
    def effects(self) -> list[InstanceEffect]:
        return sorted(self._effects, key=lambda effect: plan_order(effect.path))

    @property
    def expansions(self) -> list[ExpansionChange]:
        return [self._expansions[path] for path in sorted(self._expansions, key=plan_order)]

    def add_expansion(self, old: EvaluatedBlock, new: EvaluatedBlock) -> None:
        """For a block whose known keys differ."""
        repetition = old.repetition or new.repetition
        assert repetition
        before = old.each_instance
        after = new.each_instance
        if new.type == "module":
            # The keys of moved instances would be told as dropped and added.
            before = [instance for instance in before if not self._twins.moved(instance)]
            after = [instance for instance in after if not self._twins.moved(instance)]
            if [each.key for each in before] == [each.key for each in after]:
                return
        self._expansions[new.unexpanded.path] = ExpansionChange(
            block=new.module.prefix + new.target.address.reference,
            name=new.name,
            at=new.target.first_block.header,
            argument=repetition.slot.path[-1],
            before=[instance.suffix for instance in before],
            after=[instance.suffix for instance in after],
            through=_through(self._causes.of(new.expansion), new),
        )

    def add(self, old: BlockInstance | None, new: BlockInstance | None) -> None:
        """Add the effect on an instance, if there is one."""
        if old and new and self._twins.moved(new) and not self._lists_moves:
            self._add_both_addresses(old, new)
        elif old and new:
            self._add_change(old, new)
        elif lone := old or new:
            self._effects.append(self._lone(lone))

    def _add_both_addresses(self, old: BlockInstance, new: BlockInstance) -> None:
        decision = self._plan.of(new)
        removal = self._lone(old)
        addition = self._lone(new)
        if decision.action is not Action.REPLACED:
            removal = replace(removal, keeps_object=True, moved_to=addition.address)
            addition = replace(
                addition, moved_from=removal.address, may_be_forced_by=decision.may_be_forced_by
            )
        self._effects += [removal, addition]

    def _lone(self, instance: BlockInstance) -> InstanceEffect:
        """The effect on an instance that only one side has."""
        is_added = self._twins.is_new(instance)
        settings = [instance.setting(slot) for slot in instance.slots]
        if instance.block.type == "module":
            call = instance.block.unexpanded
            settings[:0] = map(call.setting, meta_arguments.SOURCE_AND_VERSION)
        arguments = {}
        for setting in settings:
            if value := configured(setting):
                before, after = (None, value) if is_added else (value, None)
                direct = self._causes.is_in_diff(setting)
                arguments[setting.slot.name] = ArgumentChange(before, after, direct=direct)
        origins = self._causes.of_existence(instance.block)
        effect = _effect(instance, self._plan.lone_action(instance), arguments, origins)
        if effect.action is Action.MAY_CHANGE and not (is_added or effect.reason):
            reason = "a `moved` block takes it to instances that are not known"
            return replace(effect, arguments={}, reason=reason)
        if is_added:
            is_imported = instance.path in self._plan.imported
            may_be_added = effect.action is Action.MAY_CHANGE
            return replace(effect, is_imported=is_imported, may_be_added=may_be_added)
        removal = None
        if instance.block.type in ("resource", "module"):
            removal = self._plan.moves.removal_of(instance.path)
        return replace(effect, keeps_object=removal.keeps_object) if removal else effect

    def _add_change(self, old: BlockInstance, new: BlockInstance) -> None:
        decision = self._plan.of(new)
        origins = self._causes.of_decision(new) if decision.arguments or decision.change else {}
        action = decision.action
        if may_have_other_keys(old, new):
            origins = {**self._causes.of(new.block.expansion), **origins}
        for name, change in decision.arguments.items():
            if change.is_disregarded and not change.may_change and action is not Action.REPLACED:
                self.disregarded.setdefault(name, []).append(_address(new))
        if action is None:
            return
        settings = [setting for setting in decision.sources if setting.block is new.block]
        direct = {setting.slot.name for setting in settings if self._causes.is_in_diff(setting)}
        arguments = {
            name: replace(change, direct=name in direct)
            for name, change in decision.arguments.items()
        }
        reason = decision.reason or self._causes.why_in_doubt(decision.sources)
        effect = replace(
            _effect(new, action, arguments, origins, reason, old),
            only_if_replaced=tuple(sorted(condition.address for condition in decision.only_if)),
            triggered_by=decision.triggered_by,
            forced_by=decision.forced_by,
            may_be_forced_by=decision.may_be_forced_by,
            ignored=decision.ignored,
            is_unindexed=new.block.type == "resource" and behaviour_of(new) is None,
            may_be_same=action is Action.CHANGED and decision.change == POSSIBLE,
        )
        if action is Action.REPLACED:
            effect = replace(
                effect,
                create_first=self._plan.dependencies.creates_first(new.block),
                forced_through=self._forced_through(new, effect),
            )
        if self._twins.moved(new):
            effect = replace(effect, moved_from=_address(old))
        self._effects.append(effect)

    def _forced_through(self, new: BlockInstance, effect: InstanceEffect) -> tuple[str, ...]:
        """Other arguments may differ too, for causes that replace nothing."""
        forcing = {re.split(r"[.\[]", path)[0] for path in effect.forced_by}
        values = (change.after for name, change in effect.arguments.items() if name in forcing)
        awaited = (identity_of(value).after_apply for value in values if value)
        origins = self._causes.of_arguments(new, forcing)
        return tuple(dict.fromkeys(filter(None, awaited))) or _through(origins, new.block)


def _effect(
    instance: BlockInstance,
    action: Action,
    arguments: dict[str, ArgumentChange],
    origins: Origins,
    reason: str = "",
    twin: BlockInstance | None = None,
) -> InstanceEffect:
    block = instance.block
    sides = [side for side in (instance, twin) if side]
    values = (value for each in arguments.values() for value in (each.after, each.before) if value)
    reasons = [*map(_why_unknown, sides), reason, *(value.reason for value in values)]
    return InstanceEffect(
        address=_address(instance),
        path=instance.path,
        action=action,
        arguments=arguments,
        through=_through(origins, block),
        block=block.name,
        at=block.target.first_block.header,
        reason=next(filter(None, reasons), ""),
        cause_at=next(iter(origins.values()), None),
    )


def _why_unknown(instance: BlockInstance) -> str:
    """Why it is not known which objects an instance stands for, if it is not."""
    block = instance.block
    if caller := block.module.unexpanded_caller:
        return caller.block.expansion.value.reason
    if instance.is_unexpanded and block.instances is None:
        return block.expansion.value.reason
    if block.type == "module" and isinstance(child := block.child, UnreadModule):
        return child.reason
    return ""


def _address(instance: BlockInstance) -> str:
    return instance.address.removesuffix("[*]")


def _through(origins: Origins, block: EvaluatedBlock) -> tuple[str, ...]:
    """The other blocks in which a difference of this block starts."""
    own = f"{block.call.prefix}{block.target.address}"
    return tuple(sorted(name for name in origins if name != own))
