"""What the base had inside a setting that the override, replacing it whole, does not."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from tfoverride.checks.definition import Finding, check, overridden_blocks
from tfoverride.checks.ignore_comments import accepts_all_losses, unaccepted_losses
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import PartDifference, removals
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.evaluate.loose import known_merge_arguments
from tfoverride.evaluate.meta_arguments import FOR_EACH
from tfoverride.facts.moves import Key
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot
from tfoverride.merge.sources import REQUIRED_PROVIDERS
from tfoverride.records import Record, replace
from tfoverride.secrets.redactor import Redactor
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant, is_empty, is_null, plain_text, unwrap
from tfoverride.values.printing import MASKED, Written, inline
from tfoverride.values.value import Value
from tfoverride.wording import count, listing

PROVISIONER = meta_slot("provisioner")
# Whatever one of these evaluates to, it is no map.
_SCALARS = (tree.Literal, tree.Number, tree.Template)
_UNKNOWN = object()
_CODE = "lost-keys"


class ReplacedSetting(Record):
    """A setting that the base has as `old`, and an override replaces with `new`."""

    merge: Merge
    target: Target
    cascade: Cascade
    old: Entry
    new: Entry

    @property
    def slot(self) -> Slot:
        return self.cascade.slot


class _Values(Record):
    """A setting's value on each side, or None where it has no single one."""

    before: Value | None
    after: Value | None
    # Where `before` is an unknown `merge`, those of its arguments that are known.
    known_parts: tuple[Value, ...] = ()


def replaced_settings(analysis: Analysis) -> Iterator[ReplacedSetting]:
    for merge, target in overridden_blocks(analysis):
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
        for removal in _removals(analysis.redactor, setting, values, into_lists=True):
            # A key is known by its name, and an element by its value.
            is_key = isinstance(removal.path[-1], str)
            names.append(removal.name if is_key else inline(removal.old))
    named = set(names)
    keys, _ = _lost_keys(analysis, setting)
    return (*names, *(key for key in keys if key not in named))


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


def _lost_keys(analysis: Analysis, setting: ReplacedSetting) -> tuple[list[str], set[str]]:
    """The keys that any instance loses, by dotted name: those to show, and the masked ones."""
    if not _may_lose_parts(setting, into_lists=False):
        return [], set()
    names: dict[str, None] = {}
    masked: set[str] = set()
    for values in _values_by_instance(analysis, setting):
        for removal in _removals(analysis.redactor, setting, values, into_lists=False):
            names[removal.name] = None
        if setting.old.argument and values.before and values.after:
            masked.update(_masked_removals(analysis.redactor, values.before, values.after))
    return list(names), masked.difference(names)


def _may_lose_parts(setting: ReplacedSetting, into_lists: bool) -> bool:
    """False where the text settles it, so that the base need not be evaluated."""
    harmless = _SCALARS if into_lists else (*_SCALARS, tree.TupleExpr)
    pairs = _argument_pairs(setting.old.items, setting.new.items)
    return any(not isinstance(unwrap(new), harmless) for _, _, new in pairs)


def _argument_pairs(
    old: Sequence[Item], new: Sequence[Item], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Expr, Expr]]:
    """Each argument that takes the place of one, also where one block takes the place of one."""
    match old, new:
        case [Argument() as was], [Argument() as now]:
            # An explicit `{}` in a block is the way to ask for no keys.
            if not (path and is_empty(unwrap(now.expr))):
                yield path, was.expr, now.expr
        case [Block() as old_block], [Block() as new_block] if old_block.labels == new_block.labels:
            kept = by_name(new_block.contents)
            for name, items in by_name(old_block.contents).items():
                yield from _argument_pairs(items, kept.get(name, []), (*path, name))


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


def _removals(
    redactor: Redactor, setting: ReplacedSetting, values: _Values, into_lists: bool
) -> Iterator[PartDifference]:
    """The keys, and perhaps the elements, that a replaced setting no longer has."""
    for path, old, new in _argument_pairs(setting.old.items, setting.new.items):
        before = _known_data(redactor, values.before, path)
        after = _known_data(redactor, values.after, path)
        if not path and is_constant(old) and is_constant(new):
            before = after = _UNKNOWN
        # Elements that are written out can be compared only with others that are.
        has_elements = into_lists and not path
        if before is _UNKNOWN or after is _UNKNOWN:
            has_elements = has_elements and not isinstance(after, dict)
            before = _written_data(redactor, old)
            for part in map(redactor.plain, values.known_parts):
                if isinstance(part, dict):
                    before = (before if isinstance(before, dict) else {}) | dict.fromkeys(part)
            if not isinstance(after, dict):
                after = _written_data(redactor, new, is_whole=True)
        for removal in removals(before, after, has_elements):
            yield replace(removal, path=(*path, *removal.path))


def _known_data(redactor: Redactor, value: Value | None, path: tuple[str, ...]) -> Any:
    """A setting's value, or that of the argument at `path` in its first block."""
    data: Any = redactor.plain(value) if value and value.is_known else _UNKNOWN
    for name in path:
        is_block = isinstance(data, list) and data and isinstance(data[0], dict)
        data = data[0].get(name) if is_block else None
    return _UNKNOWN if path and not isinstance(data, dict) else data


