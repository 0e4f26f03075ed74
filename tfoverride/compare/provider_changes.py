"""How the provider configuration that an instance gets differs between the two sides."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from tfoverride.compare.sameness import Arguments, configured
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.providers import providers_of
from tfoverride.records import Record
from tfoverride.values.identity import difference, result_of
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, marks_of, object_value, unknown

# These say how a provider calls its service, and not which objects it finds there.
_HARMLESS_PREFIXES = ("skip_", "max_retries", "retry_", "request_", "user_agent", "batching")


class Defaults(NamedTuple):
    """A provider's setting that adds to a map of each object, and the attribute with the sum."""

    own: str
    total: str


DEFAULTS = {
    "default_tags": Defaults("tags", "tags_all"),
    "default_labels": Defaults("labels", "terraform_labels"),
}


class ProviderChange(Record):
    """One setting that differs. A side is None where it is not set."""

    name: str
    before: Value | None
    after: Value | None
    settings: list[EvaluatedSetting]


def provider_arguments(resource: BlockInstance) -> Mapping[str, Value]:
    """The arguments of the provider configuration that a resource gets."""
    (configuration,) = _configurations(resource).values()
    return Arguments(configuration) if configuration else {}


def provider_changes(old: BlockInstance, new: BlockInstance) -> Iterator[ProviderChange]:
    """For a resource or a data source, or for a call of a module that we cannot read."""
    if new.block.type == "output":
        return
    before = _configurations(old)
    after = _configurations(new)
    for name in before | after:
        yield from _changes(before.get(name), after.get(name))


def _configurations(instance: BlockInstance) -> dict[Hashable, BlockInstance | None]:
    """None stands for a provider with no block."""
    block = instance.block
    found: dict[Hashable, BlockInstance | None] = {}
    for name, use in providers_of(block.call, block.target, block.context.side).items():
        module = instance.module
        while module.call is not use.call and module.caller:
            module = module.caller.module
        found[name] = module.block(use.block).representative if use.block else None
    return found


def _changes(old: BlockInstance | None, new: BlockInstance | None) -> Iterator[ProviderChange]:
    sides = [side for side in (new, old) if side]
    for slot in dict.fromkeys(slot for side in sides for slot in side.slots):
        if slot.name.startswith(_HARMLESS_PREFIXES):
            continue
        before = configured(old.setting(slot)) if old else None
        after = configured(new.setting(slot)) if new else None
        if difference(before, after):
            yield ProviderChange(slot.name, before, after, [side.setting(slot) for side in sides])


def with_defaults(defaults: Value | None, arguments: Mapping[str, Value], own: str) -> Value:
    """An object's tags or labels, laid over those that its provider gives every object."""
    if defaults and type(defaults.data) is tuple and type(defaults.data[0].data) is dict:
        # `default_tags` is a block that holds the map.
        defaults = defaults.data[0].data.get(own)
    maps = [each for each in (defaults, arguments.get(own)) if each and not each.is_null]
    marks = marks_of(maps)
    if all(type(each.data) is dict for each in maps):
        merged = {key: value for each in maps for key, value in each.data.items()}
        return object_value(merged).marked(marks)
    reason = next((each.reason for each in maps if each.reason), "it is no map")
    return unknown(ANY, reason, identity=result_of("merge", maps)).marked(marks)
