"""Every diagnostic of an analysis: the merge's own, then the checks', less those accepted."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from tfoverride.checks.children import with_advice_on_children
from tfoverride.checks.definition import PAGES, REFUSING_RULES, Check, Page, Sides, checks_in
from tfoverride.checks.ignore_comments import apply_comments, unknown_code
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.failures import FailureKind
from tfoverride.merge.rules import RULES
from tfoverride.records import replace
from tfoverride.roots.setup import RootSetup
from tfoverride.syntax.body import Block

# The files of checks, by what their checks take.
_OF_ANALYSIS = (
    "after_merge",
    "attributes",
    "wiring",
    "provider_reach",
    "requirements",
    "losses",
    "lost_blocks",
    "no_effect",
    "inputs",
    "notes",
)
OF_SIDES = ("destruction", "missing_moves", "statements")
OF_CHANGE = ("since",)


def _files_to_ask(analysis: Analysis, notes: bool) -> list[str]:
    """Imports are most of a clean run, so a file is left out if it can find nothing."""
    impact = analysis.impact
    blocks = [block for merge in analysis.merges for block in merge.overridden]
    written = [item for block in blocks for layer in block.overrides for item in layer.body]
    types = {block.address.type for block in blocks}
    may_rewire = types & {"provider", "terraform", "module"}
    has_blocks = any(item.json or isinstance(item, Block) for item in written)
    failures = [*impact.failures, *impact.gave_up, *impact.missing_inputs]
    is_needed = {
        "after_merge": failures or impact.key_changes or impact.reorderings,
        "wiring": may_rewire or any(item.name == "provider" for item in written),
        "requirements": may_rewire,
        "provider_reach": may_rewire and notes,
        "lost_blocks": has_blocks,
        "notes": notes,
    }
    return [file for file in _OF_ANALYSIS if is_needed.get(file, True)]


@cache
def finding_pages() -> list[Page]:
    checks = (each for file in (*_OF_ANALYSIS, *OF_SIDES, *OF_CHANGE) for each in checks_in(file))
    return [*PAGES, *(each.page for each in checks if each.page.text)]


def codes() -> set[str]:
    """Merge rules and findings share one namespace."""
    return {rule.name for rule in RULES} | {page.name for page in finding_pages()}


def error_codes() -> set[str]:
    errors = (page.name for page in finding_pages() if page.severity is Severity.ERROR)
    return {*REFUSING_RULES, *errors}


def require_codes(wanted: Collection[str]) -> None:
    for code in wanted:
        if code not in codes():
            raise UsageError(f"there is no rule or check `{code}`; {unknown_code(code, codes())}")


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
    configuration = analysis.configuration
    notes = notes or configuration.options.fail_on is Severity.NOTE

    def is_wanted(check: Check[object]) -> bool:
        is_shown = notes or _is_shown_without_notes(check.name, check.severity)
        return is_shown and (configuration.has_values or not check.needs_values)

    found = [*with_advice_on_children(configuration)]
    found += run_checks(_files_to_ask(analysis, notes), analysis, is_wanted)
    if configuration.has_values:
        sides = Sides(configuration.before, configuration.after, analysis.impact.effects)
        found += run_checks(files_for_sides(sides, configuration), sides, is_wanted)
    # A change that brings an override has both comparisons find the same.
    said = {(each.code, each.message) for each in of_change}
    found = [*(each for each in found if (each.code, each.message) not in said), *of_change]

    modules = [merge.module for merge in analysis.merges]
    if any(file.ignore_comments for module in modules for file in module.files):
        checks = (each for file in (*_OF_ANALYSIS, *OF_SIDES) for each in checks_in(file))
        # A comment for a check of a change is idle in most runs, and is still needed.
        unasked = {each.name for each in checks if not is_wanted(each)}
        unasked.update(each.name for file in (*OF_SIDES, *OF_CHANGE) for each in checks_in(file))
        found = apply_comments(dict.fromkeys(found), modules, unasked, codes())
    found = list(_not_ignored(dict.fromkeys(found), ignore, configuration.setup))
    if not notes:
        found = [d for d in found if _is_shown_without_notes(d.code, d.severity) or d in of_change]
    return sorted(
        found, key=lambda d: (os.fsencode(d.at.span.source.path), d.at.span.in_file.start)
    )


def run_checks(
    files: Iterable[str], subject: object, is_wanted: Callable[[Check[object]], bool]
) -> Iterator[Diagnostic]:
    for file in files:
        for check in filter(is_wanted, checks_in(file)):
            yield from check.run(subject)


def files_for_sides(sides: Sides, new: Configuration) -> list[str]:
    blocks = (block for merge in new.merges for block in merge.module.base_blocks)
    has_statements = any(block.type in ("moved", "removed", "import") for block in blocks)
    return [
        file for file in OF_SIDES if (has_statements if file == "statements" else sides.effects)
    ]


def _is_shown_without_notes(code: str, severity: Severity) -> bool:
    """A limit is always told of, since it leaves part of the module unchecked."""
    return severity is not Severity.NOTE or code == FailureKind.LIMIT


def _not_ignored(
    found: Iterable[Diagnostic], ignore: Collection[str], setup: RootSetup
) -> Iterator[Diagnostic]:
    for diagnostic in found:
        by_settings = setup.ignored_codes(diagnostic.at.span.source.path)
        if diagnostic.code not in ignore and diagnostic.code not in by_settings:
            yield diagnostic
        elif diagnostic.severity is Severity.ERROR:
            advice = filter(None, [diagnostic.help, "errors cannot be ignored"])
            yield replace(diagnostic, help="; ".join(advice))
