"""Reports with diagnostics alone, and the parts that every report shares."""

from collections.abc import Iterable

from tfoverride import diagnostics
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.model import Merge
from tfoverride.report import redact
from tfoverride.report.model import Diagnostic, Module, Report


def findings_report(
    configuration: Configuration, found: Iterable[diagnostics.Diagnostic]
) -> Report:
    """Diagnostics, and modules with no blocks."""
    shown = tuple(redact.diagnostic(configuration.redactor, each) for each in found)
    return Report(tuple(map(bare_module, configuration.merges)), shown)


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
