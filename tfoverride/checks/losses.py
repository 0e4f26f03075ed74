"""What the base had inside a setting that the override, replacing it whole, does not."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import Difference, removals
from tfoverride.compare.setting_pairs import setting_pairs
from tfoverride.evaluate.definitions import known_merge_arguments
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant, is_empty, is_null, plain_text, unwrap
from tfoverride.values.printing import MASKED, Written, inline
from tfoverride.values.value import Value

PROVISIONER = meta_slot("provisioner")
# Whatever one of these evaluates to, it is no map.
_SCALARS = (tree.Literal, tree.Number, tree.Template)


class ReplacedSetting(NamedTuple):
    """A setting that the base has as `old`, and an override replaces with `new`."""

    merge: Merge
    target: Target
    cascade: Cascade
    old: Entry
    new: Entry

    @property
    def slot(self) -> Slot:
        return self.cascade.slot


class LostKeys(NamedTuple):
    """The keys that a setting loses, by dotted name. The `masked` ones must not be shown."""

    names: list[str]
    masked: set[str]


class _Values(NamedTuple):
    """A setting's value on each side, or None where it has no single one."""

    before: Value | None
    after: Value | None
    # Where `before` is an unknown `merge`, those of its arguments that are known.
    known_parts: tuple[Value, ...] = ()


def replaced_settings(analysis: Analysis) -> Iterator[ReplacedSetting]:
    for merge in analysis.merges:
        for target in merge.overridden:
            for cascade in target.cascades.values():
                setting = _replaced(merge, target, cascade)
                if setting and not cascade.is_uncertain:
                    yield setting


def _replaced(merge: Merge, target: Target, cascade: Cascade) -> ReplacedSetting | None:
    if cascade.change is not SlotChange.REPLACED:
        return None
    assert cascade.before and cascade.after
    return ReplacedSetting(merge, target, cascade, cascade.before, cascade.after)


def lost_names(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade
) -> tuple[str, ...]:
    """All that a setting loses, whether or not that earns a warning."""
    setting = _replaced(merge, target, cascade)
    if setting is None:
        return ()
    names = list(lost_block_arguments(setting))
    if _may_lose_parts(setting, into_lists=True):
        values = _shared_values(analysis, setting)
        for removal in _lost_inside(analysis, setting, values, into_lists=True):
            # A key is known by its name, and an element by its value.
            is_key = isinstance(removal.path[-1], str)
            names.append(removal.name if is_key else inline(removal.old))
    named = set(names)
    names += [name for name in lost_key_names(analysis, setting).names if name not in named]
    return tuple(names)


def lost_block_arguments(setting: ReplacedSetting) -> dict[str, Item]:
    """What a setting's old nested blocks set and its new ones do not, by dotted name."""
    old = setting.old.blocks
    new = setting.new.blocks
    if not old or removes_blocks(new):
        return {}
    if setting.slot in (STATE, PROVISIONER):
        # One type's settings would mean nothing to a backend or a provisioner of another.
        old_types = {(block.type, block.labels) for block in old}
        if old_types != {(new[0].type, new[0].labels)}:
            return {}
    return _lost_arguments(old, new)


def lost_key_names(analysis: Analysis, setting: ReplacedSetting) -> LostKeys:
    """The keys that any instance loses."""
    if not _may_lose_parts(setting, into_lists=False):
        return LostKeys([], set())
    names: dict[str, None] = {}
    masked: set[str] = set()
    for values in _values_by_instance(analysis, setting):
        for removal in _lost_inside(analysis, setting, values, into_lists=False):
            names[removal.name] = None
        if setting.old.argument and values.before and values.after:
            masked.update(_masked_removals(analysis, values.before, values.after, is_masked=False))
    return LostKeys(list(names), masked.difference(names))


def _may_lose_parts(setting: ReplacedSetting, into_lists: bool) -> bool:
    """False where the text settles it, so that the base need not be evaluated."""
    if setting.old.blocks:
        return _is_one_for_one(setting.old.blocks, setting.new.blocks)
    if setting.old.argument is None or setting.new.argument is None:
        return False
    written = unwrap(setting.new.argument.expr)
    if isinstance(written, tree.TupleExpr):
        return into_lists
    return not isinstance(written, _SCALARS)


