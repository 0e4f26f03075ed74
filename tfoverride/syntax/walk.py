"""Ways to look at an expression without evaluating it."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr


def children(expr: Expr) -> Sequence[Expr]:
    match expr:
        case tree.Literal() | tree.Variable() | tree.Number() | tree.BareKey():
            return []
        case tree.GetAttr():
            return [expr.target]
        case tree.Call():
            return expr.arguments
        case tree.TupleExpr():
            return expr.items
        case tree.ObjectExpr():
            return [part for item in expr.items for part in item]
        case tree.Template():
            return expr.parts
        case tree.Index():
            return [expr.target, expr.key]
        case tree.Binary():
            return [expr.left, expr.right]
        case tree.Conditional():
            return [expr.condition, expr.then, expr.otherwise]
        case tree.Wrapped():
            return [expr.inner]
        case tree.Unary():
            return [expr.operand]
        case tree.Splat():
            return [expr.target, expr.each]
        case tree.Join():
            return [expr.loop]
        case tree.For():
            parts = (expr.collection, expr.key, expr.value, expr.condition)
            return [part for part in parts if part]
        case tree.SplatItem() | tree.Invalid():
            return []
        case _:
            assert_never(expr)


def walk(expr: Expr) -> Iterator[Expr]:
    """`expr` and everything in it, in source order."""
    pending = [expr]
    while pending:
        expr = pending.pop()
        yield expr
        pending.extend(reversed(children(expr)))


def unwrap(expr: Expr) -> Expr:
    while isinstance(expr, tree.Wrapped):
        expr = expr.inner
    return expr


def plain_text(expr: Expr) -> str | None:
    """The text of a bare key or of a string with no interpolation."""
    if isinstance(expr, tree.BareKey):
        return expr.name
    expr = unwrap(expr)
    return expr.value if isinstance(expr, tree.Literal) and isinstance(expr.value, str) else None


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
    kinds = tree.Literal | tree.Number | tree.BareKey | tree.TupleExpr | tree.ObjectExpr
    return all(isinstance(part, kinds | tree.Unary) for part in walk(expr))
