"""Pairing each block of the override files with its base."""

from collections.abc import Iterator
from itertools import count

from tfoverride.diagnostics import Diagnostic
from tfoverride.merge.model import MatchedBlock, OverrideLayer
from tfoverride.merge.rules.matching import duplicate_base
from tfoverride.module.address import TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import ConfigFile, LoadedModule
from tfoverride.syntax.body import Argument, Block


class Matches:
    """The blocks of a module with their layers, and an error for each base that is a duplicate.

    `unmatched` has the override blocks that have no base, by the name of their file.
    """

    def __init__(self, module: LoadedModule) -> None:
        self.errors: list[Diagnostic] = []
        self.unmatched: dict[str, list[MatchedBlock]] = {}
        self._grammars = module.grammar.blocks
        self._bases: dict[Address, list[Block]] = {}
        self._layers: dict[Address, list[OverrideLayer]] = {}
        self._layer_numbers = count(1)
        for file in module.base_files:
            self._declare_bases(file)
        for file in module.override_files:
            self._attach_overrides(file)
        self.blocks: dict[Address, MatchedBlock] = {}
        for address, bases in self._bases.items():
            # A `check` block was declared only to find its duplicates.
            if address.type != "check":
                grammar = self._grammars[address.type]
                layers = tuple(self._layers.get(address, ()))
                self.blocks[address] = MatchedBlock(address, grammar, tuple(bases), layers)

    def grammar_of(self, block: Block) -> BlockSchema | None:
        """None for a top-level block of an unknown type, or with the wrong number of labels."""
        grammar = self._grammars.get(block.type)
        return grammar if grammar and grammar.labels == len(block.labels) else None

    def _declare_bases(self, file: ConfigFile) -> None:
        blocks = list(_addressed_blocks(file))
        checks = [block for _, block in blocks if block.type == "check"]
        # A data source inside a `check` block shares its namespace with those outside.
        blocks += [(address_of(data), data) for check in checks for data in check.blocks("data")]
        for address, block in blocks:
            if block.is_empty_json or not self.grammar_of(block):
                continue
            if block.type == "terraform":
                self._bases.setdefault(address, []).append(block)
            elif address in self._bases:
                self.errors.append(duplicate_base(address, self._bases[address][0], block))
            elif address.names:  # `moved`, `import` and the like have no name to match by.
                self._bases[address] = [block]

    def _attach_overrides(self, file: ConfigFile) -> None:
        for address, block in _addressed_blocks(file):
            grammar = self.grammar_of(block)
            if grammar and not block.is_empty_json and self._can_override(address):
                self._attach(address, block)
            else:
                layer = OverrideLayer(next(self._layer_numbers), (block,))
                alone = MatchedBlock(address, grammar or BlockSchema(), (), (layer,))
                self.unmatched.setdefault(file.name, []).append(alone)

    def _can_override(self, address: Address) -> bool:
        is_default_provider = address.type == "provider" and len(address.names) == 1
        if address == TERRAFORM_BLOCK or is_default_provider:
            return True
        return address in self._bases and address.type != "check"

    def _attach(self, address: Address, block: Block) -> None:
        self._bases.setdefault(address, [])
        layers = self._layers.setdefault(address, [])
        # The engines read all the `terraform` blocks of one file before they merge any.
        if address == TERRAFORM_BLOCK and layers and layers[-1].blocks[0].source is block.source:
            layers[-1] = OverrideLayer(layers[-1].number, (*layers[-1].blocks, block))
        else:
            layers.append(OverrideLayer(next(self._layer_numbers), (block,)))


def _addressed_blocks(file: ConfigFile) -> Iterator[tuple[Address, Block]]:
    """The file's blocks, with each local as a block of its own."""
    for block in file.items:
        if not isinstance(block, Block):
            continue
        if block.type != "locals" or block.labels:
            yield address_of(block), block
            continue
        for item in block.body:
            if isinstance(item, Argument):
                alone = Block(item.source, item.start, item.end, "locals", (), [item], item.header)
                yield Address("locals", (item.name,)), alone
