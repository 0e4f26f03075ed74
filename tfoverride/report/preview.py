"""The preview of one root module and its children, at one revision or between two."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tfoverride import diagnostics
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.edits import ModuleEdits
from tfoverride.compare.upgrades import is_folded, shown_edits
from tfoverride.diagnostics import Severity
from tfoverride.merge.model import Merge, Target
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.options import View
from tfoverride.report.blocks import BlockBuilder
from tfoverride.report.consequences import facts_from
from tfoverride.report.effects import effects, expansions
from tfoverride.report.findings import Findings, bare_module
from tfoverride.report.lookup import Found
from tfoverride.report.model import Block, Diagnostic, Existence, Module, Report
from tfoverride.report.notices import edit_notices, input_notices, override_notices, unread_notices
from tfoverride.report.unit_edits import repeats_remote_state, unit_blocks

if TYPE_CHECKING:
    from tfoverride.compare.root_change import RootChange


def preview_report(
    analysis: Analysis,
    found: Iterable[diagnostics.Diagnostic],
    view: View,
    only: Sequence[Found] | None,
    change: RootChange | None = None,
) -> Report:
    """The report on what one root's overrides do, or else on what its `change` does.

    `analysis` has the impact of whichever it is. `only` narrows the report to some blocks.
    """
    if change and change.why_unknown:
        # The list of what was not judged says so.
        found = (each for each in found if each.code != "base-unavailable")
    findings = Findings(analysis.configuration, found)
    builder = BlockBuilder(analysis, findings, view, change)
    edits = shown_edits(change, view.full) if change else {}
    chosen = None if only is None else {each.target for each in only}
    modules = []
    for merge in dict.fromkeys([*analysis.merges, *edits]):
        module = bare_module(merge)
        if change is None:
            targets = [each for each in _overridden(merge) if chosen is None or each in chosen]
            blocks = tuple(builder.block(merge, target) for target in targets)
            module = module._replace(blocks=blocks, notices=tuple(override_notices(merge)))
        elif merge in edits:
            blocks = tuple(_edited_blocks(builder, edits[merge], chosen, change))
            is_partial = is_folded(change, view.full) or change.why_unknown
            is_whole = merge is not change.new.root or not is_partial
            said = tuple(edit_notices(edits[merge])) if is_whole and only is None else ()
            module = module._replace(blocks=blocks, notices=said, has_other_edits=bool(said))
        modules.append(module)
    modules[0] = _root(modules, analysis, view, change)
    report = Report(tuple(modules), tuple(findings.shown.values()))
    return report if only is None else _narrowed(report, only, is_change=bool(change))


def _overridden(merge: Merge) -> list[Target]:
    """The overridden blocks, then the overrides with no base that have an address to go by."""
    with_address = (*ADDRESSED_TYPES, "locals")
    unmatched = [each for each in merge.unmatched_blocks if each.address.type in with_address]
    return merge.overridden + unmatched


def _edited_blocks(
    builder: BlockBuilder, module: ModuleEdits, chosen: set[Target] | None, change: RootChange
) -> Iterator[Block]:
    for edit in module.blocks.values():
        if chosen is None and repeats_remote_state(change, edit):
            continue
        target = edit.new or edit.old
        is_chosen = chosen is None or edit.old in chosen or edit.new in chosen
        if target and is_chosen and builder.is_worth_showing(edit):
            yield builder.block(module.new, target, edit)


def _root(
    modules: list[Module], analysis: Analysis, view: View, change: RootChange | None
) -> Module:
    """The first module, with the effects of them all."""
    root = modules[0]
    configuration = analysis.configuration
    if change and change.old_problem is None and not change.old.root.module.files:
        root = root._replace(existence=Existence.ADDED)
    elif change and not change.new.root.module.files:
        root = root._replace(existence=Existence.REMOVED)
    if environment := (change.either if change else configuration).setup.environment:
        root = root._replace(environment=environment.name, is_taken_alone=environment.is_inferred)
    if change and change.old_name:
        notice = f"It was {change.old_name}, and its state keeps its address."
        root = root._replace(notices=(notice, *root.notices))
    if change and not view.only:
        root = root._replace(blocks=(*unit_blocks(change), *root.blocks))
    if not configuration.options.values or (change and change.is_one_sided):
        return root
    if change and change.old_problem:
        notice = f"Values are left out, since the old revision does not load: {change.old_problem}."
    elif not (change or configuration).has_values:
        notice = "Values are left out until the errors are fixed."
    else:
        blocks = [block for module in modules for block in module.blocks]
        said = input_notices(change, analysis.impact) if change else unread_notices(analysis.impact)
        return root._replace(
            notices=(*root.notices, *said),
            effects=effects(analysis, analysis.impact.effects, blocks, view),
            expansions=expansions(analysis),
            facts_from=facts_from(analysis),
            is_compared=not change.why_unknown if change else configuration.has_overrides,
        )
    return root._replace(notices=(*root.notices, notice))


def _narrowed(report: Report, only: Sequence[Found], is_change: bool) -> Report:
    """Keep what concerns the chosen blocks and settings, and every error."""
    # An effect names its own block as the engine does, and its causes as we print them.
    names = {found.prefix + found.target.address.reference for found in only}
    names |= {found.prefix + str(found.target.address) for found in only}
    modules = []
    kept: set[Diagnostic] = set()
    for module in report.modules:
        blocks = tuple(_narrowed_block(module, block, only) for block in module.blocks)
        # Once a setting has been named, a block may have nothing left that differs.
        blocks = tuple(block for block in blocks if not is_change or _is_edited(block))
        for block in blocks:
            kept |= block.all_findings
        changes = [each for each in module.effects if names & {each.block, *each.through}]
        keys = [each for each in module.expansions if names & {each.block, *each.through}]
        modules.append(
            module._replace(blocks=blocks, effects=tuple(changes), expansions=tuple(keys))
        )
    shown = [each for each in report.diagnostics if each in kept or each.severity is Severity.ERROR]
    return report._replace(modules=tuple(modules), diagnostics=tuple(shown))


def _is_edited(block: Block) -> bool:
    is_touched = any(setting.is_touched for setting in block.settings)
    return is_touched or block.existence is not Existence.BOTH


def _narrowed_block(module: Module, block: Block, only: Sequence[Found]) -> Block:
    asked = [
        found
        for found in only
        if found.merge.module.name == module.path and str(found.target.address) == block.address
    ]
    settings = [
        setting
        for setting in block.settings
        if any(found.has_setting(setting.name) for found in asked)
    ]
    return block._replace(settings=tuple(settings))
