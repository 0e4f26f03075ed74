"""Paths to a part of a value, and the expressions that such a part may come from."""

from collections.abc import Iterator
from typing import TypeAlias

from tfoverride.secrets.expressions import HIDING_CALLS
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text

# A key, an index in digits, or `None` for every element.
Step: TypeAlias = str | None
Path: TypeAlias = tuple[Step, ...]
WHOLE: Path = ()

# The result is one of the arguments. `optional` and `object` play that part in a type.
_PASSING_CALLS = ("coalesce", "try", "tostring", *HIDING_CALLS)
_KEEPING_KEYS = ("merge", "tomap", "tolist", "toset", "optional", "object")
# The result spells the whole argument in another way.
_ENCODING_CALLS = ("trimspace", "chomp", "base64encode", "urlencode", "jsonencode", "yamlencode")
# In a type, the argument stands for every element.
_COLLECTION_TYPES = ("map", "list", "set")


def origins(expr: Expr, path: Path) -> Iterator[tuple[Expr, Path]]:
    """Each expression that the part of `expr` at `path` may be taken from, with its path there.

    The first is `expr` itself. A reference ends as its first name, with all else in the path.
    """
    pending = [(expr, path)]
    while pending:
        origin = pending.pop()
        yield origin
        pending += _one_step_back(*origin)


def matches(step: Step, key: str | None) -> bool:
    """A key that is computed, `None`, may be any."""
    return step is None or key is None or step == key


def _one_step_back(expr: Expr, path: Path) -> list[tuple[Expr, Path]]:
    if isinstance(expr, tree.Wrapped):
        return [(expr.inner, path)]
    if isinstance(expr, tree.Conditional):
        return [(expr.then, path), (expr.otherwise, path)]
    if isinstance(expr, tree.GetAttr):
        return [(expr.target, (expr.name, *path))]
    if isinstance(expr, tree.Index):
        return [(expr.target, (_step(expr.key), *path))]
    if isinstance(expr, tree.Call):
        return _through_call(expr, path)
    if path and isinstance(expr, tree.ObjectExpr):
        return [(value, path[1:]) for key, value in expr.items if matches(path[0], _step(key))]
    if path and isinstance(expr, tree.TupleExpr):
        numbered = enumerate(expr.items)
        return [(item, path[1:]) for index, item in numbered if matches(path[0], str(index))]
    return []


def _through_call(call: tree.Call, path: Path) -> list[tuple[Expr, Path]]:
    arguments = call.arguments
    if call.name == "lookup" and len(arguments) >= 2:
        defaults = [(default, path) for default in arguments[2:]]
        return [(arguments[0], (_step(arguments[1]), *path)), *defaults]
    if path and call.name in _COLLECTION_TYPES:
        return [(argument, path[1:]) for argument in arguments]
    also_passing = _KEEPING_KEYS if path else _ENCODING_CALLS
    if call.name in _PASSING_CALLS or call.name in also_passing:
        return [(argument, path) for argument in arguments]
    return []


def _step(key: Expr) -> Step:
    return key.digits if isinstance(key, tree.Number) else plain_text(key)
