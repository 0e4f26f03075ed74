"""What is known about the names in one body: by the grammar, a schema or a native spelling."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.module.json_keys import Spellings, read_key
from tfoverride.providers.model import BodySchema
from tfoverride.syntax.body import Argument, Block, Item


class BodyContext(NamedTuple):
    """What is known about the names in one body.

    `spellings` has what any layer wrote in this body, or in one like it.
    """

    grammar: BlockSchema
    schema: BodySchema | None = None
    spellings: Spellings = Spellings()

    @classmethod
    def of(
        cls, grammar: BlockSchema, schema: BodySchema | None, blocks: Iterable[Block]
    ) -> BodyContext:
        return cls(grammar, schema, Spellings(item for block in blocks for item in block.body))

    def inside(self, block: Block) -> BodyContext:
        grammar = self.grammar.blocks.get(block.type)
        if grammar and block.type in (ESCAPE, "content"):
            return self._replace(grammar=grammar)
        if grammar and block.type == "provisioner":
            # No provisioner has blocks of its own.
            return BodyContext(grammar._replace(nests=False))
        schema = self.schema if grammar and block.type == "config" else None
        if self.schema and self.schema.settles(block.name) and self.is_provider_block(block):
            schema = self.schema.nested(block.name)
        return BodyContext(grammar or PROVIDER_BODY, schema, self.spellings.inside(block.name))

    def kind(self, argument: Argument) -> ArgumentKind:
        return self.grammar.kind_of(argument.name)

    def is_provider_block(self, block: Block) -> bool:
        """Whether a provider or a backend defines the block, and not the engine."""
        return block.type == "dynamic" or block.type not in self.grammar.blocks

    def resolve(self, item: Item) -> list[Item] | None:
        """What a JSON property stands for, or None if only the provider could tell."""
        if not self.grammar.nests or item.name in self.grammar.arguments:
            return [item]
        return read_key(item, self.schema, self.spellings)
