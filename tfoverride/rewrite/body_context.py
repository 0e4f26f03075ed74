"""What is known about the names in one body: by the grammar, a schema or a native spelling."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY, ArgumentKind, BlockSchema
from tfoverride.module.json_syntax import as_blocks, holds_dynamic, may_be_blocks
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.body import Argument, Block, Item


class BodyContext(NamedTuple):
    """`spelt` has what any layer wrote in this body, or in one like it, in the native syntax."""

    grammar: BlockSchema
    schema: BodySchema | None = None
    spelt: tuple[Item, ...] = ()

    @classmethod
    def of(
        cls, grammar: BlockSchema, schema: BodySchema | None, blocks: Iterable[Block]
    ) -> BodyContext:
        spelt = [item for block in blocks if not block.json for item in block.body]
        for item in spelt:
            if isinstance(item, Block) and item.type in (ESCAPE, "content"):
                spelt += item.body
        return cls(grammar, schema, tuple(spelt))

    def inside(self, block: Block) -> BodyContext:
        grammar = self.grammar.blocks.get(block.type)
        if grammar and block.type in (ESCAPE, "content"):
            return self._replace(grammar=grammar)
        if grammar and block.type == "provisioner":
            # No provisioner has blocks of its own.
            return BodyContext(grammar._replace(nests=False))
        schema = self.schema if grammar and block.type == "config" else None
        if self.schema and self.is_provider_block(block):
            schema = self.schema.nested(block.name)
        return BodyContext.of(grammar or PROVIDER_BODY, schema, self._spelt_blocks(block.name))

    def kind(self, argument: Argument) -> ArgumentKind:
        return (
            self.grammar.arguments.get(argument.name) or self.grammar.rest or ArgumentKind.CONSTANT
        )

    def is_provider_block(self, block: Block) -> bool:
        """Whether a provider or a backend defines the block, and not the engine."""
        return block.type == "dynamic" or block.type not in self.grammar.blocks

    def resolve(self, item: Item) -> list[Item] | None:
        """What a JSON property stands for, or None if only the provider could tell."""
        if isinstance(item, Block) or not (self.grammar.nests and may_be_blocks(item)):
            return [item]
        if item.name in self.grammar.arguments:
            return [item]
        if self.schema:
            inner = self.schema.nested(item.name)
            return _blocks(item, int(inner.nesting == "map")) if inner else [item]
        if any(isinstance(other, Argument) and other.name == item.name for other in self.spelt):
            return [item]
        if spelt := self._spelt_blocks(item.name):
            return _blocks(item, 0 if spelt[0].type == "dynamic" else len(spelt[0].labels))
        return _blocks(item, 0) if holds_dynamic(item.json) else None

    def _spelt_blocks(self, name: str) -> list[Block]:
        return [item for item in self.spelt if isinstance(item, Block) and item.name == name]


def _blocks(argument: Argument, labels: int) -> list[Item]:
    return list(as_blocks(argument, PROVIDER_BODY._replace(labels=labels)))
