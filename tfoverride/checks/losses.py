"""What the base had inside a setting that the override, replacing it whole, does not."""

from collections.abc import Iterator
from typing import Any

from tfoverride.impact.analysis import Analysis
from tfoverride.impact.differences import Difference, removals
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.slots import STATE, meta_slot
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant, is_empty, is_null, plain_text, unwrap
from tfoverride.values.printing import MASKED, Written, inline
from tfoverride.values.value import Value

PROVISIONER = meta_slot("provisioner")


def replaced_settings(analysis: Analysis) -> Iterator[tuple[Merge, Target, Cascade]]:
    for merge in analysis.merges:
        for target in merge.overridden:
            for cascade in target.cascades.values():
                if cascade.change is SlotChange.REPLACED and not cascade.is_uncertain:
                    yield merge, target, cascade


def lost_names(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade
) -> tuple[str, ...]:
    """All that a setting loses, whether or not that earns a warning."""
    if cascade.change is not SlotChange.REPLACED:
        return ()
    names = list(lost_block_arguments(cascade))
    for removal in lost_inside(analysis, merge, target, cascade, into_lists=True):
        # A key is known by its name, and an element by its value.
        is_key = isinstance(removal.path[-1], str)
        names.append(removal.name if is_key else inline(removal.old))
    return tuple(names)


def lost_block_arguments(cascade: Cascade) -> dict[str, Item]:
    """What a setting's old nested blocks set and its new ones do not, by dotted name."""
    old = cascade.before.blocks if cascade.before else []
    new = cascade.after.blocks if cascade.after else []
    if not old or removes_blocks(new):
        return {}
    if cascade.slot in (STATE, PROVISIONER):
        # One type's settings would mean nothing to a backend or a provisioner of another.
        old_types = {(block.type, block.labels) for block in old}
        if old_types != {(new[0].type, new[0].labels)}:
            return {}
    return _lost_arguments(old, new)


def lost_inside(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade, into_lists: bool
) -> list[Difference]:
    """The keys, and perhaps the elements, that a replaced setting's values no longer have."""
    before, after = cascade.before, cascade.after
    if before and after and before.blocks:
        if not _is_one_for_one(before.blocks, after.blocks):
            return []
        values = [analysis.configuration.value(merge, target, cascade.slot, side) for side in Side]
        data = [analysis.redactor.plain(value) if value else None for value in values]
        return list(_lost_in_blocks(analysis, before.blocks, after.blocks, data))
    old, new = (entry and entry.argument for entry in (before, after))
    if old is None or new is None:
        return []
    written = unwrap(new.expr)
    is_scalar = isinstance(written, tree.Literal | tree.Number | tree.Template)
    if is_scalar or (isinstance(written, tree.TupleExpr) and not into_lists):
        return []
    sides = [outline(analysis, old.expr), outline(analysis, new.expr)]
    if not (is_constant(old.expr) and is_constant(new.expr)):
        values = [analysis.configuration.value(merge, target, cascade.slot, side) for side in Side]
        if all(value and value.is_known for value in values):
            sides = [analysis.redactor.plain(value) for value in values if value]
    return removals(sides[0], sides[1], into_lists)


def lost_masked_keys(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade
) -> list[str]:
    """The keys that `lost_inside` cannot see, as their map is masked. They must not be shown."""
    before = cascade.before and cascade.before.argument
    after = cascade.after and cascade.after.argument
    if before is None or after is None:
        return []
    if isinstance(unwrap(after.expr), tree.Literal | tree.Number | tree.Template | tree.TupleExpr):
        return []
    configuration = analysis.configuration
    old = configuration.value(merge, target, cascade.slot, Side.BEFORE)
    new = configuration.value(merge, target, cascade.slot, Side.AFTER)
    if old is None or new is None:
        return []
    if not (analysis.redactor.hides_any_of(old) or analysis.redactor.hides_any_of(new)):
        return []
    return list(_masked_removals(analysis, old, new, is_masked=False))


def _masked_removals(analysis: Analysis, old: Value, new: Value, is_masked: bool) -> Iterator[str]:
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
    analysis: Analysis, old: list[Block], new: list[Block], data: list[Any]
) -> Iterator[Difference]:
    """Map keys, where one block takes the place of one. `data` has each side's values, if any."""
    bodies: list[dict[str, Any]] = [
        side[0] if isinstance(side, list) and side and isinstance(side[0], dict) else {}
        for side in data
    ]
    had, has = _contents_by_name(old), _contents_by_name(new)
    for name in (name for name in had if name in has):
        first, second, values = had[name][0], has[name][0], [body.get(name) for body in bodies]
        was, now = _blocks(had[name]), _blocks(has[name])
        if isinstance(first, Argument) and isinstance(second, Argument):
            if not all(isinstance(value, dict) for value in values):
                values = [outline(analysis, first.expr), outline(analysis, second.expr)]
            found = removals(values[0], values[1], into_lists=False) if values[1] else []
        elif _is_one_for_one(was, now):
            found = list(_lost_in_blocks(analysis, was, now, values))
        else:
            continue
        yield from (removal._replace(path=(name, *removal.path)) for removal in found)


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
    had, kept = _contents_by_name(old), _contents_by_name(new)
    lost: dict[str, Item] = {}
    for name, items in had.items():
        if name not in kept:
            if not all(isinstance(item, Argument) and is_null(item.expr) for item in items):
                lost[name] = items[0]
        elif all(isinstance(item, Block) for item in kept[name]):
            inner = [_blocks(items), _blocks(kept[name])]
            if not removes_blocks(inner[1]):
                lost |= {f"{name}.{n}": item for n, item in _lost_arguments(*inner).items()}
    return lost


def removes_blocks(blocks: list[Block]) -> bool:
    """Whether these are `dynamic` blocks over nothing: the way to ask for no blocks."""
    collections = [block.argument("for_each") for block in blocks if block.type == "dynamic"]
    empty = [c for c in collections if c and is_empty(unwrap(c.expr))]
    return len(empty) == len(blocks)
