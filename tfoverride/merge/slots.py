"""Slots, the units that an engine replaces whole, and what one layer writes in each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from tfoverride.module.grammar import ESCAPE, BlockSchema
from tfoverride.module.json_syntax import Spellings, read_keys
from tfoverride.providers.model import BodySchema
from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item


class Slot(Record, order=True):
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


class Entry(Record):
    """All that one layer wrote in one slot: an argument, or the blocks of one type.

    Layer 0 is the base. `parents` are the blocks around the first item, outermost first.
    """

    layer: int
    items: tuple[Item, ...]
    parents: tuple[Block, ...]

    @property
    def argument(self) -> Argument | None:
        first = self.items[0]
        return first if isinstance(first, Argument) else None

    @property
    def blocks(self) -> list[Block]:
        return [item for item in self.items if isinstance(item, Block) and not item.is_empty_json]

    @property
    def is_empty_json(self) -> bool:
        """Whether this is a JSON `[]` or `null` under a block type, which holds no block."""
        return not (self.argument or self.blocks)

    @property
    def at(self) -> Span:
        """The name, where a finding about the entry points."""
        first = (self.blocks or self.items)[0]
        if isinstance(first, Block) and first.type_key:
            return first.type_key
        return first.header

    @property
    def file(self) -> str:
        return self.items[0].source.path

    def pattern(self, slot: Slot) -> str:
        """What rules bind to: the slot's path without labels.

        `?` stands for a name that a provider or a called module defines.
        """
        types = [parent.type for parent in self.parents if parent.type != ESCAPE]
        name = slot.path[-1] if slot.is_meta else "?"
        return ".".join([*types, name])


LOCAL_VALUE = meta_slot("value")
# `backend` and `cloud` replace each other, so they share a slot.
STATE = meta_slot("backend")


def split(layer: int, blocks: Iterable[Block], grammar: BlockSchema) -> dict[Slot, Entry]:
    """Sort the items of one layer's blocks into slots, in source order."""
    found: dict[Slot, tuple[list[Item], tuple[Block, ...]]] = {}
    for block in blocks:
        for slot, item, parents in _slots_in(grammar, (), (block,)):
            items, _ = found.setdefault(slot, ([], parents))
            items.append(item)
    return {slot: Entry(layer, tuple(items), parents) for slot, (items, parents) in found.items()}


def _slots_in(
    grammar: BlockSchema, path: tuple[str, ...], parents: tuple[Block, ...]
) -> Iterator[tuple[Slot, Item, tuple[Block, ...]]]:
    """Each item of the last of `parents`, with its slot and the blocks around it."""
    type = parents[-1].type
    # Where only the engine defines names, one that we do not know is a newer engine's.
    is_closed = grammar.rest is None
    for item in parents[-1].body:
        if isinstance(item, Argument):
            if type == "locals":
                yield LOCAL_VALUE, item, parents
            elif type == "provider" and item.name == "alias":
                continue  # It is part of the address.
            else:
                is_meta = is_closed or item.name in grammar.arguments
                yield Slot((*path, item.name), is_meta), item, parents
            continue
        inner = grammar.blocks.get(item.type)
        if inner and inner.merges and not item.is_empty_json:
            below = path if item.type == ESCAPE else (*path, item.type, *item.labels)
            yield from _slots_in(inner, below, (*parents, item))
        elif type == "terraform" and item.type in ("backend", "cloud"):
            yield STATE, item, parents
        else:
            is_meta = is_closed or (inner is not None and item.type != "dynamic")
            yield Slot((*path, item.name), is_meta), item, parents


def with_json_keys_read(
    layers: Sequence[Mapping[Slot, Entry]], schema: BodySchema | None
) -> list[dict[Slot, Entry]]:
    """`layers`, with JSON keys read as blocks where the schema or another layer says so."""
    written: dict[Slot, list[Item]] = {}
    for layer in layers:
        for slot, entry in layer.items():
            if not slot.is_meta and entry.parents[-1].type != "required_providers":
                written.setdefault(slot, []).extend(entry.items)
    spellings = {slot: Spellings(items) for slot, items in written.items()}

    def read(slot: Slot, entry: Entry) -> Entry:
        if slot not in spellings:
            return entry
        return replace(entry, items=read_keys(entry.items, schema, spellings[slot]))

    return [{slot: read(slot, entry) for slot, entry in layer.items()} for layer in layers]
