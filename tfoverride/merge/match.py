"""Pairing each block of the override files with its base."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic
from tfoverride.merge.model import MatchedBlock, OverrideLayer
from tfoverride.merge.rules.matching import duplicate_base
from tfoverride.module.address import TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import ConfigFile, LoadedModule
from tfoverride.syntax.body import Argument, Block


class FileMatches(NamedTuple):
    """How the blocks of one override file fared. `has_base` says that any found a base."""

    file: ConfigFile
    unmatched: tuple[MatchedBlock, ...]
    has_base: bool


class Matches(NamedTuple):
    """The blocks of a module with their layers, and an error for each base that is a duplicate."""

    blocks: dict[Address, MatchedBlock]
    files: tuple[FileMatches, ...]
    errors: tuple[Diagnostic, ...]


def match_blocks(module: LoadedModule) -> Matches:
    matcher = _Matcher(module)
    for file in module.base_files:
        matcher.declare_bases(file)
    files = tuple(matcher.attach_overrides(file) for file in module.override_files)
    return Matches(matcher.matched_blocks(), files, tuple(matcher.errors))


def grammar_of(block: Block, module: LoadedModule) -> BlockSchema | None:
    """None for a top-level block of an unknown type, or with the wrong number of labels."""
    grammar = module.grammar.blocks.get(block.type)
    return grammar if grammar and grammar.labels == len(block.labels) else None


class _Matcher:
    """Collects the bases and the layers of each address."""

    def __init__(self, module: LoadedModule) -> None:
        self.errors: list[Diagnostic] = []
        self._module = module
        self._bases: dict[Address, list[Block]] = {}
        self._layers: dict[Address, list[OverrideLayer]] = {}
        self._layer_numbers = count(1)

    def declare_bases(self, file: ConfigFile) -> None:
        blocks = list(_addressed_blocks(file))
        checks = [block for _, block in blocks if block.type == "check"]
        # A data source inside a `check` block shares its namespace with those outside.
        blocks += [(address_of(data), data) for check in checks for data in check.blocks("data")]
        for address, block in blocks:
            if not self._is_well_formed(block):
                continue
            if address == TERRAFORM_BLOCK:
                self._bases.setdefault(address, []).append(block)
            elif address in self._bases:
                self.errors.append(duplicate_base(address, self._bases[address][0], block))
            elif address.names:  # `moved`, `import` and the like have no name to match by.
                self._bases[address] = [block]

    def attach_overrides(self, file: ConfigFile) -> FileMatches:
        unmatched = []
        has_base = False
        for address, block in _addressed_blocks(file):
            if self._is_well_formed(block) and self._can_override(address):
                self._attach(address, block)
                has_base |= address != TERRAFORM_BLOCK and bool(self._bases[address])
            else:
                grammar = grammar_of(block, self._module) or BlockSchema()
                layer = OverrideLayer(next(self._layer_numbers), (block,))
                unmatched.append(MatchedBlock(address, grammar, (), (layer,)))
        return FileMatches(file, tuple(unmatched), has_base)

    def matched_blocks(self) -> dict[Address, MatchedBlock]:
        grammars = self._module.grammar.blocks
        blocks = {}
        for address, bases in self._bases.items():
            # A `check` block was declared only to find its duplicates.
            if address.type != "check":
                layers = tuple(self._layers.get(address, ()))
                grammar = grammars[address.type]
                blocks[address] = MatchedBlock(address, grammar, tuple(bases), layers)
        return blocks

    def _is_well_formed(self, block: Block) -> bool:
        return grammar_of(block, self._module) is not None and not block.is_empty_json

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
