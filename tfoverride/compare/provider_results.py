"""What a difference in a resource's arguments means for the resource and for what it computes.

No schema says which arguments force a replacement, or which attributes an update changes. So this
claims only what holds for providers in general, and what the engines' own resources promise.
"""

from collections.abc import Iterable, Iterator
from typing import Protocol

from tfoverride.compare.affected import Affected
from tfoverride.compare.cause import NO_CAUSE, Cause, Condition, any_of
from tfoverride.compare.lifecycle import Trigger, ignored_parts, triggers_of, without_part
from tfoverride.compare.parts import member_reads
from tfoverride.compare.sameness import alike, configured, surely_differ
from tfoverride.compare.twins import Twins
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, EvaluatedSetting, Read
from tfoverride.evaluate.nested_blocks import Steps
from tfoverride.merge.slots import Slot
from tfoverride.values.value import Value

_BUILT_IN = "terraform_data"
# The argument whose whole purpose is to replace the resource.
_REPLACING_ARGUMENTS = {_BUILT_IN: "triggers_replace", "null_resource": "triggers"}
# It tells the provider how long to wait, and never reaches the object.
_TIMEOUTS = "timeouts"
# These identify an object, so they last as long as it does.
_IDENTIFIERS = frozenset({"id", "arn", "self_link", "unique_id", "owner_id"})
_LABELS = frozenset({"tags", "labels"})
# An attribute with one of these words in its name may follow an update of labels alone.
_FOLLOW_LABELS = frozenset(
    {"tag", "tags", "labels", "metadata", "etag", "fingerprint", "generation", "revision"}
    | {"version", "qualified", "modified", "modification", "update", "updated", "status", "state"}
)


class SettingCauses(Protocol):
    """Tells why the value of a setting differs."""

    def of(self, setting: EvaluatedSetting) -> Cause: ...

    def of_reads(self, reads: Iterable[Read]) -> Cause: ...

    def of_existence(self, block: EvaluatedBlock) -> Cause: ...


