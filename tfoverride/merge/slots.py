"""Slots, the units that an engine replaces whole, and what one layer writes in each."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY, BlockSchema
from tfoverride.module.json_syntax import as_blocks, holds_dynamic, may_be_blocks
from tfoverride.providers.schema import BodySchema
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item


class Slot(NamedTuple):
    """What an override replaces whole: one argument, or all nested blocks of one type.

    `is_meta` tells the engine's meta-argument from a provider's or a module's argument of the
    same name, as in `_ { count = 1 }`.
    """

    path: tuple[str, ...]
    is_meta: bool = True

    @property
    def name(self) -> str:
        return ".".join(self.path)


@cache
def meta_slot(*path: str) -> Slot:
    return Slot(path)


class Entry(NamedTuple):
    """All that one layer wrote in one slot: an argument, or the blocks of one type.

    Layer 0 is the base. `parents` are the blocks around the first item, outermost first.
    """

    layer: int
    items: tuple[Item, ...]
    parents: tuple[Block, ...]

    @property
    def argument(self) -> Argument | None:
        return self.items[0] if isinstance(self.items[0], Argument) else None

    @property
    def blocks(self) -> list[Block]:
        return [item for item in self.items if isinstance(item, Block) and not item.is_empty_json]

    @property
    def is_empty_json(self) -> bool:
        return not (self.argument or self.blocks)

    @property
    def at(self) -> Span:
        first = self.blocks[0] if self.blocks else self.items[0]
        if isinstance(first, Block) and first.type_key:
            return first.type_key
        return first.header

    @property
    def file(self) -> str:
        return self.items[0].source.path

    def pattern(self, slot: Slot) -> str:
        """What rules bind to: the slot's path without labels, and `?` for a foreign name."""
        types = [parent.type for parent in self.parents if parent.type != ESCAPE]
        return ".".join([*types, slot.path[-1] if slot.is_meta else "?"])


LOCAL_VALUE = meta_slot("value")
STATE = meta_slot("backend")


def split(layer: int, blocks: Iterable[Block], grammar: BlockSchema) -> dict[Slot, Entry]:
    """Sort the items of one layer's blocks into slots, in source order."""
    found: dict[Slot, tuple[list[Item], tuple[Block, ...]]] = {}
    for block in blocks:
        for slot, item, parents in _place(grammar, (), (block,)):
            found.setdefault(slot, ([], parents))[0].append(item)
    return {slot: Entry(layer, tuple(items), parents) for slot, (items, parents) in found.items()}


def _place(
    grammar: BlockSchema, path: tuple[str, ...], parents: tuple[Block, ...]
) -> Iterator[tuple[Slot, Item, tuple[Block, ...]]]:
    type = parents[-1].type
    for item in parents[-1].body:
        if isinstance(item, Argument):
            if type == "locals":
                yield LOCAL_VALUE, item, parents
            elif (type, item.name) != ("provider", "alias"):
                yield Slot((*path, item.name), item.name in grammar.arguments), item, parents
            continue
        inner = grammar.blocks.get(item.type)
        if inner and inner.merges and not item.is_empty_json:
            below = path if item.type == ESCAPE else (*path, item.type, *item.labels)
            yield from _place(inner, below, (*parents, item))
        elif type == "terraform" and item.type in ("backend", "cloud"):
            yield STATE, item, parents
        else:
            is_meta_argument = inner is not None and item.type != "dynamic"
            yield Slot((*path, item.name), is_meta_argument), item, parents


def resolve_json(entry: Entry, schema: BodySchema | None, siblings: Collection[Entry]) -> Entry:
    """Read JSON properties as blocks where the schema, or another layer's spelling, says so."""
    if not any(map(may_be_blocks, entry.items)):
        return entry
    spelt = [block for sibling in siblings for block in sibling.blocks]
    labels = len(spelt[0].labels) if spelt and spelt[0].type != "dynamic" else 0
    items = _resolved(entry.items, schema, bool(spelt), labels)
    return entry._replace(items=tuple(items))


def _resolved(
    items: Iterable[Item], schema: BodySchema | None, seen_as_block: bool = False, labels: int = 0
) -> Iterator[Item]:
    for item in items:
        inner = schema.nested(item.name) if schema else None
        blocks = [item] if isinstance(item, Block) else []
        if isinstance(item, Argument) and may_be_blocks(item):
            if inner:
                labels = int(inner.nesting == "map")
            if inner or (not schema and (seen_as_block or holds_dynamic(item.json))):
                blocks = as_blocks(item, PROVIDER_BODY._replace(labels=labels))
        if not blocks:
            yield item
        for block in blocks:
            for holder in block.holders:
                if holder.json:
                    holder.body[:] = _resolved(holder.body, inner)
            yield block
