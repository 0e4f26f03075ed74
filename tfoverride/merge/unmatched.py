"""The verdict on each block of an override file that has no base to merge into."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.match import FileMatches, Matches, grammar_of
from tfoverride.merge.model import Decision, MatchedBlock, Outcome, Target
from tfoverride.merge.rules import UNMATCHED_RULES
from tfoverride.merge.rules.json import empty_json_block
from tfoverride.merge.rules.matching import as_accident, missing_base
from tfoverride.merge.similar import BaseFinder
from tfoverride.module.address import ADDRESSED_TYPES, Address
from tfoverride.module.load import LoadedModule


def judge_unmatched(matches: Matches, module: LoadedModule) -> Iterator[Target]:
    finder = BaseFinder(matches.blocks, module)
    for file in matches.files:
        findings = [_finding(block, module, finder) for block in file.unmatched]
        if accident := _sign_of_an_accident(file, findings):
            findings[findings.index(accident)] = as_accident(accident, file.file)
        for block, finding in zip(file.unmatched, findings, strict=True):
            yield _with_verdict(block, finding, module)


def _finding(
    unmatched: MatchedBlock, module: LoadedModule, finder: BaseFinder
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
