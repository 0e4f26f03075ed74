"""What a provider sees of an instance's settings, and whether two values print the same."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.lang.access import get_attribute
from tfoverride.merge.slots import Slot
from tfoverride.syntax.body import Block, Item
from tfoverride.values.ranges import outline_of
from tfoverride.values.value import (
    Value,
    object_value,
    open_object,
    remembering,
    same,
    tuple_value,
)

_DERIVED = (
    meta_arguments.EXPANSION,
    meta_arguments.ALL_INSTANCES,
    meta_arguments.OBJECT,
    meta_arguments.COMPUTED,
)


def alike(old: Value | None, new: Value | None) -> bool:
    """Whether they print the same. A list and a tuple can, and so can two unknowns."""
    if old is None or new is None:
        return old is new
    return _alike(old, new)


@remembering
def _alike(old: Value, new: Value) -> bool:
    if old.is_open and new.is_open:
        return _alike(object_value(old.data.attributes), object_value(new.data.attributes))
    if old.is_known != new.is_known:
        return False
    if not old.is_known:
        outlines = (outline_of(old), outline_of(new))
        return not all(outlines) or outlines[0] == outlines[1]
    if old.is_null or new.is_null:
        return old.is_null and new.is_null
    if type(old.data) is dict and type(new.data) is dict:
        return old.data.keys() == new.data.keys() and all(map(_alike, old.elements, new.elements))
    if type(old.data) is tuple and type(new.data) is tuple:
        return len(old.data) == len(new.data) and all(map(_alike, old.data, new.data))
    return same(old, new)


def with_same_attributes(old: Value, new: Value) -> tuple[Value, Value]:
    """Both values, with an unknown for each attribute that only the other is known to have.

    Without a schema, a resource lists only some of its attributes. The rest are not unset.
    """
    if old.is_wholly_known or new.is_wholly_known or alike(old, new):
        return old, new
    if old.is_open and new.is_open:
        names = {**old.data.attributes, **new.data.attributes}
        return _listing(old, names), _listing(new, names)
    if type(old.data) is dict and type(new.data) is dict:
        before = dict(old.data)
        after = dict(new.data)
        for name in before.keys() & after.keys():
            before[name], after[name] = with_same_attributes(before[name], after[name])
        return object_value(before).marked(old.marks), object_value(after).marked(new.marks)
    if type(old.data) is tuple and type(new.data) is tuple and len(old.data) == len(new.data):
        olds, news = zip(*map(with_same_attributes, old.data, new.data), strict=True)
        return tuple_value(olds).marked(old.marks), tuple_value(news).marked(new.marks)
    return old, new


def _listing(resource: Value, names: Iterable[str]) -> Value:
    attributes = {name: get_attribute(resource.without(), name) for name in names}
    return open_object(attributes, resource.reason, resource.data.identity).marked(resource.marks)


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
    if setting.slot in _DERIVED:
        return setting.value
    entry = setting.block.entry(setting.slot)
    if entry is None:
        return None
    if entry.argument:
        return setting.value
    if setting.value.data == ():
        return None
    return _without_nulls(setting.value, entry.blocks)


def _without_nulls(group: Value, blocks: Sequence[Block]) -> Value:
    """The evaluated `group` of `blocks`, without the arguments that are null."""
    if type(group.data) is not tuple:
        return group
    nested: dict[str, list[Block]] = {}
    for item in _contents(blocks):
        if isinstance(item, Block):
            nested.setdefault(item.name, []).append(item)
    kept = []
    for block in group.data:
        values = {name: value for name, value in block.data.items() if not value.is_null}
        for name in nested.keys() & values.keys():
            values[name] = _without_nulls(values[name], nested[name])
        kept.append(object_value(values).marked(block.marks))
    return tuple_value(kept).marked(group.marks)


def _contents(blocks: Iterable[Block]) -> Iterable[Item]:
    for block in blocks:
        if block.type == "dynamic":
            yield from _contents(block.blocks("content"))
        else:
            yield from block.body