class ProviderResults:
    """Tells why an instance that both sides have is updated, replaced or given other results."""

    def __init__(self, settings: SettingCauses, twins: Twins, affected: Affected) -> None:
        self._settings = settings
        self._twins = twins
        self._affected = affected
        self._differing: dict[BlockInstance, dict[Slot, Cause]] = {}
        self._of_triggers: dict[Trigger, Cause] = {}
        self._triggered: dict[BlockInstance, dict[str, Cause]] = {}

    def of_attribute(self, old: BlockInstance, new: BlockInstance, name: str | None) -> Cause:
        """Why a computed attribute may differ. With no `name`, why any of them may."""
        inputs = self._differing_arguments(old, new)
        if new.block.type == "module":
            return any_of(inputs.values()).doubtful()
        inputs = {slot: cause for slot, cause in inputs.items() if slot.name != _TIMEOUTS}
        if new.block.type != "resource":
            return any_of(inputs.values()).doubtful()
        replacement = self._of_replacement(old, new)
        if _resource_type(new) == _BUILT_IN:
            return self._of_built_in_attribute(old, new, name, replacement)
        if name != "id":
            replacement = replacement.doubtful()
        update = any_of(inputs.values()).doubtful()
        updated = {slot.name for slot, cause in inputs.items() if not cause.conditions}
        if name and updated and _survives_update(new.block, name, updated):
            block_address = new.module.prefix + new.target.address.reference
            address = block_address if new.is_unexpanded else new.address
            update = Cause(update.origins, frozenset({Condition(address, block_address)}))
        return any_of([replacement, update])

    def _of_built_in_attribute(
        self, old: BlockInstance, new: BlockInstance, name: str | None, replacement: Cause
    ) -> Cause:
        """`terraform_data` has a new `id` when it is replaced, and its `output` is its `input`."""
        if name == "id":
            return replacement
        inputs = self._differing_arguments(old, new)
        update = any_of(c for slot, c in inputs.items() if slot.name != "triggers_replace")
        if name != "output":
            return any_of([replacement, update]).doubtful()
        # A replacement makes the output unknown in the plan, unless it is null.
        if not any(configured(new.setting(slot)) for slot in new.slots if slot.name == "input"):
            return update
        return any_of([replacement, update])

    def triggers(self, new: BlockInstance) -> dict[str, Cause]:
        """What `replace_triggered_by` names and may change, by its address."""
        if new not in self._triggered:
            # Stands in until the answer is known, in case two resources name each other.
            self._triggered[new] = {}
            causes: dict[str, Cause] = {}
            for trigger in triggers_of(new):
                if cause := self._of_trigger(trigger):
                    address = trigger.address
                    causes[address] = any_of([causes.get(address, NO_CAUSE), cause])
            self._triggered[new] = causes
        return self._triggered[new]

    def _of_trigger(self, trigger: Trigger) -> Cause:
        block = trigger.block
        if not self._affected.touches(block.call.path, block.target.address):
            return NO_CAUSE
        if trigger not in self._of_triggers:
            causes = [self._of_triggering(each, trigger.steps) for each in trigger.instances]
            self._of_triggers[trigger] = any_of(causes)
        return self._of_triggers[trigger]

    def _of_triggering(self, instance: BlockInstance, steps: Steps) -> Cause:
        """Why a plan changes an instance, or the attribute of it that the steps lead to."""
        block = instance.block
        pair = self._twins.old_and_new(instance)
        if pair is None:
            twin = self._twins.block(block)
            if twin and twin.instances is None:
                return self._settings.of_existence(block).doubtful()
            # Creating or destroying an instance triggers nothing.
            return NO_CAUSE
        cause = any_of([*self._of_updates(*pair).values(), *self.triggers(pair[1]).values()])
        if cause and steps:
            cause = self._of_triggering_attribute(*pair, steps, cause)
        # The block may turn out to have no instances.
        return cause.doubtful() if instance.is_unexpanded else cause

    def _of_triggering_attribute(
        self, old: BlockInstance, new: BlockInstance, steps: Steps, update: Cause
    ) -> Cause:
        ignored = ignored_parts(new.block, Slot((str(steps[0]),), is_meta=False))
        reads = member_reads(old, steps) + member_reads(new, steps)
        cause = self._settings.of_reads(reads)
        if ignored:
            # A replacement gives an ignored argument its new value.
            if () in ignored and not self._of_replacement(old, new):
                return NO_CAUSE
            return cause.doubtful()
        return cause if update.is_certain else cause.doubtful()

    def _of_replacement(self, old: BlockInstance, new: BlockInstance) -> Cause:
        """Why an instance is replaced, leaving aside what only its provider knows."""
        causes = list(self.triggers(new).values())
        if argument := _replacing_argument(_resource_type(new)):
            updates = self._of_updates(old, new)
            causes.append(updates.get(Slot((argument,), is_meta=False), NO_CAUSE))
        return any_of(causes)

    def _of_updates(self, old: BlockInstance, new: BlockInstance) -> dict[Slot, Cause]:
        """The differences that a plan for an existing instance acts on."""
        updates = {}
        for slot, cause in self._differing_arguments(old, new).items():
            before = configured(old.setting(slot))
            after = configured(new.setting(slot))
            ignored = ignored_parts(new.block, slot)
            for path in ignored:
                before = without_part(before, path)
                after = without_part(after, path)
            if ignored and _is_same_to_a_provider(before, after):
                continue
            is_certain = surely_differ(before, after) and _is_planned(new, slot, before, after)
            # The engines sometimes ignore a whole argument when one part of it is listed.
            updates[slot] = cause._replace(is_certain=is_certain and not ignored)
        return updates

    def _differing_arguments(self, old: BlockInstance, new: BlockInstance) -> dict[Slot, Cause]:
        if new not in self._differing:
            causes = {
                setting.slot: self._settings.of(setting) for setting in self._inputs(old, new)
            }
            self._differing[new] = {slot: cause for slot, cause in causes.items() if cause}
        return self._differing[new]

    def _inputs(self, old: BlockInstance, new: BlockInstance) -> Iterator[EvaluatedSetting]:
        """Whatever a provider, or a module that we cannot read, may derive its results from."""
        block = new.block
        if block.type == "module":
            yield block.unexpanded.setting(meta_arguments.SOURCE)
            yield block.unexpanded.setting(meta_arguments.VERSION)
        reached = self._affected.slots(block.call.path, block.target.address)
        # Only these two see the type of a value as it is written.
        keeps_types = block.type == "module" or _resource_type(new) == _BUILT_IN
        for slot in dict.fromkeys(old.slots + new.slots):
            if reached is not None and slot not in reached:
                continue
            setting = new.setting(slot)
            before = configured(old.setting(slot))
            if keeps_types or not _is_same_to_a_provider(before, configured(setting)):
                yield setting


def _resource_type(instance: BlockInstance) -> str:
    return instance.target.address.names[0]


def _replacing_argument(resource_type: str) -> str | None:
    if resource_type.startswith("random_"):
        return "keepers"
    return _REPLACING_ARGUMENTS.get(resource_type)


def _is_same_to_a_provider(before: Value | None, after: Value | None) -> bool:
    return alike(before, after) and (after is None or after.is_wholly_known)


def _is_planned(
    instance: BlockInstance, slot: Slot, before: Value | None, after: Value | None
) -> bool:
    """Whether a provider surely acts on an argument that differs."""
    resource_type = _resource_type(instance)
    if resource_type == _BUILT_IN or slot.name == _replacing_argument(resource_type):
        return True
    if slot.name == _TIMEOUTS or after is None:
        return False
    if before is None:
        # What is now written may be the provider's default.
        return type(after.data) is dict and bool(after.data)
    return True


def _survives_update(block: EvaluatedBlock, attribute: str, arguments: set[str]) -> bool:
    """Whether a computed attribute keeps its value when these arguments are updated in place."""
    if attribute in _IDENTIFIERS:
        return True
    schema = block.target.known_schema
    if schema and not schema.has_hidden_defaults:
        # The newer plugin framework plans every computed attribute as unknown, unless told not to.
        return False
    return arguments <= _LABELS and _FOLLOW_LABELS.isdisjoint(attribute.split("_"))
