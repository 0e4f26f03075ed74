"""What a plan decides for one instance, and what a reference to that instance then sees."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from tfoverride.compare.effects import Action, ArgumentChange
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.providers import source_of
from tfoverride.merge.slots import Slot
from tfoverride.merge.sources import provider_names
from tfoverride.providers.behaviour import Behaviour, find_behaviour, member_of
from tfoverride.records import Record, replace
from tfoverride.values.identity import Difference, difference, identity_of
from tfoverride.values.unknown import (
    NO_CONDITIONS,
    Condition,
    Conditions,
    Identity,
    Step,
    any_condition,
    named,
)
from tfoverride.values.value import NULL, Value

# These identify an object, so with any provider they last as long as it does.
IDENTIFIERS = frozenset({"id", "arn", "self_link", "unique_id", "owner_id"})


class Chance(Record):
    """How likely something is that may happen. With `conditions`, it needs a replacement."""

    is_certain: bool = False
    conditions: Conditions = NO_CONDITIONS


CERTAIN = Chance(is_certain=True)
POSSIBLE = Chance()


def any_chance(chances: Iterable[Chance | None]) -> Chance | None:
    """The chance of something that follows from any one of several others."""
    real = [chance for chance in chances if chance is not None]
    if not real:
        return None
    if all(chance.conditions for chance in real):
        return Chance(conditions=any_condition(chance.conditions for chance in real))
    return Chance(any(chance.is_certain for chance in real))


def chance_of_difference(old: Value | None, new: Value | None) -> Chance | None:
    found = difference(old, new)
    if found is not Difference.POSSIBLE:
        return CERTAIN if found else None
    now = identity_of(new or NULL)
    if now.digest == identity_of(old or NULL).digest:
        return Chance(conditions=now.conditions)
    return POSSIBLE


class InstancePlan(Record):
    """The plan for one instance. With no `action` nothing happens to it."""

    action: Action | None = None
    # The action needs one of these instances to be replaced.
    only_if: Conditions = NO_CONDITIONS
    # The instance whose object it has.
    old: BlockInstance | None = None
    arguments: Mapping[str, ArgumentChange] = {}
    # The settings whose differences lead to this.
    sources: Sequence[EvaluatedSetting] = ()
    reason: str = ""
    # Something that the plan acts on prints differently.
    is_visible: bool = False
    # That the plan does anything to it, and that it gets a new object or is read during apply.
    change: Chance | None = None
    new_object: Chance | None = None
    forced_by: tuple[str, ...] = ()
    may_be_forced_by: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    triggered_by: tuple[str, ...] = ()
    # What the object keeps in place of a written argument that differs.
    kept: Mapping[str, EvaluatedSetting] = {}
    # The attributes that an update makes unknown, and those that it may change. None is all that
    # do not identify the object.
    recomputed: Collection[str] = ()
    may_differ: Collection[str] | None = ()


def combined(own: InstancePlan, other: InstancePlan | None) -> InstancePlan:
    """A decision, with what the plan does to the same instance on other grounds."""
    if other is None or other.change is None:
        return own
    may_differ = None
    if own.may_differ is not None and other.may_differ is not None:
        may_differ = {*own.may_differ, *other.may_differ}
    return replace(
        own,
        arguments={**other.arguments, **own.arguments},
        sources=[*own.sources, *other.sources],
        reason=other.reason or own.reason,
        change=any_chance([own.change, other.change]),
        new_object=any_chance([own.new_object, other.new_object]),
        forced_by=_union(own.forced_by, other.forced_by),
        may_be_forced_by=_union(own.may_be_forced_by, other.may_be_forced_by),
        triggered_by=_union(own.triggered_by, other.triggered_by),
        recomputed={*own.recomputed, *other.recomputed},
        may_differ=may_differ,
    )


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))


def computed_identity(instance: BlockInstance, decision: InstancePlan) -> Identity:
    """The identity of all that the provider of an instance decides, once the plan is made."""
    other = named("other object", instance.path)
    kept = decision.old.own_identity if decision.old else other
    change = decision.change
    if change is None:
        return kept
    if change.conditions:
        other = kept.unless(change.conditions)
    after_apply = Identity(other.digest, after_apply=instance.address, plan_knows_more=False)

    def of_new_object(step: Step) -> Identity:
        name = str(step)
        is_written = instance.block.entry(Slot((name,), is_meta=False)) is not None
        is_computed = _is_computed(instance, name)
        if is_written or name in decision.arguments or is_computed is None:
            return other.part(step)
        member = member_of(behaviour_of(instance), name)
        if member.is_inherited and f"provider.{name}" in decision.arguments:
            return other.part(step)
        # A plan fills in a default, and what the provider's own configuration gives.
        is_settled = not is_computed or member.default is not None or member.is_inherited
        return (kept if is_settled else after_apply).part(step)

    def of_updated_object(step: Step) -> Identity:
        if step in decision.recomputed:
            return (after_apply if change.is_certain else other).part(step)
        if decision.may_differ is None:
            if instance.block.type != "resource" or step not in IDENTIFIERS:
                return other.part(step)
        elif step in decision.may_differ:
            return other.part(step)
        if decision.new_object is None:
            return kept.part(step)
        return kept.part(step).unless(decision.new_object.conditions or _if_replaced(instance))

    if decision.new_object == CERTAIN:
        return after_apply.with_parts(of_new_object, side=instance.module.evaluator)
    return other.with_parts(of_updated_object, side=instance.module.evaluator)


def behaviour_of(instance: BlockInstance) -> Behaviour | None:
    """How its provider plans a resource, if the index knows."""
    if instance.block.type != "resource":
        return None
    side = instance.context.side
    local_name, *_ = provider_names(instance.target, side)
    source = source_of(instance.block.call.merge, local_name, side)
    return find_behaviour(source, instance.target.address.names[0])


def _is_computed(instance: BlockInstance, name: str) -> bool | None:
    """Whether a plan leaves an unset attribute of a new object unknown. None if we cannot tell."""
    if name in IDENTIFIERS:
        return True
    schema = instance.target.known_schema
    if schema is None or name not in schema.attributes or name == "tags_all":
        return None
    if (instance.target.address.names[0], name) == ("terraform_data", "output"):
        return instance.block.entry(Slot(("input",), is_meta=False)) is not None
    return schema.attributes[name].is_computed


def _if_replaced(instance: BlockInstance) -> Conditions:
    block = instance.module.prefix + instance.target.address.reference
    return frozenset({Condition(block if instance.is_unexpanded else instance.address, block)})