def _shared_values(analysis: Analysis, setting: ReplacedSetting) -> _Values:
    configuration = analysis.configuration
    return _Values(
        configuration.value(setting.merge, setting.target, setting.slot, Side.BEFORE),
        configuration.value(setting.merge, setting.target, setting.slot, Side.AFTER),
    )


def _values_by_instance(analysis: Analysis, setting: ReplacedSetting) -> list[_Values]:
    """Of instances whose values have the same keys, only the first."""
    distinct: dict[Hashable, _Values] = {}
    pairs = setting_pairs(analysis.configuration, setting.merge, setting.target, setting.slot)
    for before, after in pairs:
        old = None if before.failure else before.value
        new = None if after.failure else after.value
        parts = known_merge_arguments(before)
        key = tuple(map(_key_tree, (old, new, *parts)))
        distinct.setdefault(key, _Values(old, new, parts))
    return list(distinct.values()) or [_shared_values(analysis, setting)]


def _key_tree(value: Value | None) -> Hashable:
    """All of a value that decides which keys it has, and whether they can be shown."""
    if value is None or not value.is_known:
        return None
    if isinstance(value.data, dict):
        return value.marks, tuple((key, _key_tree(part)) for key, part in value.data.items())
    # A single nested block is a tuple of one.
    if isinstance(value.data, tuple) and len(value.data) == 1:
        return (_key_tree(value.data[0]),)
    return ()


def _lost_inside(
    analysis: Analysis, setting: ReplacedSetting, values: _Values, into_lists: bool
) -> list[Difference]:
    """The keys, and perhaps the elements, that a replaced setting's value no longer has."""
    if setting.old.blocks:
        before = analysis.redactor.plain(values.before) if values.before else None
        after = analysis.redactor.plain(values.after) if values.after else None
        return list(
            _lost_in_blocks(analysis, setting.old.blocks, setting.new.blocks, before, after)
        )
    assert setting.old.argument and setting.new.argument
    old = setting.old.argument.expr
    new = setting.new.argument.expr
    if is_constant(old) and is_constant(new):
        return removals(outline(analysis, old), outline(analysis, new), into_lists)
    sure = _sure_outline(analysis, old)
    for part in values.known_parts:
        known = analysis.redactor.plain(part)
        if isinstance(known, dict):
            sure = (sure if isinstance(sure, dict) else {}) | dict.fromkeys(known)
    if not (values.after and values.after.is_known):
        return removals(sure, outline(analysis, new), into_lists)
    after = analysis.redactor.plain(values.after)
    if values.before and values.before.is_known:
        return removals(analysis.redactor.plain(values.before), after, into_lists)
    if isinstance(after, dict):
        return removals(sure, after, into_lists=False)
    # Elements that are written out can be compared only with others that are.
    return removals(outline(analysis, old), outline(analysis, new), into_lists)


def _sure_outline(analysis: Analysis, expr: Expr) -> Any:
    """As `outline`, but with the keys that a `merge` has whatever its other arguments are."""
    call = unwrap(expr)
    if not (isinstance(call, tree.Call) and call.name == "merge") or call.expands:
        return outline(analysis, expr)
    keys: dict[str, None] = {}
    for argument in call.arguments:
        written = _sure_outline(analysis, argument)
        if isinstance(written, dict):
            # A later argument may replace the values, so nothing is sure of those.
            keys |= dict.fromkeys(written)
    return keys


def _masked_removals(analysis: Analysis, old: Value, new: Value, is_masked: bool) -> Iterator[str]:
    """The keys that `_lost_inside` cannot see, as their map is masked."""
    if not (isinstance(old.data, dict) and isinstance(new.data, dict)):
        return
    is_masked = is_masked or analysis.redactor.hides(old) or analysis.redactor.hides(new)
    for key, element in old.data.items():
        if key in new.data:
            for inner in _masked_removals(analysis, element, new.data[key], is_masked):
                yield f"{key}.{inner}"
        elif is_masked:
            yield key


