"""Whether a JSON key in a provider's body is an argument or a block type.

The engines ask the provider. Without its schema, only other spellings of the name can tell.
Parsed files are shared, so a key that turns out to be blocks is read again into new nodes.
"""

from __future__ import annotations

from collections.abc import Iterable

from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY
from tfoverride.module.json_syntax import as_blocks, may_be_blocks
from tfoverride.providers.model import BodySchema, Nesting
from tfoverride.records import replace
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject


class Spellings:
    """The names of one body that some layer writes beyond doubt as an argument or as a block."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.arguments: set[str] = set()
        self.blocks: dict[str, list[Block]] = {}
        self._inner: dict[str, Spellings] = {}
        self._add(items)

    def inside(self, name: str) -> Spellings:
        """The spellings in the bodies of the blocks called `name`."""
        if name not in self.blocks:
            return Spellings()
        if name not in self._inner:
            holders = [holder for block in self.blocks[name] for holder in block.holders]
            self._inner[name] = Spellings(item for holder in holders for item in holder.body)
        return self._inner[name]

    def _add(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Argument):
                if item.json is None:
                    self.arguments.add(item.name)
            elif item.type == ESCAPE:
                self._add(item.body)
            elif not item.is_empty_json:
                self.blocks.setdefault(item.name, []).append(item)


def read_key(item: Item, schema: BodySchema | None, spellings: Spellings) -> list[Item] | None:
    """What `item` stands for: itself, or blocks. None if only the provider could tell."""
    if isinstance(item, Block) or not may_be_blocks(item):
        return [item]
    if schema and schema.settles(item.name):
        inner = schema.nested(item.name)
        if inner is None:
            return [item]
        return _blocks(item, labels=1 if inner.nesting is Nesting.MAP else 0)
    if item.name in spellings.arguments:
        return [item]
    if blocks := spellings.blocks.get(item.name):
        # The label of a `dynamic` block is the type that it generates.
        return _blocks(item, labels=0 if blocks[0].type == "dynamic" else len(blocks[0].labels))
    if _holds_dynamic(item.json):
        return _blocks(item, labels=0)
    return None


def read_keys(
    items: Iterable[Item], schema: BodySchema | None, spellings: Spellings
) -> tuple[Item, ...]:
    """`items` with the keys that are blocks read as such, at any depth. A doubtful key stays."""
    result: list[Item] = []
    for item in items:
        for found in read_key(item, schema, spellings) or [item]:
            if isinstance(found, Block) and found.json:
                inner = schema.nested(found.name) if schema else None
                result.append(_with_keys_read(found, inner, spellings.inside(found.name)))
            else:
                result.append(found)
    return tuple(result)


def _with_keys_read(block: Block, schema: BodySchema | None, spellings: Spellings) -> Block:
    if block.type != "dynamic":
        return _with_body(block, read_keys(block.body, schema, spellings))
    body: list[Item] = []
    for item in block.body:
        if isinstance(item, Block) and item.type == "content":
            body.append(_with_keys_read(item, schema, spellings))
        else:
            body.append(item)
    return _with_body(block, tuple(body))


def _with_body(block: Block, body: tuple[Item, ...]) -> Block:
    """Nodes are compared by identity, so a block in which nothing changed stays itself."""
    return block if body == tuple(block.body) else replace(block, body=body)


def _blocks(argument: Argument, labels: int) -> list[Item]:
    return list(as_blocks(argument, replace(PROVIDER_BODY, labels=labels)))


def _holds_dynamic(node: JsonNode | None) -> bool:
    """Whether a `dynamic` block is spelt out inside, which shows that `node` is a block."""
    if isinstance(node, JsonArray):
        return any(map(_holds_dynamic, node.items))
    if not isinstance(node, JsonObject):
        return False
    for key, value in node.members:
        if key.value == "dynamic":
            # A map may have a key called `dynamic` too, but it would have no `for_each` in it.
            if '"for_each"' in value.span.text:
                return True
        elif _holds_dynamic(value):
            return True
    return False
