"""The verdict on an override block that has no base, and the base that it was likely meant for."""

from collections.abc import Iterator, Mapping

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.match import Matches
from tfoverride.merge.model import Decision, MatchedBlock, Outcome, Target
from tfoverride.merge.rules.json import NO_BLOCKS
from tfoverride.merge.rules.unmergeable import unmergeable_block
from tfoverride.module.address import TERRAFORM_BLOCK, Address, leading_address
from tfoverride.module.load import LoadedModule
from tfoverride.records import replace
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import traversal
from tfoverride.wording import nearest, shortlist

# The engines' words for a base that is missing, by the type of the block.
_MISSING = {
    "resource": "resource to override",
    "data": "data resource to override",
    "ephemeral": "ephemeral resource to override",
    "action": "resource to override",
    "module": "module call to override",
    "variable": "base variable declaration to override",
    "locals": "base local value definition to override",
    "output": "base output definition to override",
    "provider": "base provider configuration for override",
}
_NAME_CUTOFF = 0.7
# Types of one provider share so much of their names that only a closer match means anything.
_TYPE_CUTOFF = 0.85


def judge_unmatched(matches: Matches, module: LoadedModule) -> Iterator[Target]:
    bases = {address: block for address, block in matches.blocks.items() if block.bases}
    finder = _BaseFinder(bases, module)
    named = (block for address, block in bases.items() if address != TERRAFORM_BLOCK)
    with_a_base = {override.source for block in named for override in block.overrides}
    for name, blocks in matches.unmatched.items():
        findings = [_finding(block, matches, finder, module) for block in blocks]
        missing = [each for each in findings if each and each.code == "missing-base"]
        is_meant = blocks[0].first_block.source in with_a_base or name.startswith("override.")
        # A finding has a second label if it has a likely base.
        if missing and not is_meant and not any(each.also for each in missing):
            help = (
                f"nothing in {name} has a base, so it may be an override file only by accident of "
                f"its name: rename it so that it does not end in "
                f"`{name[name.rindex('_override') :]}`, or else {missing[0].help}"
            )
            findings[findings.index(missing[0])] = replace(missing[0], help=help)
        for block, finding in zip(blocks, findings, strict=True):
            yield _with_verdict(block, finding, module)


def _finding(
    unmatched: MatchedBlock, matches: Matches, finder: "_BaseFinder", module: LoadedModule
) -> Diagnostic | None:
    """None if the base may be in a part of a file that could not be read."""
    address = unmatched.address
    block = unmatched.first_block
    if matches.grammar_of(block) is None:
        return module.item_errors[block.span]
    if block.is_empty_json:
        message = f"this `{block.type}` block has no effect: {NO_BLOCKS}"
        at = Label(block.header, "accepted, then dropped")
        help = "an override cannot remove a block; `count = 0` switches off a resource or module"
        return Diagnostic("json-empty-blocks", Severity.WARNING, message, at, help=help)
    if verdict := unmergeable_block(block, module.engine):
        return verdict
    for file in module.broken_base_files:
        # In UTF-16, a zero byte stands beside each letter of the name.
        text = file.source.text.replace("\0", "")
        if not text or address.names[-1] in text:
            return None
    message = f"Missing {_MISSING[address.type]}: "
    message += f"`{address.reference}` is not declared in an ordinary file"
    help, also = finder.advice(address)
    return error(
        "missing-base", message, Label(block.header, "nothing to override"), *also, help=help
    )


def _with_verdict(
    unmatched: MatchedBlock, finding: Diagnostic | None, module: LoadedModule
) -> Target:
    ledger = Ledger(unmatched, schema=None)
    if finding:
        ledger.findings.append(finding)
        outcome = Outcome.REJECTED if finding.severity is Severity.ERROR else Outcome.IGNORED
        verdict = (outcome, finding.code, finding.message)
    elif module.unavailable:
        verdict = (Outcome.ADDED, module.unavailable[0].code, "the base is not available")
    else:
        verdict = (Outcome.REJECTED, "syntax", "the base is broken")
    (entries,) = ledger.override_entries
    for slot, entry in entries.items():
        ledger.record(slot, Decision(entry, *verdict))
    return ledger.close()


class _BaseFinder:
    """Finds the base that an override with none was probably meant for."""

    def __init__(self, bases: Mapping[Address, MatchedBlock], module: LoadedModule) -> None:
        self._bases = bases
        self._hidden_by = module.listing.hidden_by
        moved = (block for block in module.base_blocks if block.type == "moved")
        self._moves = {_end(block, "from"): to for block in moved if (to := _end(block, "to"))}
        # The words of the bases' addresses in sorted order, by those before and after them.
        self._words: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = {}
        for address in sorted(bases):
            words = (address.type, *address.names)
            for position, word in enumerate(words):
                self._words.setdefault((words[:position], words[position + 1 :]), []).append(word)

    def advice(self, address: Address) -> tuple[str, list[Label]]:
        """The help for a missing base, and a label on the likely one."""
        if base := self._moved(address):
            help = f"a `moved` block renamed it: override `{base.address.reference}`"
            return help, [Label(base.first_block.header, "moved here")]
        if base := self._similar(address):
            help = f"did you mean `{base.address.reference}`?"
            return help, [Label(base.first_block.header, "a similar name")]
        help = "correct the name, or move the block to an ordinary file"
        for hidden, twin in self._hidden_by.items():
            help += f"; {hidden} is not read, because {twin} hides it"
        return help, []

    def _moved(self, address: Address) -> MatchedBlock | None:
        # No chain is longer than all the moves, but they may form a cycle.
        for _ in self._moves:
            if address in self._bases or address not in self._moves:
                break
            address = self._moves[address]
        return self._bases.get(address)

    def _similar(self, address: Address) -> MatchedBlock | None:
        """A base whose address differs in one word: in its name, its resource type or its type."""
        words = (address.type, *address.names)
        for position, word in reversed(list(enumerate(words))):
            before, after = words[:position], words[position + 1 :]
            # Any type of block will do, such as `data` for `resource`.
            cutoff = 0.0
            if before:
                cutoff = _TYPE_CUTOFF if after else _NAME_CUTOFF
            others = shortlist(word, self._words.get((before, after), []))
            if found := nearest(word, others, cutoff=cutoff):
                near = (*before, found[0], *after)
                return self._bases[Address(near[0], near[1:])]
        return None


def _end(moved: Block, end: str) -> Address | None:
    argument = moved.argument(end)
    names = traversal(argument.expr) if argument else None
    found = leading_address(names) if names else None
    return found[0] if found else None
