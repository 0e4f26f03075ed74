"""The preview of one root module and its children."""

from collections.abc import Iterable, Sequence

from tfoverride import diagnostics
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Severity
from tfoverride.merge.model import Merge, Target
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.options import View
from tfoverride.report.blocks import BlockBuilder
from tfoverride.report.consequences import notices
from tfoverride.report.effects import effects, expansions
from tfoverride.report.findings import Findings, bare_module
from tfoverride.report.lookup import Found
from tfoverride.report.model import Block, Diagnostic, Module, Report


def preview_report(
    analysis: Analysis,
    found: Iterable[diagnostics.Diagnostic],
    view: View,
    only: Sequence[Found] | None,
) -> Report:
    """The report on one root. `only` narrows it to some blocks."""
    findings = Findings(analysis.configuration, found)
    modules = []
    for merge in analysis.merges:
        blocks = tuple(
            BlockBuilder(analysis, merge, target, findings, view.for_people, view.full).block()
            for target in _shown_targets(merge, only)
        )
        modules.append(bare_module(merge)._replace(blocks=blocks, notices=tuple(notices(merge))))
    modules[0] = _with_effects(modules[0], analysis, view)
    report = Report(tuple(modules), tuple(findings.shown.values()))
    return report if only is None else narrowed(report, only)


def _shown_targets(merge: Merge, only: Sequence[Found] | None) -> list[Target]:
    """The overridden blocks, then the overrides with no base that have an address to go by."""
    targets = list(merge.overridden)
    for target in merge.unmatched_blocks:
        if target.address.type in (*ADDRESSED_TYPES, "locals"):
            targets.append(target)
    if only is None:
        return targets
    return [target for target in targets if any(found.target is target for found in only)]


def _with_effects(root: Module, analysis: Analysis, view: View) -> Module:
    configuration = analysis.configuration
    if configuration.options.values and not configuration.has_values:
        notice = "Values and indirect changes are left out until the errors are fixed."
        return root._replace(notices=(*root.notices, notice))
    if not (configuration.has_values and configuration.has_overrides):
        return root
    return root._replace(
        effects=effects(analysis, view.for_people, view.full),
        expansions=expansions(analysis),
        is_compared=True,
    )


def narrowed(report: Report, only: Sequence[Found]) -> Report:
    """Keep what concerns the chosen blocks and settings, and every error."""
    # An effect names its own block as the engine does, and its causes as we print them.
    names = {found.prefix + found.target.address.reference for found in only}
    names |= {found.prefix + str(found.target.address) for found in only}
    modules = []
    kept: set[Diagnostic] = set()
    for module in report.modules:
        blocks = tuple(_narrowed_block(module, block, only) for block in module.blocks)
        for block in blocks:
            kept.update(block.findings, *(setting.findings for setting in block.settings))
        changes = [each for each in module.effects if names & {each.block, *each.through}]
        keys = [each for each in module.expansions if names & {each.block, *each.through}]
        modules.append(
            module._replace(blocks=blocks, effects=tuple(changes), expansions=tuple(keys))
        )
    shown = [each for each in report.diagnostics if each in kept or each.severity is Severity.ERROR]
    return report._replace(modules=tuple(modules), diagnostics=tuple(shown))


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
