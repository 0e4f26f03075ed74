"""The keys and the elements that a setting loses, because an override replaces it whole."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.ignore_comments import accepts_all_losses, unaccepted_losses
from tfoverride.checks.replaced import (
    ReplacedSetting,
    lost_block_arguments,
    replaced,
    replaced_settings,
)
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import removals
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.loose import known_merge_arguments
from tfoverride.evaluate.meta_arguments import FOR_EACH
from tfoverride.merge.model import Cascade, Merge, Side, Target
from tfoverride.merge.sources import REQUIRED_PROVIDERS
from tfoverride.records import Record
from tfoverride.secrets.redactor import Redactor
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant, is_empty, plain_text, unwrap
from tfoverride.values.printing import MASKED, Written, inline
from tfoverride.values.value import NULL, Value, object_value
from tfoverride.wording import count, listing

# Whatever one of these evaluates to, it has no parts.
_SCALARS = (tree.Literal, tree.Number, tree.Template)
_CODE = "lost-keys"

# What may be a map: its value where that is known, and else its text.
_Map: TypeAlias = Value | Expr


class _Member(Record):
    """What a map has under one key. `key` is the key's text, if the map is written out."""

    value: _Map
    key: Expr | None = None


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
        is_emptied = setting.new.argument is not None and is_empty(setting.new.argument.expr)
        if is_emptied or setting.slot.path[0] == REQUIRED_PROVIDERS or setting.slot == FOR_EACH:
            continue
        shown, masked = _lost_keys(analysis, setting)
        if shown or masked:
            yield _loss_of_keys(setting, shown, masked)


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


def lost_names(
    analysis: Analysis, merge: Merge, target: Target, cascade: Cascade
) -> tuple[str, ...]:
    """All that a setting loses, whether or not that earns a warning."""
    setting = replaced(merge, target, cascade)
    if setting is None:
        return ()
    keys, _ = _lost_keys(analysis, setting)
    return (*lost_block_arguments(setting), *keys, *_lost_from_lists(analysis, setting))


def _lost_keys(analysis: Analysis, setting: ReplacedSetting) -> tuple[list[str], set[str]]:
    """The keys that any instance loses, by dotted name: those to show, and the masked ones."""
    shown: dict[str, None] = {}
    masked: set[str] = set()
    for path, old, new in _argument_pairs(setting.old.items, setting.new.items):
        if any(isinstance(unwrap(each), (*_SCALARS, tree.TupleExpr)) for each in (old, new)):
            continue
        for before, after in _maps(analysis, setting, path, old, new):
            for keys, is_masked in _missing(analysis.redactor, before, after):
                if is_masked:
                    masked.add(".".join(path + keys))
                else:
                    shown[".".join(path + keys)] = None
    return list(shown), masked.difference(shown)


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


def _maps(
    analysis: Analysis, setting: ReplacedSetting, path: tuple[str, ...], old: Expr, new: Expr
) -> Iterator[tuple[_Map, _Map]]:
    """The old and the new side of the argument at `path`, in each instance."""
    is_written_out = is_constant(old) and is_constant(new)
    instances = [] if is_written_out else setting.evaluated(analysis.configuration)
    if not instances:
        yield old, new
    for before, after in instances:
        now = (None if after.failure else _argument_at(after.value, path)) or new
        yield (None if before.failure else _argument_at(before.value, path)) or old, now
        for part in known_merge_arguments(before):
            if isinstance(part.data, dict) and not analysis.redactor.hides(part):
                # A later argument may replace the values, so only the keys are sure.
                yield object_value(dict.fromkeys(part.data, NULL)), now


def _argument_at(value: Value, path: tuple[str, ...]) -> Value | None:
    """A setting's value, or that of the argument at `path` in its first block, if it is known."""
    for name in path:
        block = value.data[0] if isinstance(value.data, tuple) and value.data else None
        if not (block and isinstance(block.data, dict) and name in block.data):
            return None
        value = block.data[name].marked(value.marks | block.marks)
    return value if value.is_known else None


