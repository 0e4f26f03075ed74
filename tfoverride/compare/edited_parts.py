"""The named parts of a setting: the keys of its maps and the arguments of its nested blocks."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from tfoverride.merge.slots import Entry
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.walk import plain_text, unwrap

PartPath: TypeAlias = tuple[str, ...]
_CONSTRUCTORS = ("optional", "object", "list", "set", "map")


class Part(NamedTuple):
    """One name inside a setting. `expr` is None for a block or a map, which has parts itself."""

    name: Span
    expr: tree.Expr | None
    # In a type: the constructors around an object's attributes, and an optional one's default.
    constructors: tuple[str, ...] = ()
    default: Hashable = None

    @property
    def meaning(self) -> Hashable:
        if self.expr is None:
            return self.constructors, self.default
        return expression_meaning(self.expr)


class PartEdit(NamedTuple):
    """One part in the old base, the new base and the override. Repeated blocks repeat a part."""

    path: PartPath
    old: list[Part]
    new: list[Part]
    override: list[Part]


def hidden_part_edits(
    old: Entry | None,
    new: Entry | None,
    override: Entry,
    redactors: tuple[Redactor, Redactor],
    is_type: bool,
) -> list[PartEdit]:
    """What differs from `old` to `new`, apart from what `override` already has that way.

    The parts of a variable's type are its attributes.
    """
    old_redactor, new_redactor = redactors
    had = _parts(old, old_redactor, is_type)
    has = _parts(new, new_redactor, is_type)
    kept = _parts(override, new_redactor, is_type)
    edits = []
    for path in {**has, **had}:
        edit = PartEdit(path, had.get(path, []), has.get(path, []), kept.get(path, []))
        if _still_fills(edit, kept):
            continue
        if _meanings(edit.new) not in (_meanings(edit.old), _meanings(edit.override)):
            edits.append(edit)
    # A block that is added or removed stands for all that is in it.
    paths = {edit.path for edit in edits if not (edit.old and edit.new)}
    return [edit for edit in edits if paths.isdisjoint(_ancestors(edit.path))]


def _still_fills(edit: PartEdit, kept: Collection[PartPath]) -> bool:
    """Whether this edits a default of a type. It applies even where an override has another type.

    The value is then converted to that type, which drops the attributes that it lacks.
    """
    had = {part.default for part in edit.old} - {None}
    has = {part.default for part in edit.new} - {None}
    if had == has:
        return False
    objects = {path[:-1] for path in kept if len(path) > 1}
    steps = [*_ancestors(edit.path), edit.path]
    return all(step in kept for step in steps if step[:-1] in objects)


def _meanings(parts: list[Part]) -> list[Hashable]:
    return [part.meaning for part in parts]


def _ancestors(path: PartPath) -> list[PartPath]:
    return [path[:length] for length in range(1, len(path))]


def _parts(entry: Entry | None, redactor: Redactor, is_type: bool) -> dict[PartPath, list[Part]]:
    if entry is None:
        return {}
    if is_type and (argument := entry.argument):
        parts = _in_type((argument.name,), argument.header, argument.expr)
    else:
        parts = _in_items((), entry.items, redactor)
    found: dict[PartPath, list[Part]] = {}
    for path, part in parts:
        found.setdefault(path, []).append(part)
    return found


def _in_type(path: PartPath, name: Span, expr: tree.Expr) -> Iterator[tuple[PartPath, Part]]:
    constructors = []
    default = None
    inner = unwrap(expr)
    while isinstance(inner, tree.Call) and inner.name in _CONSTRUCTORS and inner.arguments:
        constructors.append(inner.name)
        if inner.name == "optional" and len(inner.arguments) > 1:
            default = expression_meaning(inner.arguments[1])
        inner = unwrap(inner.arguments[0])
    if not isinstance(inner, tree.ObjectExpr):
        yield path, Part(name, expr, default=default)
        return
    yield path, Part(name, None, tuple(constructors), default)
    for key, value in inner.items:
        yield from _in_type((*path, plain_text(key) or ""), key.span, value)


def _in_items(
    path: PartPath, items: Iterable[Item], redactor: Redactor
) -> Iterator[tuple[PartPath, Part]]:
    for item in items:
        if isinstance(item, Argument):
            yield from _in_expression((*path, item.name), item.header, item.expr, redactor)
        elif item.type == "content":
            yield from _in_items(path, item.body, redactor)
        else:
            labels = () if item.type == "dynamic" else item.labels
            inner = (*path, item.name, *labels)
            yield inner, Part(item.header, None)
            yield from _in_items(inner, item.body, redactor)


def _in_expression(
    path: PartPath, name: Span, expr: tree.Expr, redactor: Redactor
) -> Iterator[tuple[PartPath, Part]]:
    written = unwrap(expr)
    if not (isinstance(written, tree.ObjectExpr) and _has_plain_keys(written, redactor)):
        yield path, Part(name, expr)
        return
    yield path, Part(name, None)
    for key, value in written.items:
        yield from _in_expression((*path, plain_text(key) or ""), key.span, value, redactor)


def _has_plain_keys(written: tree.ObjectExpr, redactor: Redactor) -> bool:
    """Whether each key is written out, and may be shown."""
    keys = [key for key, _ in written.items]
    return all(plain_text(key) and not redactor.secret_ranges(key.span) for key in keys)
