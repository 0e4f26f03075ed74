"""The preview of one root module and its children."""

from collections.abc import Iterable, Sequence

from tfoverride import diagnostics
from tfoverride.impact.analysis import Analysis
from tfoverride.merge.model import Target
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.options import View
from tfoverride.report import lookup
from tfoverride.report.blocks import BlockBuilder, Findings
from tfoverride.report.consequences import notices
from tfoverride.report.effects import effects, expansions
from tfoverride.report.findings import bare_module
from tfoverride.report.model import Diagnostic, Report


def preview_report(
    analysis: Analysis,
    found: Iterable[diagnostics.Diagnostic],
    view: View,
    only: Sequence[lookup.Found] | None,
) -> Report:
    """The report on one root. `only` narrows it to some blocks."""
    findings = Findings(analysis, found)
    modules = []
    for merge in analysis.merges:
        unmatched_blocks = [
            s for s in merge.unmatched_blocks if s.address.type in (*ADDRESSED_TYPES, "locals")
        ]
        targets: list[Target] = merge.overridden + unmatched_blocks
        if only is not None:
            targets = [target for target in targets if any(f.target is target for f in only)]
        builders = (
            BlockBuilder(analysis, merge, t, findings, view.for_people, view.full) for t in targets
        )
        blocks = tuple(builder.block() for builder in builders)
        modules.append(bare_module(merge)._replace(blocks=blocks, notices=tuple(notices(merge))))
    if analysis.configuration.options.values and not analysis.configuration.has_values:
        notice = "Values and indirect changes are left out until the errors are fixed."
        modules[0] = modules[0]._replace(notices=(*modules[0].notices, notice))
    elif analysis.configuration.has_values and any(module.override_files for module in modules):
        changes = effects(analysis, view.for_people, view.full)
        modules[0] = modules[0]._replace(effects=changes, expansions=expansions(analysis))
    report = Report(tuple(modules), tuple(findings.shown.values()))
    return report if only is None else _narrowed(report, only)


def _narrowed(report: Report, only: Sequence[lookup.Found]) -> Report:
    """Keep what concerns the chosen blocks and settings, and every error."""
    names = {
        f.prefix + name
        for f in only
        for name in (str(f.target.address), f.target.address.reference)
    }
    modules = []
    kept: set[Diagnostic] = set()
    for module in report.modules:
        blocks = []
        for block in module.blocks:
            asked = [
                f
                for f in only
                if (f.merge.directory, str(f.target.address)) == (module.path, block.address)
            ]
            settings = tuple(s for s in block.settings if any(f.has_setting(s.name) for f in asked))
            blocks.append(block._replace(settings=settings))
            kept.update(block.findings, *(setting.findings for setting in settings))
        modules.append(
            module._replace(
                blocks=tuple(blocks),
                effects=tuple(e for e in module.effects if names & {e.block, *e.through}),
                expansions=tuple(e for e in module.expansions if names & {e.block, *e.through}),
            )
        )
    shown = tuple(d for d in report.diagnostics if d in kept or d.severity == "error")
    return Report(tuple(modules), shown)
