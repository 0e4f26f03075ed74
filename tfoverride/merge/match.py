"""Pairing each block of the override files with its base."""

from collections.abc import Iterator
from itertools import count

from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.merge.model import Decision, Merge, Outcome, Target
from tfoverride.merge.rules.json import empty_json_block
from tfoverride.merge.rules.matching import as_accident, duplicate_base, missing_base
from tfoverride.merge.rules.settings import repeated_settings
from tfoverride.merge.rules.unmergeable import UNMATCHED_RULES
from tfoverride.module.address import ADDRESSED_TYPES, TERRAFORM_BLOCK, Address, address_of
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import ConfigFile, Module
from tfoverride.syntax.body import Argument, Block


def match_blocks(module: Module) -> Merge:
    """A merge whose targets have their layers, and whose unmatched blocks have their verdicts."""
    merge = Merge(module, {}, [], [])
    _declare_bases(merge)
    layers = count(1)
    for file in module.override_files:
        _attach_overrides(merge, file, layers)
    if settings := merge.targets.get(TERRAFORM_BLOCK):
        for layer, blocks in [(0, settings.bases), *settings.layers]:
            for item, fault in repeated_settings(blocks, is_base=layer == 0):
                module.faults.setdefault(item, fault)
                merge.errors.append(fault)
    return merge


def _units(file: ConfigFile) -> Iterator[tuple[Address, Block]]:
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


def _shape(block: Block, module: Module) -> BlockSchema | None:
    """None for a block that the grammar refuses outright."""
    grammar = module.grammar.blocks.get(block.type)
    return grammar if grammar and grammar.labels == len(block.labels) else None


def _declare_bases(merge: Merge) -> None:
    first_of: dict[Address, Block] = {}
    for file in merge.module.base_files:
        units = list(_units(file))
        checks = [block for _, block in units if block.type == "check"]
        units += [(address_of(data), data) for check in checks for data in check.blocks("data")]
        for address, block in units:
            grammar = _shape(block, merge.module)
            if (
                grammar is None
                or block.is_empty_json
                or not (address.names or address == TERRAFORM_BLOCK)
            ):
                continue
            if address == TERRAFORM_BLOCK:
                merge.targets.setdefault(address, Target(address, grammar, [])).bases.append(block)
            elif (first := first_of.setdefault(address, block)) is not block:
                merge.errors.append(duplicate_base(address, first, block))
            elif block.type != "check":
                merge.targets[address] = Target(address, grammar, [block])


def _attach_overrides(merge: Merge, file: ConfigFile, layers: Iterator[int]) -> None:
    unmatched_blocks: list[Target] = []
    has_base = False
    for address, block in _units(file):
        grammar = _shape(block, merge.module)
        if grammar and not block.is_empty_json and _needs_no_base(address):
            merge.targets.setdefault(address, Target(address, grammar, []))
        target = merge.targets.get(address) if grammar and not block.is_empty_json else None
        if target is None:
            unmatched_blocks.append(Target(address, grammar or BlockSchema(), []))
            unmatched_blocks[-1].layers.append((next(layers), [block]))
        elif address == TERRAFORM_BLOCK and block.source in [b.source for b in target.overrides]:
            target.layers[-1][1].append(block)
        else:
            target.layers.append((next(layers), [block]))
            has_base |= bool(target.bases) and address != TERRAFORM_BLOCK
    findings = [_judge_unmatched(unmatched, merge) for unmatched in unmatched_blocks]
    missing = [finding for finding in findings if finding and finding.code == "missing-base"]
    is_accident = not has_base and file.name.partition(".")[0] != "override"
    is_accident &= not any(finding.also for finding in missing)
    for unmatched, finding in zip(unmatched_blocks, findings, strict=True):
        if finding and is_accident and finding in missing[:1]:
            finding = as_accident(finding, file)
        _record_verdict(unmatched, finding)
    merge.unmatched_blocks.extend(unmatched_blocks)


def _needs_no_base(address: Address) -> bool:
    return address == TERRAFORM_BLOCK or (address.type == "provider" and len(address.names) == 1)


def _judge_unmatched(unmatched: Target, merge: Merge) -> Diagnostic | None:
    """None if the base may be in a part of a file that could not be read."""
    module, block = merge.module, unmatched.first_block
    if _shape(block, module) is None:
        return module.faults[block]
    if block.is_empty_json:
        return empty_json_block(block)
    if judge := UNMATCHED_RULES[module.engine].get(block.type):
        return judge(block)
    assert block.type in (*ADDRESSED_TYPES, "locals")
    for file in module.base_files:
        text = file.source.text
        if not file.is_whole and (
            not text or unmatched.address.names[-1] in text.replace("\0", "")
        ):
            return None
    return missing_base(unmatched, merge.targets, module)


def _record_verdict(unmatched: Target, finding: Diagnostic | None) -> None:
    is_dropped = finding is not None and finding.severity is not Severity.ERROR
    outcome = Outcome.IGNORED if is_dropped else Outcome.REJECTED
    rule, reason = (finding.code, finding.message) if finding else ("syntax", "the base is broken")
    unmatched.findings += [finding] if finding else []
    for slot, entry in unmatched.entries[1].items():
        unmatched.record(slot, Decision(entry, outcome, rule, reason))
