"""Paths to a part of a value, and the expressions that such a part may come from.

This errs toward more origins. Conditions and keys only pick a value, and are not among them.
"""

from collections.abc import Container, Iterator
from itertools import dropwhile
from types import EllipsisType
from typing import TypeAlias

from tfoverride.records import Record, replace
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap, walk

# A key, an index in digits, `None` for every element, or `...` for any number of indexes.
Step: TypeAlias = str | EllipsisType | None
Path: TypeAlias = tuple[Step, ...]
WHOLE: Path = ()
# A longer path is cut, which masks more than need be. That ends the search in a cycle of locals.
LONGEST_PATH = 12

# The result has the keys of the arguments. `optional` and `object` play that part in a type.
_KEEPING_KEYS = ("coalesce", "try", "merge", "tomap", "sensitive", "optional", "object")
# The result is made from the text of these arguments. The others only say how.
_TEXT_ARGUMENTS = {
    **dict.fromkeys(("substr", "trim", "trimprefix", "trimsuffix"), (0,)),
    **dict.fromkeys(("split", "join", "regex", "regexall", "indent", "templatefile"), (1,)),
    "replace": (0, 2),
}
DECODERS = ("jsondecode", "yamldecode", "csvdecode", "provider::terraform::decode_tfvars")
_FORMATTERS = ("format", "formatlist", "templatestring")
# The result tells of the arguments, or of a file that they name, and holds none of them.
_ASKING = ("length", "keys", "contains", "index", "can", "startswith", "endswith", "strcontains")
_ARITHMETIC = ("+", "-", "*", "/", "%")


class Origin(Record):
    """What `expr` has at `path`. With `is_part`, that is joined with other values on its way.

    `picked` has each loop around it that keeps its keys, with the key that the path took into it.
    """

    expr: Expr
    path: Path = WHOLE
    is_part: bool = False
    picked: tuple[tuple[Expr, Step], ...] = ()


def inside(path: Path, key: Step) -> Path | None:
    """How a path goes on in the element `key`, if at all. `None` is any key, `...` any index."""
    if not path:
        return WHOLE
    if path[0] is ...:
        return path if _is_index(key) else inside(path[1:], key)
    is_same = path[0] == key or (key is ... and _is_index(path[0]))
    return path[1:] if is_same or None in (key, path[0]) else None


def from_first_name(path: Path) -> Path:
    return tuple(dropwhile(lambda step: step is None or _is_index(step), path))


def is_set(expr: Expr) -> bool:
    """The keys of a set are its values."""
    return isinstance(expr, tree.Call) and expr.name == "toset"


