"""The verdict on each block of an override file that has no base to merge into."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.match import FileMatches, Matches, grammar_of
from tfoverride.merge.model import Decision, MatchedBlock, Outcome, Target
from tfoverride.merge.rules import UNMATCHED_RULES
from tfoverride.merge.rules.json import empty_json_block
from tfoverride.merge.rules.matching import LikelyBase, as_accident, missing_base
from tfoverride.module.address import ADDRESSED_TYPES, Address, referenced_address
from tfoverride.module.load import LoadedModule
from tfoverride.suggestions import nearest, shortlist
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import traversal

_NAME_CUTOFF = 0.7
# Types of one provider share so much of their names that only a closer match means anything.
_TYPE_CUTOFF = 0.85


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


def judge_unmatched(matches: Matches, module: LoadedModule) -> Iterator[Target]:
    finder = _BaseFinder(matches.blocks, module)
    for file in matches.files:
        findings = [_finding(block, module, finder) for block in file.unmatched]
        if accident := _sign_of_an_accident(file, findings):
            findings[findings.index(accident)] = as_accident(accident, file.file)
        for block, finding in zip(file.unmatched, findings, strict=True):
            yield _with_verdict(block, finding, module)


def _finding(
    unmatched: MatchedBlock, module: LoadedModule, finder: _BaseFinder
) -> Diagnostic | None:
    """None if the base may be in a part of a file that could not be read."""
    block = unmatched.first_block
    if grammar_of(block, module) is None:
        return module.item_errors[block.span]
    if block.is_empty_json:
        return empty_json_block(block)
    if judge := UNMATCHED_RULES[module.engine].get(block.type):
        return judge(block)
    assert block.type in (*ADDRESSED_TYPES, "locals")
    if _may_be_unread(unmatched.address, module):
        return None
    return missing_base(unmatched, finder.likely_base(unmatched.address), module)


def _may_be_unread(address: Address, module: LoadedModule) -> bool:
    for file in module.broken_base_files:
        # In UTF-16, a zero byte stands beside each letter of the name.
        text = file.source.text.replace("\0", "")
        if not text or address.names[-1] in text:
            return True
    return False


def _sign_of_an_accident(
    matches: FileMatches, findings: list[Diagnostic | None]
) -> Diagnostic | None:
    """The first missing base, if nothing suggests that the file was meant as an override file."""
    missing = [finding for finding in findings if finding and finding.code == "missing-base"]
    is_named_on_purpose = matches.file.name.startswith("override.")
    has_likely_base = any(finding.also for finding in missing)
    if not missing or matches.has_base or is_named_on_purpose or has_likely_base:
        return None
    return missing[0]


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
