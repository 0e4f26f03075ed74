"""The senses in which two values, or the texts behind them, are the same."""

from collections.abc import Hashable, Iterable, Sequence

from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.merge.slots import Slot
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.equivalence import expression_meaning, same_meaning
from tfoverride.values.outlines import differ_in_known_text
from tfoverride.values.types import ANY, PRIMITIVES, TypeKind
from tfoverride.values.value import (
    Value,
    object_value,
    open_object,
    remembering,
    same,
    tuple_value,
    unknown,
)


def is_settled(old: Value | None, new: Value | None) -> bool:
    """Whether they are surely equal. None stands for no value at all."""
    if old is None or new is None:
        return old is new
    return old.is_wholly_known and new.is_wholly_known and same(old, new)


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
        return not differ_in_known_text(old, new)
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
    attributes = dict.fromkeys(names, unknown(ANY, resource.reason)) | resource.data.attributes
    return open_object(attributes, resource.reason).marked(resource.marks)


def surely_differ(old: Value | None, new: Value | None) -> bool:
    """Whether they differ whatever their unknown parts turn out to be."""
    if old is None or new is None:
        only = old or new
        return only is not None and only.is_known
    if not (old.is_known and new.is_known):
        return differ_in_known_text(old, new)
    if type(old.data) is dict and type(new.data) is dict:
        if old.data.keys() != new.data.keys():
            return True
        return any(map(surely_differ, old.elements, new.elements))
    if type(old.data) is tuple and type(new.data) is tuple:
        # The unknown elements of a set have no fixed places, and may turn out equal.
        if any(side.type.kind is TypeKind.SET and side.reason for side in (old, new)):
            return False
        return len(old.data) != len(new.data) or any(map(surely_differ, old.data, new.data))
    if old.type.kind in PRIMITIVES and new.type.kind in PRIMITIVES and old.type != new.type:
        # A provider may convert `1` and `"1"` to the same value.
        return False
    return not alike(old, new)


def configured(setting: EvaluatedSetting | None) -> Value | None:
    """What a provider sees of a setting, or None if that is nothing.

    Null is as good as no argument, in nested blocks too, and a `dynamic` block over nothing is as
    good as no block.
    """
    if setting is None or setting.value.is_null:
        return None
    if setting.slot.is_meta:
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


def same_text(setting: EvaluatedSetting, twin: EvaluatedSetting) -> bool:
    """Whether the unknown parts of two values that are `alike` come from the same text."""
    if setting.source_slots != twin.source_slots:
        return False
    if all(same_meaning(_items(setting, slot), _items(twin, slot)) for slot in twin.source_slots):
        return True
    # Nested blocks may differ in text that changes nothing, such as an argument that is null.
    for side in (setting, twin):
        entry = side.block.entry(side.slot)
        if side.failure or entry is None or entry.argument:
            return False
    return _meanings(setting.unknown_arguments) == _meanings(twin.unknown_arguments)


def _items(setting: EvaluatedSetting, slot: Slot) -> Sequence[Item]:
    entry = setting.block.entry(slot)
    return entry.items if entry else ()


def _meanings(arguments: Iterable[tuple[Hashable, Argument]]) -> set[Hashable]:
    return {(path, expression_meaning(argument.expr)) for path, argument in arguments}