def _written_data(redactor: Redactor, expr: Expr, is_whole: bool = False) -> Any:
    """The maps and lists that are written out, as data.

    Unless it must be whole, a `merge` gives the keys that it has whatever its other arguments are.
    """
    expr = unwrap(expr)
    if redactor.hides_all_of(expr.span):
        return MASKED
    if isinstance(expr, tree.TupleExpr):
        return [_written_data(redactor, item, is_whole=True) for item in expr.items]
    if isinstance(expr, tree.ObjectExpr):
        keys = [_key(redactor, key) for key, _ in expr.items]
        if None not in keys:
            values = (_written_data(redactor, value, is_whole) for _, value in expr.items)
            return dict(zip(keys, values, strict=True))
    if isinstance(expr, tree.Call) and expr.name == "merge" and not (expr.expands or is_whole):
        maps = [_written_data(redactor, argument) for argument in expr.arguments]
        # A later argument may replace the values, so nothing is sure of those.
        return {key: None for each in maps if isinstance(each, dict) for key in each}
    return Written(" ".join(redactor.expression_text(expr.span).split()))


def _masked_removals(
    redactor: Redactor, old: Value, new: Value, is_masked: bool = False
) -> Iterator[str]:
    """The keys that `_removals` cannot see, as their map is masked."""
    if not (isinstance(old.data, dict) and isinstance(new.data, dict)):
        return
    is_masked = is_masked or redactor.hides(old) or redactor.hides(new)
    for key, element in old.data.items():
        if key in new.data:
            for inner in _masked_removals(redactor, element, new.data[key], is_masked):
                yield f"{key}.{inner}"  # not secret: only counted
        elif is_masked:
            yield key  # not secret: only counted


def _key(redactor: Redactor, key: Expr) -> str | None:
    """None for a key that is computed or secret."""
    if redactor.secret_ranges(key.span):
        return None
    if isinstance(key, tree.Number | tree.GetAttr):
        return redactor.expression_text(key.span)
    return plain_text(key)


def _contents_by_name(blocks: list[Block]) -> dict[str, list[Item]]:
    return by_name(item for block in blocks for item in block.contents)


def _blocks(items: list[Item]) -> list[Block]:
    return [item for item in items if isinstance(item, Block)]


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


@check(_CODE, Severity.WARNING)
def lost_keys(analysis: Analysis) -> Iterator[Finding]:
    """A map is replaced whole, so the keys that the override leaves out are gone.

    That includes a map in a nested block, such as a provider's `default_tags`, and a key that only
    some instances lose. An explicit `{}` or `null` gives no warning, nor does a new `for_each`. If
    the map is secret, the warning counts the keys and does not name them.

    main.tf:
        resource "aws_vpc" "main" { tags = { Name = "core", Owner = "platform" } }
    override.tf:
        resource "aws_vpc" "main" { tags = { Name = "staging" } }
    """
    for setting in replaced_settings(analysis):
        if _is_exempt(setting):
            continue
        names, masked = _lost_keys(analysis, setting)
        if names or masked:
            yield _loss_of_keys(setting, names, masked)


def _is_exempt(setting: ReplacedSetting) -> bool:
    if setting.slot.path[0] == REQUIRED_PROVIDERS or setting.slot == FOR_EACH:
        return True
    argument = setting.new.argument
    return argument is not None and is_empty(argument.expr)


def _loss_of_keys(setting: ReplacedSetting, names: list[str], masked: set[str]) -> Finding:
    module = setting.merge.module
    at = setting.new.at
    lost = unaccepted_losses(module, _CODE, at, [*names, *sorted(masked)])
    shown = [name for name in lost if name not in masked]
    if unnamed := len(lost) - len(shown):
        # An accepted finding is never shown, and its comment is matched by the real names.
        if not accepts_all_losses(module, _CODE, at, lost):
            lost = (*shown, *[MASKED] * unnamed)
        shown.append(count(unnamed, "masked key"))
    subject = setting.new.items[0].name
    if setting.target.address.type in ("variable", "output"):
        subject = str(setting.target.address)
    return Finding(
        f"`{subject}` loses {listing(shown)}",
        Label(at, "maps are replaced whole"),
        (Label(setting.old.at, "the base's map"),),
        "repeat in the override the keys that should stay",
        lost,
    )


class SettingPair(NamedTuple):
    """One setting of one instance, on both sides."""

    before: EvaluatedSetting
    after: EvaluatedSetting


def setting_pairs(
    configuration: Configuration, merge: Merge, target: Target, slot: Slot
) -> list[SettingPair]:
    """For each instance that both sides have, in every call of the module."""
    if not configuration.has_values:
        return []
    pairs = []
    for path in configuration.after.paths_of(merge):
        before = configuration.before.settings(path, target, slot)
        after = configuration.after.settings(path, target, slot)
        if not (before and after):
            continue
        old_by_keys = {_keys(setting.instance): setting for setting in before}
        shared = [new for new in after if _keys(new.instance) in old_by_keys]
        pairs += [SettingPair(old_by_keys[_keys(new.instance)], new) for new in shared]
        if not shared:
            # What holds whatever the instance's key is can still be compared.
            old = before[0].block.representative.setting(slot)
            pairs.append(SettingPair(old, after[0].block.representative.setting(slot)))
    return pairs


def _keys(instance: BlockInstance) -> tuple[Key, ...]:
    caller = instance.module.caller
    above = _keys(caller) if caller else ()
    return (*above, instance.key)
