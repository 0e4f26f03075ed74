"""Pairing each block of the override files with its base, and the verdict on one that has none."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count

from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.model import Decision, MatchedBlock, Outcome, OverrideLayer, Target
from tfoverride.merge.rules import UNMATCHED_RULES
from tfoverride.merge.rules.json import empty_json_block
from tfoverride.merge.rules.matching import LikelyBase, as_accident, duplicate_base, missing_base
from tfoverride.module.address import (
    TERRAFORM_BLOCK,
    Address,
    address_of,
    referenced_address,
)
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import ConfigFile, LoadedModule
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.walk import traversal
from tfoverride.wording import nearest, shortlist

_NAME_CUTOFF = 0.7
# Types of one provider share so much of their names that only a closer match means anything.
_TYPE_CUTOFF = 0.85


class Matches:
    """The blocks of a module with their layers, and an error for each base that is a duplicate."""

    def __init__(self, module: LoadedModule) -> None:
        self.errors: list[Diagnostic] = []
        self._module = module
        self._bases: dict[Address, list[Block]] = {}
        self._layers: dict[Address, list[OverrideLayer]] = {}
        self._layer_numbers = count(1)
        # By the name of their file.
        self._unmatched: dict[str, list[MatchedBlock]] = {}
        # The names of the override files in which any block has found a base.
        self._with_a_base: set[str] = set()
        for file in module.base_files:
            self._declare_bases(file)
        for file in module.override_files:
            self._attach_overrides(file)
        self.blocks: dict[Address, MatchedBlock] = {}
        for address, bases in self._bases.items():
            # A `check` block was declared only to find its duplicates.
            if address.type != "check":
                grammar = module.grammar.blocks[address.type]
                layers = tuple(self._layers.get(address, ()))
                self.blocks[address] = MatchedBlock(address, grammar, tuple(bases), layers)

    def _declare_bases(self, file: ConfigFile) -> None:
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

    def _attach_overrides(self, file: ConfigFile) -> None:
        for address, block in _addressed_blocks(file):
            if self._is_well_formed(block) and self._can_override(address):
                self._attach(address, block)
                if address != TERRAFORM_BLOCK and self._bases[address]:
                    self._with_a_base.add(file.name)
            else:
                layer = OverrideLayer(next(self._layer_numbers), (block,))
                alone = MatchedBlock(
                    address, self._grammar_of(block) or BlockSchema(), (), (layer,)
                )
                self._unmatched.setdefault(file.name, []).append(alone)

    def _grammar_of(self, block: Block) -> BlockSchema | None:
        """None for a top-level block of an unknown type, or with the wrong number of labels."""
        grammar = self._module.grammar.blocks.get(block.type)
        return grammar if grammar and grammar.labels == len(block.labels) else None

    def _is_well_formed(self, block: Block) -> bool:
        return self._grammar_of(block) is not None and not block.is_empty_json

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

    def judge_unmatched(self) -> Iterator[Target]:
        finder = _BaseFinder(self.blocks, self._module)
        for name, blocks in self._unmatched.items():
            findings = [self._finding(block, finder) for block in blocks]
            missing = [each for each in findings if each and each.code == "missing-base"]
            is_meant = name in self._with_a_base or name.startswith("override.")
            # A finding has a second label if it has a likely base.
            if missing and not is_meant and not any(each.also for each in missing):
                findings[findings.index(missing[0])] = as_accident(missing[0], name)
            for block, finding in zip(blocks, findings, strict=True):
                yield _with_verdict(block, finding, self._module)

    def _finding(self, unmatched: MatchedBlock, finder: "_BaseFinder") -> Diagnostic | None:
        """None if the base may be in a part of a file that could not be read."""
        module = self._module
        block = unmatched.first_block
        if self._grammar_of(block) is None:
            return module.item_errors[block.span]
        if block.is_empty_json:
            return empty_json_block(block)
        if judge := UNMATCHED_RULES[module.engine].get(block.type):
            return judge(block)
        if _may_be_unread(unmatched.address, module):
            return None
        return missing_base(unmatched, finder.likely_base(unmatched.address), module)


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


class _BaseFinder:
    """Finds the base that an override with none was probably meant for."""

    def __init__(self, blocks: Mapping[Address, MatchedBlock], module: LoadedModule) -> None:
        self._blocks = blocks
        self._module = module

    def likely_base(self, address: Address) -> LikelyBase | None:
        moved = address
        for _ in self._moves:
            if moved in self._blocks or moved not in self._moves:
                break
            moved = self._moves[moved]
        if moved in self._blocks:
            return LikelyBase(self._blocks[moved], is_moved=True)
        for position in reversed(range(1 + len(address.names))):
            if near := self._differing_at(position, (address.type, *address.names)):
                return LikelyBase(self._blocks[Address(near[0], near[1:])], is_moved=False)
        return None

    def _differing_at(self, position: int, words: tuple[str, ...]) -> tuple[str, ...] | None:
        """A base whose address differs in one word: in its name, its resource type or its type."""
        before, word, after = words[:position], words[position], words[position + 1 :]
        others = shortlist(word, self._words.get((before, after), []))
        # Any type of block will do, such as `data` for `resource`.
        cutoff = 0.0
        if before:
            cutoff = _TYPE_CUTOFF if after else _NAME_CUTOFF
        found = nearest(word, others, cutoff=cutoff)
        return (*before, found[0], *after) if found else None

    @cached_property
    def _words(self) -> dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]]:
        """The words of the bases' addresses in sorted order, by those before and after them."""
        found: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for address in sorted(address for address, block in self._blocks.items() if block.bases):
            words = (address.type, *address.names)
            for position, word in enumerate(words):
                found.setdefault((words[:position], words[position + 1 :]), []).append(word)
        return found

    @cached_property
    def _moves(self) -> dict[Address | None, Address]:
        moved = (block for block in self._module.base_blocks if block.type == "moved")
        return {_end(block, "from"): to for block in moved if (to := _end(block, "to"))}


def _end(moved: Block, end: str) -> Address | None:
    argument = moved.argument(end)
    names = traversal(argument.expr) if argument else None
    return referenced_address(names) if names else None


def _may_be_unread(address: Address, module: LoadedModule) -> bool:
    for file in module.broken_base_files:
        # In UTF-16, a zero byte stands beside each letter of the name.
        text = file.source.text.replace("\0", "")
        if not text or address.names[-1] in text:
            return True
    return False


def _with_verdict(
    unmatched: MatchedBlock, finding: Diagnostic | None, module: LoadedModule
) -> Target:
    ledger = Ledger(unmatched, schema=None)
    outcome = Outcome.REJECTED
    rule = "syntax"
    reason = "the base is broken"
    if finding is None and module.unavailable:
        outcome = Outcome.ADDED
        rule = module.unavailable[0].code
        reason = "the base is not available"
    if finding:
        ledger.findings.append(finding)
        rule = finding.code
        reason = finding.message
        if finding.severity is not Severity.ERROR:
            outcome = Outcome.IGNORED
    _, entries = next(ledger.entries_by_layer())
    for slot, entry in entries.items():
        ledger.record(slot, Decision(entry, outcome, rule, reason))
    return ledger.close()
