"""Ways to look at an expression without evaluating it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr

# A table, since a `match` over this many classes takes five times as long.
_CHILDREN: dict[type, Callable[[Any], Sequence[Expr]]] = {
    tree.GetAttr: lambda expr: (expr.target,),
    tree.Index: attrgetter("target", "key"),
    tree.Splat: attrgetter("target", "each"),
    tree.Call: attrgetter("arguments"),
    tree.TupleExpr: attrgetter("items"),
    tree.ObjectExpr: lambda expr: [*chain.from_iterable(expr.items)],
    tree.Template: attrgetter("parts"),
    tree.Join: lambda expr: (expr.loop,),
    tree.Wrapped: lambda expr: (expr.inner,),
    tree.Unary: lambda expr: (expr.operand,),
    tree.Binary: attrgetter("left", "right"),
    tree.Conditional: attrgetter("condition", "then", "otherwise"),
    tree.For: lambda expr: [*filter(None, (expr.collection, expr.key, expr.value, expr.condition))],
}
_DATA = {tree.Literal, tree.Number, tree.BareKey, tree.TupleExpr, tree.ObjectExpr, tree.Unary}


def children(expr: Expr) -> Sequence[Expr]:
    of_node = _CHILDREN.get(type(expr))
    return of_node(expr) if of_node else ()


def walk(expr: Expr) -> Iterator[Expr]:
    """`expr` and everything in it, in source order."""
    pending = [expr]
    while pending:
        expr = pending.pop()
        yield expr
        if of_node := _CHILDREN.get(type(expr)):
            pending += of_node(expr)[::-1]


def unwrap(expr: Expr) -> Expr:
    while isinstance(expr, tree.Wrapped):
        expr = expr.inner
    return expr


def plain_text(expr: Expr) -> str | None:
    """The text of a bare key or of a string with no interpolation."""
    if isinstance(expr, tree.BareKey):
        return expr.name
    if isinstance(expr, tree.Literal):
        return expr.value if isinstance(expr.value, str) else None
    return plain_text(expr.inner) if isinstance(expr, tree.Wrapped) else None


def is_null(expr: Expr) -> bool:
    expr = unwrap(expr)
    return isinstance(expr, tree.Literal) and expr.value is None


def is_empty(expr: Expr) -> bool:
    """Whether this is `[]` or `{}`, written out."""
    return isinstance(expr, tree.TupleExpr | tree.ObjectExpr) and not expr.items


def traversal(expr: Expr) -> tuple[str, ...] | None:
    """The names and keys of a plain reference such as `tags["Name"]`, if it is one."""
    steps: list[str] = []
    while not isinstance(expr, tree.Variable):
        if isinstance(expr, tree.Literal) and not isinstance(expr.value, str):
            # Keywords are names here, as in `provider = null.east`.
            return (expr.span.text, *reversed(steps))
        if isinstance(expr, tree.GetAttr):
            steps.append(expr.name)
        elif isinstance(expr, tree.Index) and isinstance(expr.key, tree.Number):
            steps.append(expr.key.digits)
        elif isinstance(expr, tree.Index) and (key := plain_text(expr.key)) is not None:
            steps.append(key)
        else:
            return None
        expr = expr.target
    return (expr.name, *reversed(steps))


def is_constant(expr: Expr) -> bool:
    """Whether this is data written out, with no reference, call or operator."""
    return _DATA.issuperset(map(type, walk(expr)))
