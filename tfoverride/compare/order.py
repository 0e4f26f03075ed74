"""Generated blocks that come in another order on the second side."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

from tfoverride.compare.causes import Causes
from tfoverride.compare.loop_order import LoopOrder, last_loop
from tfoverride.diagnostics import Label
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.evaluate.nested_blocks import DynamicLoop, NestedBlock, Steps
from tfoverride.providers.model import Nesting
from tfoverride.source import Span
from tfoverride.values.types import PRIMITIVES
from tfoverride.values.value import Value, identity

_NAME_LIKE = ("name", "filename", "id", "key")

# Takes from a block something by which it may be recognised on the other side.
_Trait: TypeAlias = Callable[[NestedBlock], Value | None]


class Reordering(NamedTuple):
    """The nested blocks of one type that change places."""

    block: str
    # The type of the nested blocks, after those of the blocks around them.
    name: str
    # One label for each nested block.
    before: list[Value]
    after: list[Value]
    cause: str
    fix: str
    at: Span
    also: tuple[Label, ...]


def reorderings(
    old: EvaluatedSetting | None, new: EvaluatedSetting, causes: Causes
) -> Iterator[Reordering]:
    if old and not old.value.is_known:
        return
    for path in new.groups:
        if reordering := _reordering(old, new, path, causes):
            yield reordering


def _reordering(
    old: EvaluatedSetting | None, new: EvaluatedSetting, path: Steps, causes: Causes
) -> Reordering | None:
    before = old.groups.get(path, []) if old else []
    after = new.groups[path]
    base_loop = last_loop(before) or last_loop(after)
    if base_loop is None or len(after) < 2:
        return None
    was = LoopOrder(before, (old or new).instance.module)
    now = LoopOrder(after, new.instance.module)
    is_moved = not (was.is_plain_map and now.is_plain_map) and _is_moved(before, after)
    explanation = None
    if is_moved or now.is_newly_shuffled(was):
        explanation = now.explain(was)
    elif _is_list_typed(new, path):
        explanation = now.added_key_out_of_place(was)
    if explanation is None:
        return None
    at = _place_to_blame(old, new, last_loop(after), base_loop, causes)
    if at is None:
        return None
    also = []
    if base_loop.argument.header != at:
        also.append(Label(base_loop.argument.header, "the blocks are generated here"))
    label_trait = _trait_for_labels(before, after)
    return Reordering(
        block=new.block.name,
        name=".".join(step for step in path if isinstance(step, str)),
        before=[_label(nested, label_trait) for nested in before],
        after=[_label(nested, label_trait) for nested in after],
        cause=explanation.cause,
        fix=explanation.fix,
        at=at,
        also=tuple(also),
    )


def _is_list_typed(setting: EvaluatedSetting, path: Steps) -> bool:
    """Whether the provider is known to keep these blocks in their order."""
    schema = setting.block.target.known_schema
    for step in path:
        if schema and isinstance(step, str):
            schema = schema.nested(step)
    return schema is not None and schema.nesting is Nesting.LIST


def _place_to_blame(
    old: EvaluatedSetting | None,
    new: EvaluatedSetting,
    loop: DynamicLoop | None,
    base_loop: DynamicLoop,
    causes: Causes,
) -> Span | None:
    """The override that writes the blocks, or else one that changes what `for_each` reads."""
    entry = new.block.entry(new.slot)
    if entry and entry.layer:
        return loop.argument.header if loop else entry.at
    reads = new.reads[loop.reads] if loop else (old or new).reads[base_loop.reads]
    cause = causes.of_reads(reads) or causes.of(new)
    return next(iter(cause.origins.values()), None)


def _element(nested: NestedBlock) -> Value | None:
    return nested.element


def _whole_value(nested: NestedBlock) -> Value | None:
    return nested.value


def _argument(name: str, nested: NestedBlock) -> Value | None:
    value: Value | None = nested.value.data.get(name)
    return value


def _argument_traits(group: list[NestedBlock]) -> list[_Trait]:
    """One for each argument of the blocks, those that look like a name first."""
    names = sorted(group[0].value.data, key=lambda name: not name.endswith(_NAME_LIKE))
    return [partial(_argument, name) for name in names]


def _positions(group: list[NestedBlock], trait: _Trait) -> dict[Hashable, int]:
    """Where each block is that the trait tells from all the others."""
    places: dict[Hashable, list[int]] = {}
    for position, nested in enumerate(group):
        value = trait(nested)
        if value and value.is_wholly_known and not value.is_null:
            places.setdefault(identity(value), []).append(position)
    return {key: positions[0] for key, positions in places.items() if len(positions) == 1}


def _is_moved(before: list[NestedBlock], after: list[NestedBlock]) -> bool:
    """Whether blocks that both sides have change places, by the traits that pair the most."""

    def old_positions(trait: _Trait) -> list[int]:
        """Where the blocks that the trait recognises were, in their new order."""
        old = _positions(before, trait)
        return [old[key] for key in _positions(after, trait) if key in old]

    by_whole = max(old_positions(_element), old_positions(_whole_value), key=len)
    by_argument = [old_positions(trait) for trait in _argument_traits(after)]
    most = max(map(len, by_argument), default=0)
    if len(by_whole) >= most:
        return by_whole != sorted(by_whole)
    # Arguments can disagree, as a name and a priority do. Only what all agree on counts.
    best = [positions for positions in by_argument if len(positions) == most]
    return all(positions != sorted(positions) for positions in best)


def _trait_for_labels(before: list[NestedBlock], after: list[NestedBlock]) -> _Trait:
    for trait in (_element, *_argument_traits(after)):
        if _makes_labels(trait, before) and _makes_labels(trait, after):
            return trait
    return _whole_value


def _makes_labels(trait: _Trait, group: list[NestedBlock]) -> bool:
    """Whether the trait gives each block a short value of its own."""
    values = [trait(nested) for nested in group]
    is_short = all(value and value.type.kind in PRIMITIVES for value in values)
    return is_short and len(_positions(group, trait)) == len(group)


def _label(nested: NestedBlock, trait: _Trait) -> Value:
    return (trait(nested) or nested.value).marked(nested.value.marks)
