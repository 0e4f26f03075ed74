"""Reports with diagnostics alone, and the parts that every report shares."""

from collections.abc import Collection, Iterable, Sequence

from tfoverride.analysis.core import Analysis, Batch
from tfoverride.checks.run import diagnose, require_codes
from tfoverride.merge.model import Merge
from tfoverride.report import redact
from tfoverride.report.model import Diagnostic, Module, Report


def check_modules(
    batch: Batch, directories: Iterable[str], ignore: Sequence[str], notes: bool
) -> Report:
    require_codes(ignore)
    return joined(findings_report(a, ignore, notes) for a in batch.analyses(directories))


def findings_report(analysis: Analysis, ignore: Collection[str], notes: bool) -> Report:
    """Diagnostics, and modules with no blocks."""
    found = diagnose(analysis, ignore, notes)
    diagnostics = tuple(redact.diagnostic(analysis, each) for each in found)
    return Report(tuple(map(bare_module, analysis.merges)), diagnostics)


def bare_module(merge: Merge) -> Module:
    files = tuple(file.source.path for file in merge.module.override_files)
    return Module(merge.directory, merge.engine.name, files, (), (), merge.engine.title)


def joined(reports: Iterable[Report]) -> Report:
    """One report. A module that several others call appears once, where it is first met.

    It keeps the effects of its own analysis, if it had one.
    """
    modules: dict[str, Module] = {}
    diagnostics: dict[Diagnostic, None] = {}
    for report in reports:
        for module in report.modules:
            if module.path not in modules or module.effects:
                modules[module.path] = module
        diagnostics |= dict.fromkeys(report.diagnostics)
    return Report(tuple(modules.values()), tuple(diagnostics))
