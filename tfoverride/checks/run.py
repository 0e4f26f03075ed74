"""Every diagnostic of an analysis: the merge's own, then the checks', less those accepted."""

import os
from collections.abc import Collection, Iterator

from tfoverride.checks import CHECKS
from tfoverride.checks.children import with_advice_on_children
from tfoverride.checks.ignore_comments import apply_comments, unknown_code
from tfoverride.checks.pages import CODES
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Diagnostic, Severity, UsageError
from tfoverride.roots.setup import RootSetup


def require_codes(codes: Collection[str]) -> None:
    for code in codes:
        if code not in CODES:
            raise UsageError(f"there is no rule or check `{code}`; {unknown_code(code, CODES)}")


def diagnose(
    analysis: Analysis,
    ignore: Collection[str] = (),
    notes: bool = True,
    of_change: Collection[Diagnostic] = (),
) -> list[Diagnostic]:
    """In order of file and line. An error stays, whatever is ignored.

    `of_change` has the findings that come from comparing two revisions. They are accepted and
    ignored as the others are, but their notes are kept.
    """
    setup = analysis.configuration.setup
    notes = notes or setup.options.fail_on is Severity.NOTE
    found = [*with_advice_on_children(analysis.configuration), *of_change]
    skipped = set()
    for check in CHECKS:
        is_unwanted = check.severity is Severity.NOTE and not (notes or check.is_always_shown)
        if is_unwanted or (check.needs_values and not analysis.configuration.has_values):
            skipped.add(check.name)
        else:
            found += check.run(analysis)
    modules = [merge.module for merge in analysis.merges]
    found = apply_comments(dict.fromkeys(found), modules, skipped, CODES)
    found = list(_not_ignored(found, ignore, setup))
    if not notes:
        found = [d for d in found if _is_shown_without_notes(d) or d in of_change]
    return sorted(
        found, key=lambda d: (os.fsencode(d.at.span.source.path), d.at.span.in_file.start)
    )


def _is_shown_without_notes(diagnostic: Diagnostic) -> bool:
    if diagnostic.severity is not Severity.NOTE:
        return True
    return any(check.is_always_shown and check.name == diagnostic.code for check in CHECKS)


def _not_ignored(
    found: list[Diagnostic], ignore: Collection[str], setup: RootSetup
) -> Iterator[Diagnostic]:
    for diagnostic in found:
        by_settings = setup.ignored_codes(diagnostic.at.span.source.path)
        if diagnostic.code not in ignore and diagnostic.code not in by_settings:
            yield diagnostic
        elif diagnostic.severity is Severity.ERROR:
            advice = filter(None, [diagnostic.help, "errors cannot be ignored"])
            yield diagnostic._replace(help="; ".join(advice))
