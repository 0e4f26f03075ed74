"""What the differing arguments of an instance, and those of its provider, do to its object."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import copy
from functools import cached_property

from tfoverride.compare.decision import (
    CERTAIN,
    Chance,
    InstancePlan,
    any_chance,
    behaviour_of,
    chance_of_difference,
)
from tfoverride.compare.effects import ArgumentChange
from tfoverride.compare.ignored import with_old_part
from tfoverride.compare.provider_changes import (
    DEFAULTS,
    ProviderChange,
    provider_arguments,
    provider_changes,
    with_defaults,
)
from tfoverride.compare.sameness import Arguments, alike, configured, with_same_attributes
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.lifecycle import lifecycle_of
from tfoverride.merge.slots import Slot
from tfoverride.providers.behaviour import Behaviour, Member, member_of
from tfoverride.providers.planning import plan_object
from tfoverride.records import Record, replace
from tfoverride.syntax.parts import Path, path_text
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import differ_in_type, identity_of
from tfoverride.values.types import ANY, STRING, map_of
from tfoverride.values.unknown import unique
from tfoverride.values.value import NULL, Mark, Value, object_value, unknown

# It tells the provider how long to wait, and never reaches the object.
_TIMEOUTS = "timeouts"
_TRIGGERS = Slot(("triggers",), is_meta=False)
_TRIGGERS_REPLACE = Slot(("triggers_replace",), is_meta=False)
_WIRING = frozenset({meta_arguments.PROVIDER, meta_arguments.PROVIDERS})


class Update(Record):
    """A decision with no action yet, since what the instance depends on may add to it."""

    decision: InstancePlan
    # Something that the plan acts on prints differently.
    is_visible: bool = False
    waits_for_apply: bool = False


def update_of(old: BlockInstance, new: BlockInstance, reached: Collection[Slot] | None) -> Update:
    """Only the `reached` slots can differ. None stands for all."""
    differences = _Differences(old, new)
    if new.block.type == "module":
        for slot in meta_arguments.SOURCE_AND_VERSION:
            differences.compare(old.block.unexpanded, new.block.unexpanded, slot)
    slots = dict.fromkeys(old.slots + new.slots)
    if differences.takes_over_triggers and _TRIGGERS in slots:
        del slots[_TRIGGERS]
        slots[_TRIGGERS_REPLACE] = None
    for slot in slots:
        if reached is None or slot in reached or new.block.type == "output":
            differences.compare(old, new, slot)
    if reached is None or not _WIRING.isdisjoint(reached):
        for change in provider_changes(old, new):
            differences.add_of_provider(change)
    if not differences.arguments:
        return Update(InstancePlan(old=old))
    return differences.of_object() if new.block.type == "resource" else differences.of_reader()


class _Differences:
    """Collects how the two sides of one instance differ, and then says what that comes to."""

    def __init__(self, old: BlockInstance, new: BlockInstance) -> None:
        self._old = old
        self._new = new
        self._lifecycle = lifecycle_of(new.target, new.context.side)
        self.arguments: dict[str, ArgumentChange] = {}
        self._sources: list[EvaluatedSetting] = []
        self._ignored: list[str] = []
        self._kept: dict[str, EvaluatedSetting] = {}
        types = (old.target.address.names[0], new.target.address.names[0])
        self.takes_over_triggers = types == ("null_resource", "terraform_data")
        # The old arguments as the new type of resource gets them.
        self._taken_over: dict[str, Value | None] = {}
        # Why we cannot tell whether `ignore_changes` covers a difference.
        self._why_unsure_of_ignoring = ""
        # The attributes that become unknown because a null changes its type.
        self._recomputed: set[str] = set()
        # By the name in `arguments`: what the provider has to plan, what is an update whatever the
        # provider is, and the settings of the provider of which we cannot tell what they do.
        self._to_plan: dict[str, Chance] = {}
        self._updates: dict[str, Chance] = {}
        self._doubts: dict[str, Chance] = {}

    @cached_property
    def _behaviour(self) -> Behaviour | None:
        return behaviour_of(self._new)

    def _member(self, name: str) -> Member:
        return member_of(self._behaviour, name)

    def compare(self, old: BlockInstance, new: BlockInstance, slot: Slot) -> None:
        was = old.setting(slot)
        if self.takes_over_triggers and slot == _TRIGGERS_REPLACE:
            was = _as_triggers_replace(old.setting(_TRIGGERS))
            self._taken_over[slot.name] = configured(was)
        now = new.setting(slot)
        before = configured(was)
        after = configured(now)
        chance = self._chance(slot.name, before, after)
        if self._changes_type_of_null(was, now):
            self._recomputed.update(self._member(slot.name).recomputes)
        elif chance is None and not self._changes_sensitivity(slot.name, before, after):
            return
        if before and after and new.block.type == "output":
            before, after = with_same_attributes(before, after)
        if chance is None and before and after:
            # What is a secret on one side would show on the other.
            before = before.marked(Mark.MASKED)
            after = after.marked(Mark.MASKED)
        self._add(slot.name, before or _null_of(was), after or _null_of(now), chance or CERTAIN)
        self._sources.append(now)
        if chance is None:
            self._updates[slot.name] = CERTAIN
        elif chance := self._unless_ignored(was, now, chance):
            self._to_plan[slot.name] = chance

    def _chance(self, name: str, before: Value | None, after: Value | None) -> Chance | None:
        if differ_in_type(before, after) and self._member(name).keeps_type:
            return CERTAIN
        return chance_of_difference(before, after)

    def _changes_sensitivity(self, name: str, before: Value | None, after: Value | None) -> bool:
        """The state records which parts are sensitive, so the engines plan an update."""
        schema = self._new.target.known_schema
        if self._new.block.type != "resource" or (schema and schema.is_sensitive(name)):
            return False
        if before is None or after is None or self._lifecycle.ignores(name):
            return False
        return set(_sensitive_paths(before)) != set(_sensitive_paths(after))

    def _changes_type_of_null(self, was: EvaluatedSetting, now: EvaluatedSetting) -> bool:
        """Whether a null gets another type. The state records that, so it is an update."""
        name = now.slot.name
        before, after = _null_of(was) or NULL, _null_of(now) or NULL
        if not (before.is_null and after.is_null and differ_in_type(before, after)):
            return False
        return self._member(name).keeps_type and not self._lifecycle.ignores(name)

    def _add(self, name: str, before: Value | None, after: Value | None, chance: Chance) -> None:
        is_object = self._new.block.type == "resource"
        may_change = alike(before, after) and not (is_object and chance.is_certain)
        conditions = tuple(sorted(condition.address for condition in chance.conditions))
        self.arguments[name] = ArgumentChange(before, after, may_change, False, conditions)

    def _unless_ignored(
        self, was: EvaluatedSetting, now: EvaluatedSetting, chance: Chance
    ) -> Chance | None:
        """The chance that something differs which `ignore_changes` does not cover."""
        name = now.slot.name
        ignored = self._lifecycle.ignored_in(name)
        if not ignored:
            return chance
        before = configured(was)
        after = configured(now)
        for path, _ in ignored:
            after = with_old_part(before, after, path, self._member(name))
        if remaining := self._chance(name, before, after):
            self._kept[name] = copy(now if now.block.entry(now.slot) else was)
            self._kept[name].value = after or NULL
            if chance.is_certain and not remaining.is_certain:
                self.arguments[name] = replace(self.arguments[name], may_change=True)
                self._why_unsure_of_ignoring = (after or NULL).reason or ""
            return remaining
        self._kept[name] = was
        self._ignored.append(name)
        return None

    def add_of_provider(self, change: ProviderChange) -> None:
        name = f"provider.{change.name}"
        before, after = change.before, change.after
        group = self._doubts
        if change.name in DEFAULTS and self._new.block.type != "module":
            own, name = DEFAULTS[change.name]
            schema = self._new.target.known_schema
            is_resource = self._new.block.type == "resource"
            if (schema and not schema.knows(name)) or self._lifecycle.ignores(name):
                return
            if not (is_resource or self._new.target.address.names[0].endswith(change.name)):
                return
            before = with_defaults(before, Arguments(self._old), own)
            after = with_defaults(after, Arguments(self._old), own)
            group = self._updates if schema else self._doubts
        elif self._member(change.name).is_inherited:
            if change.name in Arguments(self._new) or self._lifecycle.ignores(change.name):
                return
            group = self._to_plan
        if chance := chance_of_difference(before, after):
            self._add(name, before, after, chance)
            self._sources += change.settings
            group[name] = chance

    def of_reader(self) -> Update:
        """For an output, a data source or a module that we cannot read."""
        change = any_chance([*self._to_plan.values(), *self._doubts.values()])
        changes = [self.arguments[name] for name in self._to_plan]
        decision = InstancePlan(
            old=self._old,
            arguments=self.arguments,
            sources=self._sources,
            reason=self._why_doubted(),
            change=change,
            may_differ=None,
        )
        return Update(
            decision,
            is_visible=not all(each.may_change for each in changes),
            waits_for_apply=any(identity_of(each.after or NULL).after_apply for each in changes),
        )

    def of_object(self) -> Update:
        """For a resource, whose provider decides."""
        kept_values = {name: configured(setting) for name, setting in self._kept.items()}
        names = {name.removeprefix("provider."): name for name in self._to_plan}
        planned = plan_object(
            self._behaviour,
            Arguments(self._old, self._taken_over),
            Arguments(self._new, kept_values),
            names,
            provider_arguments(self._old),
            provider_arguments(self._new),
        )
        for name, shown in names.items():
            if shown != name and (name,) not in planned.forced_by:
                # The provider may leave the object where it is, or look for it and not find it.
                self._doubts[shown] = self._to_plan[shown]
        acted = dict(self._updates)
        doubts = [Chance(conditions=chance.conditions) for chance in self._doubts.values()]
        new_objects = list(doubts)
        for change in planned.changes:
            name = names[str(change.path[0])]
            chance = Chance(change.is_certain, self._to_plan[name].conditions)
            acted[name] = any_chance([acted.get(name), chance]) or chance
        forced_by = planned.forced_by
        may_be_forced_by = [
            path
            for path in planned.may_be_forced_by
            if path[0] != _TIMEOUTS and names[str(path[0])] not in self._doubts
        ]
        for path in may_be_forced_by:
            new_objects.append(Chance(conditions=self._to_plan[names[str(path[0])]].conditions))
        for name in self._to_plan.keys() - acted.keys() - self._doubts.keys():
            # The provider takes it as the same, so the object keeps the old spelling.
            self._kept[name] = self._old.setting(Slot((name,), is_meta=False))
        changed = acted.keys() - {_TIMEOUTS}
        is_known = self._behaviour is not None or not changed
        decision = InstancePlan(
            old=self._old,
            arguments=self.arguments,
            sources=self._sources,
            reason=self._why_doubted(),
            change=any_chance([*acted.values(), *doubts]),
            new_object=CERTAIN if forced_by else any_chance(new_objects),
            forced_by=tuple(map(path_text, forced_by)),
            may_be_forced_by=(*map(path_text, may_be_forced_by), *self._doubts),
            ignored=tuple(self._ignored),
            kept=self._kept,
            recomputed=planned.recomputed | self._recomputed,
            may_differ=changed | planned.maybe_recomputed if is_known else None,
        )
        # Two known values may still be the same to the provider, which then is in doubt.
        visible = [name for name in acted if not self.arguments[name].may_change]
        return Update(decision, any(self._to_plan.get(name) != CERTAIN for name in visible))

    def _why_doubted(self) -> str:
        if not self._doubts:
            return self._why_unsure_of_ignoring
        return "its provider's configuration changes, and may lead to another account or place"


def _as_triggers_replace(triggers: EvaluatedSetting) -> EvaluatedSetting:
    """A `null_resource` that moves to `terraform_data` gives it an object of strings."""
    setting = copy(triggers)
    if configured(triggers):
        # We cannot tell whether an unknown has that type.
        setting.value = unknown(ANY, triggers.value.reason or "it is no map", identity=unique())
        if type(triggers.value.data) is dict:
            with suppress(ConversionError):
                setting.value = object_value(convert(triggers.value, map_of(STRING)).data)
        setting.value = setting.value.marked(triggers.value.marks)
    return setting


def _null_of(setting: EvaluatedSetting) -> Value | None:
    """What to show of a setting that gives a provider nothing: its null, if it is written."""
    return setting.value if setting.block.entry(setting.slot) else None


def _sensitive_paths(value: Value, path: Path = ()) -> Iterator[Path]:
    if value.marks & Mark.SENSITIVE:
        yield path
    elif value.is_known and value.contains(Mark.SENSITIVE):
        for step, part in value.data.items() if type(value.data) is dict else enumerate(value.data):
            yield from _sensitive_paths(part, (*path, step))