class Origins:
    """Finds origins within one expression, whose loops say what their names stand for."""

    def __init__(self, root: Expr) -> None:
        self._loops: dict[Expr, tree.For | tree.Splat] = {}
        if "for" not in root.span.text and "*" not in root.span.text:
            return
        # An inner loop comes later, and so wins.
        for loop in walk(root):
            if isinstance(loop, tree.Splat):
                items = (node for node in walk(loop.each) if isinstance(node, tree.SplatItem))
                self._loops.update(dict.fromkeys(items, loop))
            elif isinstance(loop, tree.For):
                for node in walk(loop.value):
                    if _is_name(node, loop.key_name) or _is_name(node, loop.value_name):
                        self._loops[node] = loop

    def of(self, start: Origin, stops: Container[Expr] = ()) -> Iterator[Origin]:
        """`start`, and all that it may be taken from by a way that leads past none of `stops`.

        A reference ends as its first name, with all else in the path.
        """
        seen = set()
        pending = [start]
        while pending:
            origin = pending.pop()
            if origin in seen or origin.expr in stops:
                continue
            seen.add(origin)
            if origin.expr not in self._loops:
                yield origin
            for each in self._one_step_back(origin):
                picked = origin.picked
                if each.picked:
                    picked = tuple(dict(picked + each.picked).items())
                is_part = each.is_part or origin.is_part
                pending.append(Origin(each.expr, each.path[:LONGEST_PATH], is_part, picked))

    def _one_step_back(self, origin: Origin) -> Iterator[Origin]:
        expr, path = origin.expr, origin.path
        match expr:
            case tree.GetAttr():
                yield Origin(expr.target, (expr.name, *path))
            case tree.Index():
                yield Origin(expr.target, (self._key(expr.key, origin), *path))
            case tree.Variable() | tree.SplatItem():
                yield from self._in_collection(origin)
            case tree.Wrapped():
                yield Origin(expr.inner, path)
            case tree.Conditional():
                yield from (Origin(expr.then, path), Origin(expr.otherwise, path))
            case tree.Call(name="lookup", arguments=[collection, key, *defaults]):
                yield Origin(collection, (self._key(key, origin), *path))
                yield from (Origin(default, path) for default in defaults)
            case tree.Call():
                yield from _through_call(expr, path)
            case tree.Template() if not path:
                parts = [part for part in expr.parts if (plain_text(part) or "text").strip()]
                yield from (Origin(part, WHOLE, len(parts) > 1) for part in parts)
            case tree.Join():
                yield Origin(expr.loop)
            case tree.Binary() if not path and expr.operator in _ARITHMETIC:
                yield from (Origin(side, WHOLE, True) for side in (expr.left, expr.right))
            case tree.ObjectExpr():
                for key, value in expr.items:
                    yield from _element(value, path, _step(key))
            case tree.TupleExpr():
                for index, item in enumerate(expr.items):
                    yield from _element(item, path, str(index))
            case tree.Splat():
                yield from _element(expr.each, path, ...)
            case tree.For():
                keeps_keys = path and path[0] is not ... and _is_name(expr.key, expr.key_name)
                rest = path[1:] if expr.groups else path
                for each in _element(expr.value, rest, None if expr.key else ...):
                    yield replace(each, picked=((expr, path[0] if keeps_keys else None),))

    def _key(self, key: Expr, origin: Origin) -> Step:
        loop = self._loops.get(key)
        if isinstance(loop, tree.For) and _is_name(key, loop.key_name):
            return dict(origin.picked).get(loop)
        return _step(key)

    def _in_collection(self, origin: Origin) -> Iterator[Origin]:
        name, path = origin.expr, origin.path
        loop = self._loops.get(name)
        if isinstance(loop, tree.Splat):
            # A splat takes a lone value for a list of one.
            yield from (Origin(loop.target, (None, *path)), Origin(loop.target, path))
        elif loop and (_is_name(name, loop.value_name) or is_set(loop.collection)):
            yield Origin(loop.collection, (dict(origin.picked).get(loop), *path))


def _element(element: Expr, path: Path, key: Step) -> list[Origin]:
    rest = inside(path, key)
    return [] if rest is None else [Origin(element, rest, is_part=not path)]


def _through_call(call: tree.Call, path: Path) -> list[Origin]:
    name = call.name.removeprefix("core::")
    arguments = call.arguments
    if not arguments or name in _ASKING or name.startswith("file"):
        return []
    if name in ("element", "one"):
        return [Origin(arguments[0], (None, *path))]
    if name in ("zipmap", "values"):
        found = _element(arguments[-1], path, None if name == "zipmap" else ...)
        return [replace(each, path=(None, *each.path)) for each in found]
    if name in ("map", "list", "set"):
        return _element(arguments[0], path, None)
    if name in _KEEPING_KEYS:
        *others, last = arguments
        found = [Origin(other, path) for other in others]
        return [*found, Origin(last, (None, *path) if call.expands else path)]
    names = from_first_name(path)
    if name in DECODERS:
        # Such a file is marked once it is decoded, and its name is no secret.
        text = unwrap(arguments[0])
        if isinstance(text, tree.Call) and text.name in ("file", "templatefile"):
            return _through_call(text, WHOLE)
        return [Origin(text)]
    if name in _TEXT_ARGUMENTS and (not names or name.startswith("regex")):
        chosen = [index for index in _TEXT_ARGUMENTS[name] if index < len(arguments)]
        return [Origin(arguments[index], WHOLE, is_part=index == 2) for index in chosen]
    # Any other function may move elements about, but keeps the attributes of each.
    path = (..., *names) if names else WHOLE
    return [Origin(argument, path, name in _FORMATTERS) for argument in arguments]


def _is_index(step: Step) -> bool:
    return step is ... or (step is not None and step.isdigit())


def _is_name(expr: Expr | None, name: str | None) -> bool:
    return isinstance(expr, tree.Variable) and expr.name == name


def _step(key: Expr) -> str | None:
    return key.digits if isinstance(key, tree.Number) else plain_text(key)
