"""What a provider sees of an instance's settings, and of its own configuration."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.facts.providers import providers_of
from tfoverride.merge.slots import Slot
from tfoverride.syntax.body import Block, Item
from tfoverride.values.identity import result_of
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, marks_of, object_value, tuple_value, unknown

_DERIVED = frozenset(
    {
        meta_arguments.EXPANSION,
        meta_arguments.ALL_INSTANCES,
        meta_arguments.OBJECT,
        meta_arguments.COMPUTED,
    }
)


class Arguments(Mapping[str, Value]):
    """What a provider sees of an instance's arguments, evaluated only as they are asked for.

    Those in `replaced` take the place of the written ones.
    """

    def __init__(
        self, instance: BlockInstance, replaced: Mapping[str, Value | None] | None = None
    ) -> None:
        self._instance = instance
        self._replaced = replaced or {}

    def __getitem__(self, name: str) -> Value:
        slot = Slot((name,), is_meta=False)
        value = self._replaced.get(name)
        if name not in self._replaced and self._instance.block.entry(slot):
            value = configured(self._instance.setting(slot))
        if value is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        names = {slot.name: None for slot in self._instance.slots} | dict(self._replaced)
        return (name for name in names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def configured(setting: EvaluatedSetting | None) -> Value | None:
    """What a provider sees of a setting, or None if that is nothing.

    Null is as good as no argument, in nested blocks too, and a `dynamic` block over nothing is as
    good as no block.
    """
    if setting is None or setting.value.is_null:
        return None
    entry = setting.block.entry(setting.slot)
    if entry is None:
        return setting.value if setting.slot in _DERIVED else None
    if entry.argument:
        return setting.value
    if setting.value.data == ():
        return None
    return _without_nulls(setting.value, entry.blocks)


def _without_nulls(group: Value, blocks: Sequence[Block]) -> Value:
    """The evaluated `group` of `blocks`, without the arguments that are null.

    What has none stays the very same value, so that its identity is worked out once.
    """
    if type(group.data) is not tuple:
        return group
    nested: dict[str, list[Block]] = {}
    for item in _contents(blocks):
        if isinstance(item, Block):
            nested.setdefault(item.name, []).append(item)
    kept = []
    for block in group.data:
        values = {name: value for name, value in block.data.items() if value.data is not None}
        for name in nested.keys() & values.keys():
            values[name] = _without_nulls(values[name], nested[name])
        kept.append(block if values == block.data else object_value(values).marked(block.marks))
    return group if tuple(kept) == group.data else tuple_value(kept).marked(group.marks)


def _contents(blocks: Iterable[Block]) -> Iterable[Item]:
    for block in blocks:
        if block.type == "dynamic":
            yield from _contents(block.blocks("content"))
        else:
            yield from block.body


def provider_configurations(instance: BlockInstance) -> dict[Hashable, BlockInstance]:
    """The `provider` block that a resource gets, or each that an unread module could get."""
    block = instance.block
    found: dict[Hashable, BlockInstance] = {}
    for name, use in providers_of(block.call, block.target, block.context.side).items():
        module = instance.module
        while module.call is not use.call and module.caller:
            module = module.caller.module
        if use.block:
            found[name] = module.block(use.block).representative
    return found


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
