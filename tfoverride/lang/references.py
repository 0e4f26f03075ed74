"""What an expression refers to, found without evaluating it."""

from collections.abc import Container, Sequence

from tfoverride.records import Record
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children
from tfoverride.values.text import nfc


class Reference(Record):
    """A name that an expression refers to, with the attributes and keys that follow it.

    `aws_vpc.main[0].id` has the root `aws_vpc` and the steps `("main", 0, "id")`.
    `names` counts the steps before the first index, which tells `a.b` from `a["b"]`.
    """

    root: str
    steps: tuple[str | int, ...]
    span: Span
    names: int = 0


def split_steps(expr: Expr) -> tuple[Expr, list[tree.GetAttr | tree.Index]]:
    """Split `start.a[b].c` into its start and its steps."""
    steps = []
    while isinstance(expr, (tree.GetAttr, tree.Index)):
        steps.append(expr)
        expr = expr.target
    steps.reverse()
    return expr, steps


def make_reference(
    root: tree.Variable, nodes: list[tree.GetAttr | tree.Index], keys: list[str | int | None]
) -> Reference:
    """The steps end at the first key that is `None`."""
    steps: list[str | int] = []
    names = 0
    for node, key in zip(nodes, keys, strict=True):
        if key is None:
            break
        if names == len(steps) and isinstance(node, tree.GetAttr):
            names += 1
        steps.append(key)
    end = nodes[len(steps) - 1].end if steps else root.end
    return Reference(root.name, tuple(steps), Span(root.source, root.start, end), names)


def short_reference(expr: Expr, bound: Container[str]) -> Reference | None:
    """A short cut for `var.x` and the like, which most references are."""
    if type(expr) is not tree.GetAttr:
        return None
    root = expr.target
    # A name beyond ASCII would have to be normalised.
    if type(root) is not tree.Variable or root.name in bound or not expr.name.isascii():
        return None
    return Reference(root.name, (expr.name,), Span(expr.source, root.start, expr.end), 1)


def static_key(step: tree.GetAttr | tree.Index) -> str | int | None:
    if isinstance(step, tree.GetAttr):
        return nfc(step.name)
    match step.key:
        case tree.Literal(value=str(name)):
            return nfc(name)
        case tree.Number(digits=digits) if digits.isdigit() and len(digits) < 19:
            return int(digits)
    return None


def references(expr: Expr) -> list[Reference]:
    """Each reference that no `for` binds, in source order, with its constant steps."""
    found: list[Reference] = []
    _collect(expr, frozenset(), found)
    return found


def _collect(expr: Expr, bound: frozenset[str], found: list[Reference]) -> None:
    if isinstance(expr, tree.For):
        _collect(expr.collection, bound, found)
        inner = bound | {expr.value_name, expr.key_name or expr.value_name}
        for part in children(expr)[1:]:
            _collect(part, inner, found)
    elif not isinstance(expr, (tree.GetAttr, tree.Index, tree.Variable)):
        for part in _children(expr):
            _collect(part, bound, found)
    elif short := short_reference(expr, bound):
        found.append(short)
    else:
        start, steps = split_steps(expr)
        if not isinstance(start, tree.Variable):
            _collect(start, bound, found)
        elif start.name not in bound:
            found.append(make_reference(start, steps, list(map(static_key, steps))))
        for step in steps:
            if isinstance(step, tree.Index):
                _collect(step.key, bound, found)


def _children(expr: Expr) -> Sequence[Expr]:
    # The second argument of `convert` is a type, whose keywords only look like references.
    is_typed = isinstance(expr, tree.Call) and expr.name in ("convert", "core::convert")
    return children(expr)[:1] if is_typed else children(expr)
