"""The effects that a comparison finds: which action each instance gets, and in which order."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from tfoverride.compare.actions import Action
from tfoverride.compare.cause import Cause, any_of
from tfoverride.compare.causes import Causes
from tfoverride.compare.effects import (
    ArgumentChange,
    InstanceEffect,
    InstancePath,
)
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock
from tfoverride.facts.moves import Key

# How the arguments of one instance differ, by name.
Arguments: TypeAlias = dict[str, ArgumentChange]
# The types of block that have effects, in the order of a plan.
LISTED_TYPES = ("data", "ephemeral", "resource", "action", "module", "output")


class EffectList:
    """The effects of one comparison. `moved` gives the old instance of each one that has moved."""

    def __init__(self, causes: Causes, moved: Mapping[BlockInstance, BlockInstance]) -> None:
        self._causes = causes
        self._moved = moved
        self._effects: list[InstanceEffect] = []

    def in_plan_order(self) -> list[InstanceEffect]:
        return sorted(self._effects, key=lambda effect: plan_order(effect.path))

    def add_if_changed(
        self, old: BlockInstance, new: BlockInstance, arguments: Arguments, reason: str
    ) -> None:
        """Add the effect on an instance that both sides have, if there is one."""
        origin = old if new in self._moved else None
        triggers = self._causes.providers.triggers(new)
        trigger = any_of(triggers.values())
        if trigger.is_certain:
            action = Action.REPLACED
            triggers = {address: cause for address, cause in triggers.items() if cause.is_certain}
        elif origin:
            action = Action.MOVED
        elif not all(change.may_change for change in arguments.values()):
            action = Action.CHANGED
        elif arguments or triggers:
            action = Action.MAY_CHANGE
        else:
            return
        if not arguments and action is Action.MAY_CHANGE:
            reason = reason or "what its `replace_triggered_by` names may change"
        self.add(new, action, arguments, trigger, reason, tuple(triggers), origin)

    def add(
        self,
        instance: BlockInstance,
        action: Action,
        arguments: Arguments,
        cause: Cause,
        reason: str,
        triggered_by: tuple[str, ...] = (),
        origin: BlockInstance | None = None,
    ) -> None:
        """Add one effect. `cause` is whatever acts on the instance apart from its arguments."""
        block = instance.block
        cause = any_of([cause, *(change.cause for change in arguments.values())])
        is_conditional = action is Action.MAY_CHANGE
        if caller := block.module.unexpanded_caller:
            action = Action.MAY_CHANGE
            reason = caller.block.expansion.value.reason
        elif instance.is_unexpanded:
            action = Action.MAY_CHANGE
        if origin and action is Action.MAY_CHANGE:
            # Whichever instances there are, they move.
            action = Action.MOVED
        effect = InstanceEffect(
            address=instance.address.removesuffix("[*]"),
            path=instance_path(instance),
            action=action,
            arguments=arguments,
            through=through(cause, block),
            block=block.name,
            at=block.target.first_block.header,
            reason=reason or _first_reason(arguments),
            only_if_replaced=tuple(sorted(cause.only_if_replaced)) if is_conditional else (),
            triggered_by=triggered_by,
            moved_from=origin.address.removesuffix("[*]") if origin else None,
        )
        self._effects.append(effect)


def _first_reason(arguments: Arguments) -> str:
    for change in arguments.values():
        for value in (change.after, change.before):
            if value and value.reason:
                return value.reason
    return ""


def through(cause: Cause, block: EvaluatedBlock) -> tuple[str, ...]:
    """The other blocks in which a difference of this block starts."""
    own = f"{block.call.prefix}{block.target.address}"
    return tuple(sorted(name for name in cause.origins if name != own))


def instance_path(instance: BlockInstance) -> InstancePath:
    caller = instance.module.caller
    above = instance_path(caller) if caller else ()
    return (*above, (instance.target.address, instance.key))


def plan_order(path: InstancePath) -> list[Any]:
    """Sorts as a plan does: a module's resources, then its calls, and the outputs last."""
    return [
        (LISTED_TYPES.index(address.type), address.names, _key_order(key)) for address, key in path
    ]


def _key_order(key: Key) -> tuple[int, int | str]:
    if isinstance(key, int):
        return 1, key
    if isinstance(key, str):
        return 2, key
    return 0, 0
