"""The parts of a setting that an edit changes, and that an override of it does not have."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import zip_longest

from tfoverride.merge.slots import Entry
from tfoverride.records import Record
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.parts import Part, parts
from tfoverride.syntax.paths import Path
from tfoverride.syntax.walk import plain_text, unwrap

_CONSTRUCTORS = ("optional", "object", "list", "set", "map")


class _Written(Record):
    """A part with its meaning. In a type, an optional attribute may have a default."""

    part: Part
    meaning: Hashable
    default: Hashable = None


class PartEdit(Record):
    """One part in the old base and in the new one. Repeated blocks repeat a part."""

    path: tuple[str, ...]
    old: list[Part]
    new: list[Part]


def hidden_part_edits(
    old: Entry | None,
    new: Entry | None,
    override: Entry,
    redactors: tuple[Redactor, Redactor],
    is_type: bool,
) -> tuple[list[PartEdit], Span | None]:
    """What differs from `old` to `new` and is not so in `override`, and where the first edit is.

    The parts of a variable's type are its attributes.
    """
    old_redactor, new_redactor = redactors
    before = _written(old, old_redactor, is_type)
    after = _written(new, new_redactor, is_type)
    had, has, kept = map(_by_path, (before, after, _written(override, new_redactor, is_type)))
    if not (before and after) and any(each.default for each in (*before, *after)):
        # A type that comes or goes whole takes its `optional()` defaults along, and those apply.
        return [], None
    edits = []
    for path in {**has, **had}:
        was, now, stays = (side.get(path, []) for side in (had, has, kept))
        is_hidden = _meanings(now) not in (_meanings(was), _meanings(stays))
        if is_hidden and not _still_fills(path, was, now, kept):
            edits.append(PartEdit(path, [each.part for each in was], [each.part for each in now]))
    # A block that is added or removed stands for all that is in it.
    paths = {edit.path for edit in edits if not (edit.old and edit.new)}
    edits = [edit for edit in edits if paths.isdisjoint(_ancestors(edit.path))]
    return edits, _first_edit(before, after, {edit.path for edit in edits})


def _first_edit(before: list[_Written], after: list[_Written], edited: set[Path]) -> Span | None:
    """The first edited part in source order or, if that is gone, the part that held it."""
    wanted = edited.union(*map(_ancestors, edited))
    old, new = ([each for each in side if each.part.path in wanted] for side in (before, after))
    holders: dict[Path, Span] = {}
    for was, now in zip_longest(old, new):
        if now and was and (now.part.path, now.meaning) == (was.part.path, was.meaning):
            holders[now.part.path] = now.part.name
        elif now and now.part.path in edited:
            return now.part.name
        else:
            return holders.get((was or now).part.path[:-1])
    return None


def _still_fills(
    path: Path, was: list[_Written], now: list[_Written], kept: Collection[Path]
) -> bool:
    """Whether this edits a default of a type. It applies even where an override has another type.

    The value is then converted to that type, which drops the attributes that it lacks.
    """
    if {each.default for each in was} - {None} == {each.default for each in now} - {None}:
        return False
    objects = {path[:-1] for path in kept if len(path) > 1}
    return all(step in kept for step in (*_ancestors(path), path) if step[:-1] in objects)


def _meanings(written: Sequence[_Written]) -> list[Hashable]:
    return [each.meaning for each in written]


def _ancestors(path: Path) -> list[Path]:
    return [path[:length] for length in range(1, len(path))]


def _by_path(written: list[_Written]) -> dict[tuple[str, ...], list[_Written]]:
    found: dict[tuple[str, ...], list[_Written]] = {}
    for each in written:
        found.setdefault(each.part.path, []).append(each)
    return found


def _written(entry: Entry | None, redactor: Redactor, is_type: bool) -> list[_Written]:
    if entry is None:
        return []
    if is_type and (argument := entry.argument):
        return list(_in_type((argument.name,), argument.header, argument.expr))
    return [_Written(part, part.meaning) for part in parts(entry.items, redactor.secret_ranges)]


def _in_type(path: tuple[str, ...], name: Span, expr: tree.Expr) -> Iterator[_Written]:
    constructors = []
    default = None
    inner = unwrap(expr)
    while isinstance(inner, tree.Call) and inner.name in _CONSTRUCTORS and inner.arguments:
        constructors.append(inner.name)
        if inner.name == "optional" and len(inner.arguments) > 1:
            default = expression_meaning(inner.arguments[1])
        inner = unwrap(inner.arguments[0])
    if not isinstance(inner, tree.ObjectExpr):
        yield _Written(Part(path, name, expr), expression_meaning(expr), default)
        return
    yield _Written(Part(path, name, None), (*constructors, default), default)
    for key, value in inner.items:
        yield from _in_type((*path, plain_text(key) or ""), key.span, value)
