"""The named parts of a setting, such as nested blocks and the keys of maps, and paths to them."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeAlias

from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.tree import Expr, ObjectExpr
from tfoverride.syntax.walk import plain_text, unwrap

# Names, keys and positions, outermost first: `tags["Name"]` is `("tags", "Name")`.
Path: TypeAlias = tuple[str | int, ...]


class Part(Record):
    """One name inside a setting. Its path starts with the setting's own, and has no positions.

    `expr` is None for a block or a map that is written out, which has parts itself.
    """

    path: tuple[str, ...]
    name: Span
    expr: Expr | None

    @property
    def meaning(self) -> Hashable:
        return expression_meaning(self.expr) if self.expr else None


def parts(
    items: Iterable[Item], is_secret: Callable[[Span], object], path: tuple[str, ...] = ()
) -> Iterator[Part]:
    """In source order. A map with a key that is computed or secret is one part."""
    for item in items:
        if isinstance(item, Argument):
            yield from _in_expression(Part((*path, item.name), item.header, item.expr), is_secret)
        elif item.type == "content":
            yield from parts(item.body, is_secret, path)
        else:
            labels = () if item.type == "dynamic" else item.labels
            inner = (*path, item.name, *labels)
            yield Part(inner, item.header, None)
            yield from parts(item.body, is_secret, inner)


def _in_expression(part: Part, is_secret: Callable[[Span], object]) -> Iterator[Part]:
    written = unwrap(part.expr) if part.expr else None
    if not isinstance(written, ObjectExpr) or any(
        not plain_text(key) or is_secret(key.span) for key, _ in written.items
    ):
        yield part
        return
    yield replace(part, expr=None)
    for key, value in written.items:
        inner = Part((*part.path, plain_text(key) or ""), key.span, value)
        yield from _in_expression(inner, is_secret)


def path_text(path: Path) -> str:
    """A path of names and positions as it is written: `ingress[0].port`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")