def _missing(redactor: Redactor, old: _Map, new: _Map) -> Iterator[tuple[tuple[str, ...], bool]]:
    """The path of each key that `new` surely lacks, and whether that is a secret."""
    had = _members(old, is_whole=False)
    has = _members(new, is_whole=True) if had else None
    if had is None or has is None:
        return
    for name, member in had.items():
        below = _missing(redactor, member.value, has[name].value) if name in has else [((), False)]
        for keys, is_masked in below:
            is_masked = is_masked or _is_hidden(redactor, old) or _is_hidden(redactor, new)
            is_masked = is_masked or bool(member.key and redactor.secret_ranges(member.key.span))
            yield (name, *keys), is_masked


def _is_hidden(redactor: Redactor, map: _Map) -> bool:
    return redactor.hides(map) if isinstance(map, Value) else redactor.hides_all_of(map.span)


def _members(map: _Map, is_whole: bool) -> Mapping[str, _Member] | None:
    """None if it is no map, or if its keys are not known.

    Unless it must be whole, a `merge` gives the keys that it has whatever its other arguments are.
    """
    if isinstance(map, Value):
        is_map = isinstance(map.data, dict)
        return {name: _Member(each) for name, each in map.data.items()} if is_map else None
    expr = unwrap(map)
    members = {}
    if isinstance(expr, tree.Call) and expr.name == "merge" and not (expr.expands or is_whole):
        for argument in expr.arguments:
            for name, member in (_members(argument, is_whole) or {}).items():
                members[name] = _Member(NULL, member.key)
        return members
    if not isinstance(expr, tree.ObjectExpr):
        return None
    for key, value in expr.items:
        text = _name(key)
        if text is None:
            return None
        members[text] = _Member(value, key)
    return members


def _name(key: Expr) -> str | None:
    """None for a key that is computed."""
    if isinstance(key, tree.Number | tree.GetAttr):
        return key.span.text  # not secret: each caller asks the redactor about the key
    return plain_text(key)  # not secret: likewise


def _lost_from_lists(analysis: Analysis, setting: ReplacedSetting) -> Iterator[str]:
    """The elements that the lists in an argument lose, and the keys that those elements do."""
    old, new = setting.old.argument, setting.new.argument
    if not (old and new) or any(isinstance(unwrap(each.expr), _SCALARS) for each in (old, new)):
        return
    redactor = analysis.redactor
    was = now = None
    if not (is_constant(old.expr) and is_constant(new.expr)):
        where = (setting.merge, setting.target, setting.slot)
        was, now = (analysis.configuration.value(*where, side) for side in Side)
    if was and now and was.is_known and now.is_known:
        before, after = redactor.plain(was), redactor.plain(now)
    else:
        # Elements that are written out can be compared only with others that are.
        before, after = _written_data(redactor, old.expr), _written_data(redactor, new.expr)
    for removal in removals(before, after):
        if isinstance(removal.path[-1], int):
            yield inline(removal.old)
        elif any(isinstance(step, int) for step in removal.path):
            yield removal.name


def _written_data(redactor: Redactor, expr: Expr) -> Any:
    """The maps and lists that are written out, as data that may be shown."""
    expr = unwrap(expr)
    if redactor.hides_all_of(expr.span):
        return MASKED
    if isinstance(expr, tree.TupleExpr):
        return [_written_data(redactor, item) for item in expr.items]
    if isinstance(expr, tree.ObjectExpr):
        names = [None if redactor.secret_ranges(key.span) else _name(key) for key, _ in expr.items]
        if None not in names:
            values = (_written_data(redactor, value) for _, value in expr.items)
            return dict(zip(names, values, strict=True))
    return Written(" ".join(redactor.expression_text(expr.span).split()))
