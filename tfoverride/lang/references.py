"""What an expression refers to, found without evaluating it."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children
from tfoverride.values.text import nfc

_LEAVES = frozenset({tree.Literal, tree.BareKey, tree.Number})


class Reference(NamedTuple):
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
    while isinstance(expr, tree.GetAttr | tree.Index):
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
    match step:
        case tree.GetAttr(name=name) | tree.Index(key=tree.Literal(value=str(name))):
            return nfc(name)
        case tree.Index(key=tree.Number(digits=digits)) if digits.isdigit() and len(digits) < 19:
            return int(digits)
    return None


def references(expr: Expr) -> Iterator[Reference]:
    """Each reference that no `for` binds, in source order, with its constant steps."""
    pending: list[tuple[Expr, frozenset[str]]] = [(expr, frozenset())]
    while pending:
        node, bound = pending.pop()
        if type(node) in _LEAVES:
            continue
        if short := short_reference(node, bound):
            yield short
            continue
        start, steps = split_steps(node)
        if isinstance(start, tree.Variable) and start.name not in bound:
            yield make_reference(start, steps, [static_key(step) for step in steps])
        pending += [(step.key, bound) for step in reversed(steps) if isinstance(step, tree.Index)]
        if isinstance(start, tree.For):
            inner = bound | {start.value_name, start.key_name or start.value_name}
            pending += [(e, inner) for e in (start.condition, start.value, start.key) if e]
            pending.append((start.collection, bound))
        else:
            pending += [(child, bound) for child in reversed(_children(start))]


def _children(expr: Expr) -> Sequence[Expr]:
    # The second argument of `convert` is a type, whose keywords only look like references.
    is_typed = isinstance(expr, tree.Call) and expr.name in ("convert", "core::convert")
    return children(expr)[:1] if is_typed else children(expr)
