"""What the differing arguments of an instance, and those of its provider, do to its object."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from functools import cached_property
from itertools import chain

from tfoverride.compare.arguments import (
    Arguments,
    configured,
    provider_configurations,
    with_defaults,
)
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
from tfoverride.compare.likeness import alike, with_same_attributes
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.lifecycle import lifecycle_of
from tfoverride.merge.slots import Slot
from tfoverride.providers.behaviour import Behaviour, Member, member_of
from tfoverride.providers.planning import Planned, plan_object
from tfoverride.records import replace
from tfoverride.syntax.parts import Path, path_text
from tfoverride.values.identity import differ_in_type, difference, identity_of
from tfoverride.values.value import NULL, Mark, Value

# It tells the provider how long to wait, and never reaches the object.
_TIMEOUTS = "timeouts"
_WIRING = frozenset({meta_arguments.PROVIDER, meta_arguments.PROVIDERS})
# These say how a provider calls its service, and not which objects it finds there.
_HARMLESS_PREFIXES = ("skip_", "max_retries", "retry_", "request_", "user_agent", "batching")
# A provider's settings that add to a map of each object, with that map and the attribute that
# has the sum.
_DEFAULTS = {
    "default_tags": ("tags", "tags_all"),
    "default_labels": ("labels", "terraform_labels"),
}


def update_of(
    old: BlockInstance, new: BlockInstance, reached: Collection[Slot] | None
) -> InstancePlan:
    """A decision with no action yet, since what the instance depends on may add to it.

    Only the `reached` slots can differ. None stands for all.
    """
    type = new.block.type
    differences = _Differences(old, new)
    if type == "module":
        for slot in meta_arguments.SOURCE_AND_VERSION:
            differences.compare(old.block.unexpanded, new.block.unexpanded, slot)
    for slot in dict.fromkeys(old.slots + new.slots):
        if reached is None or slot in reached or type == "output":
            differences.compare(old, new, slot)
    if type != "output" and (reached is None or not _WIRING.isdisjoint(reached)):
        differences.compare_providers()
    if not differences.arguments:
        return InstancePlan(old=old)
    return differences.of_object() if type == "resource" else differences.of_reader()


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
        """Looked up late, since it opens a file of the index."""
        return behaviour_of(self._new)

    def _member(self, name: str) -> Member:
        return member_of(self._behaviour, name)

    def compare(self, old: BlockInstance, new: BlockInstance, slot: Slot) -> None:
        was = old.setting(slot)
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

    @cached_property
    def _providers(self) -> list[tuple[BlockInstance | None, BlockInstance | None]]:
        """Each provider configuration that it gets, on both sides. None is one with no block."""
        had, has = map(provider_configurations, (self._old, self._new))
        return [(had.get(name), has.get(name)) for name in had | has]

    def compare_providers(self) -> None:
        for old, new in self._providers:
            sides = [side for side in (new, old) if side]
            for slot in dict.fromkeys(slot for side in sides for slot in side.slots):
                if slot.name.startswith(_HARMLESS_PREFIXES):
                    continue
                before = configured(old.setting(slot)) if old else None
                after = configured(new.setting(slot)) if new else None
                if difference(before, after) and self._add_of_provider(slot.name, before, after):
                    self._sources += [side.setting(slot) for side in sides]

    def _add_of_provider(self, setting: str, before: Value | None, after: Value | None) -> bool:
        """Take in a setting of the provider that differs, and say whether it counts here."""
        name = f"provider.{setting}"
        group = self._doubts
        if setting in _DEFAULTS and self._new.block.type != "module":
            own, name = _DEFAULTS[setting]
            schema = self._new.target.known_schema
            is_resource = self._new.block.type == "resource"
            if (schema and not schema.knows(name)) or self._lifecycle.ignores(name):
                return False
            if not (is_resource or self._new.target.address.names[0].endswith(setting)):
                return False
            before = with_defaults(before, Arguments(self._old), own)
            after = with_defaults(after, Arguments(self._old), own)
            group = self._updates if schema else self._doubts
        elif self._member(setting).is_inherited:
            if setting in Arguments(self._new) or self._lifecycle.ignores(setting):
                return False
            group = self._to_plan
        if chance := chance_of_difference(before, after):
            self._add(name, before, after, chance)
            group[name] = chance
        return chance is not None

    def of_reader(self) -> InstancePlan:
        """For an output, a data source or a module that we cannot read."""
        changes = [self.arguments[name] for name in self._to_plan]
        waits_for_apply = any(identity_of(each.after or NULL).after_apply for each in changes)
        return InstancePlan(
            old=self._old,
            arguments=self.arguments,
            sources=self._sources,
            reason=self._why_doubted(),
            is_visible=not all(each.may_change for each in changes),
            change=any_chance([*self._to_plan.values(), *self._doubts.values()]),
            new_object=CERTAIN if waits_for_apply and self._new.block.type == "data" else None,
            may_differ=None,
        )

    def of_object(self) -> InstancePlan:
        """For a resource, whose provider decides."""
        names = {name.removeprefix("provider."): name for name in self._to_plan}
        planned = self._planned(names)
        forced_by = planned.forced_by
        for name, shown in names.items():
            if shown != name and (name,) not in forced_by:
                # The provider may leave the object where it is, or look for it and not find it.
                self._doubts[shown] = self._to_plan[shown]
        acted = dict(self._updates)
        for change in planned.changes:
            name = names[str(change.path[0])]
            chance = Chance(change.is_certain, self._to_plan[name].conditions)
            acted[name] = any_chance([acted.get(name), chance]) or chance
        may_force = {
            path_text(path): self._to_plan[names[str(path[0])]]
            for path in planned.may_be_forced_by
            if path[0] != _TIMEOUTS and names[str(path[0])] not in self._doubts
        }
        may_force |= self._doubts
        for name in self._to_plan.keys() - acted.keys() - self._doubts.keys():
            # The provider takes it as the same, so the object keeps the old spelling.
            self._kept[name] = self._old.setting(Slot((name,), is_meta=False))
            self.arguments[name] = replace(self.arguments[name], is_disregarded=True)
        changed = acted.keys() - {_TIMEOUTS}
        is_known = self._behaviour is not None or not changed
        visible = [name for name in acted if not self.arguments[name].may_change]
        return InstancePlan(
            old=self._old,
            arguments=self.arguments,
            sources=self._sources,
            reason=self._why_doubted(),
            # Two known values may still be the same to the provider, which then is in doubt.
            is_visible=any(self._to_plan.get(name) != CERTAIN for name in visible),
            change=any_chance([*acted.values(), *map(_doubted, self._doubts.values())]),
            new_object=CERTAIN if forced_by else any_chance(map(_doubted, may_force.values())),
            forced_by=tuple(map(path_text, forced_by)),
            may_be_forced_by=tuple(may_force),
            ignored=tuple(self._ignored),
            kept=self._kept,
            recomputed=planned.recomputed | self._recomputed,
            may_differ=changed | planned.maybe_recomputed if is_known else None,
        )

    def _planned(self, names: Collection[str]) -> Planned:
        kept = {name: configured(setting) for name, setting in self._kept.items()}
        providers: list[Mapping[str, Value]] = []
        if any(self._member(name).is_inherited for name in names):
            providers = [Arguments(side) if side else {} for side in chain(*self._providers)]
        old, new = Arguments(self._old), Arguments(self._new, kept)
        return plan_object(self._behaviour, old, new, names, *providers)

    def _why_doubted(self) -> str:
        if not self._doubts:
            return self._why_unsure_of_ignoring
        return "its provider's configuration changes, and may lead to another account or place"


def _doubted(chance: Chance) -> Chance:
    return Chance(conditions=chance.conditions)


def _null_of(setting: EvaluatedSetting) -> Value | None:
    """What to show of a setting that gives a provider nothing: its null, if it is written."""
    return setting.value if setting.block.entry(setting.slot) else None


def _sensitive_paths(value: Value, path: Path = ()) -> Iterator[Path]:
    if value.marks & Mark.SENSITIVE:
        yield path
    elif value.is_known and value.contains(Mark.SENSITIVE):
        for step, part in value.data.items() if type(value.data) is dict else enumerate(value.data):
            yield from _sensitive_paths(part, (*path, step))
