"""Arguments and blocks, the items that a file or a block is made of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from tfoverride.source import Span
from tfoverride.syntax.json import JsonNode
from tfoverride.syntax.tree import Expr, Node
from tfoverride.syntax.walk import traversal


class Argument(Node):
    """An argument, `name = expr`.

    One read from JSON keeps its `json`, since it may turn out to be blocks.
    """

    name: str
    name_end: int
    expr: Expr
    json: JsonNode | None = None

    @property
    def header(self) -> Span:
        return Span(self.source, self.start, self.name_end)


class Block(Node):
    """A block, `type labels { body }`.

    `header` covers the type and labels; in JSON, the last of their keys. There the node itself
    covers only the body, and `type_key` is the key that names the type. `is_empty_json` marks a
    JSON `[]` or `null`, which declares no block at all.
    """

    type: str
    labels: tuple[str, ...]
    body: Sequence[Item]
    header: Span
    json: JsonNode | None = None
    type_key: Span | None = None
    is_empty_json: bool = False

    @property
    def name(self) -> str:
        """The name that the block takes up in its parent: `dynamic "x"` counts as `x`."""
        return self.labels[0] if self.type == "dynamic" and self.labels else self.type

    @property
    def holders(self) -> list[Block]:
        """The blocks that hold the settings: this one, or the `content` of a `dynamic` block."""
        return self.blocks("content") if self.type == "dynamic" else [self]

    @property
    def contents(self) -> list[Item]:
        """What each block that this one declares will hold."""
        return [item for holder in self.holders for item in holder.body]

    def argument(self, name: str) -> Argument | None:
        for item in self.body:
            if type(item) is Argument and item.name == name:
                return item
        return None

    def blocks(self, type: str) -> list[Block]:
        nested = [item for item in self.body if isinstance(item, Block)]
        return [block for block in nested if block.type == type and not block.is_empty_json]


Item: TypeAlias = Argument | Block


def iterator_name(dynamic: Block) -> str:
    """The name by which the content of a `dynamic` block reads the current element."""
    chosen = dynamic.argument("iterator")
    names = traversal(chosen.expr) if chosen else None
    return names[0] if names else dynamic.name


def by_name(items: Iterable[Item]) -> dict[str, list[Item]]:
    named: dict[str, list[Item]] = {}
    for item in items:
        named.setdefault(item.name, []).append(item)
    return named


def arguments_in(items: Iterable[Item]) -> Iterator[Argument]:
    """Every argument, at any depth."""
    for item in items:
        if isinstance(item, Argument):
            yield item
        else:
            yield from arguments_in(item.body)