def _is_one_for_one(old: list[Block], new: list[Block]) -> bool:
    return len(old) == len(new) == 1 and old[0].labels == new[0].labels


def _lost_in_blocks(
    analysis: Analysis, old: list[Block], new: list[Block], old_data: Any, new_data: Any
) -> Iterator[Difference]:
    """Map keys, where one block takes the place of one. The data are the blocks' values, if any."""
    new_items = _contents_by_name(new)
    for name, old_items in _contents_by_name(old).items():
        if name not in new_items:
            continue
        before = _first_body(old_data).get(name)
        after = _first_body(new_data).get(name)
        old_item = old_items[0]
        new_item = new_items[name][0]
        old_blocks = _blocks(old_items)
        new_blocks = _blocks(new_items[name])
        found: list[Difference] = []
        if isinstance(old_item, Argument) and isinstance(new_item, Argument):
            if not isinstance(before, dict):
                before = _sure_outline(analysis, old_item.expr)
            if not isinstance(after, dict):
                after = outline(analysis, new_item.expr)
            # An explicit `{}` is the way to ask for no keys.
            if after:
                found = removals(before, after, into_lists=False)
        elif _is_one_for_one(old_blocks, new_blocks):
            found = list(_lost_in_blocks(analysis, old_blocks, new_blocks, before, after))
        for removal in found:
            yield removal._replace(path=(name, *removal.path))


def _first_body(blocks: Any) -> dict[str, Any]:
    if isinstance(blocks, list) and blocks and isinstance(blocks[0], dict):
        return blocks[0]
    return {}


def _contents_by_name(blocks: list[Block]) -> dict[str, list[Item]]:
    return by_name(item for block in blocks for item in contents(block))


def _blocks(items: list[Item]) -> list[Block]:
    return [item for item in items if isinstance(item, Block)]


def outline(analysis: Analysis, expr: Expr) -> Any:
    """The maps and lists that are written out in `expr`, as data."""
    redactor = analysis.redactor
    expr = unwrap(expr)
    if redactor.hides_all_of(expr.span):
        return MASKED
    if isinstance(expr, tree.TupleExpr):
        return [outline(analysis, item) for item in expr.items]
    if isinstance(expr, tree.ObjectExpr):
        keys = [_key(analysis, key) for key, _ in expr.items]
        if None not in keys:
            values = (outline(analysis, value) for _, value in expr.items)
            return dict(zip(keys, values, strict=True))
    return Written(" ".join(redactor.expression_text(expr.span).split()))


def _key(analysis: Analysis, key: Expr) -> str | None:
    """None for a key that is computed or secret."""
    if analysis.redactor.secret_ranges(key.span):
        return None
    if isinstance(key, tree.Number | tree.GetAttr):
        return analysis.redactor.expression_text(key.span)
    return plain_text(key)


def contents(block: Block) -> list[Item]:
    """What each block that this one declares will hold."""
    return [item for holder in block.holders for item in holder.body]


def _lost_arguments(old: list[Block], new: list[Block]) -> dict[str, Item]:
    """What some old block sets and no new one does, at any depth, by dotted name."""
    kept = _contents_by_name(new)
    lost: dict[str, Item] = {}
    for name, items in _contents_by_name(old).items():
        if name not in kept:
            if not all(isinstance(item, Argument) and is_null(item.expr) for item in items):
                lost[name] = items[0]
        elif all(isinstance(item, Block) for item in kept[name]):
            new_blocks = _blocks(kept[name])
            if not removes_blocks(new_blocks):
                for inner, item in _lost_arguments(_blocks(items), new_blocks).items():
                    lost[f"{name}.{inner}"] = item
    return lost


def removes_blocks(blocks: list[Block]) -> bool:
    """Whether these are `dynamic` blocks over nothing: the way to ask for no blocks."""
    return all(map(_generates_nothing, blocks))


def _generates_nothing(block: Block) -> bool:
    for_each = block.argument("for_each") if block.type == "dynamic" else None
    return for_each is not None and is_empty(unwrap(for_each.expr))
