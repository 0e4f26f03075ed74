"""Override files that change nothing."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.merge.model import Cascade, Merge, Outcome, winner_of
from tfoverride.source import Source
from tfoverride.syntax.equivalence import same_meaning


@check("redundant-override", Severity.NOTE)
def redundant_override(analysis: Analysis) -> Iterator[Finding]:
    """An override changes nothing, because it says what is in effect without it.

    It is reported for a whole file. With `--since`, and in the hooks, it is also reported for one
    setting that the base has just caught up with. Remove such an override: it would hide the next
    edit of the base.

    main.tf:
        locals { size = 2 }
    override.tf:
        locals { size = 2 }
    """
    for merge in analysis.merges:
        if not merge.module.override_files:
            continue
        needed = _files_that_matter(merge)
        for file in merge.module.override_files:
            if file.is_whole and file.items and file.source not in needed:
                yield Finding(
                    f"{file.name} changes nothing: all that it sets is already so",
                    Label(file.items[0].header),
                    help="delete it, or it will hide the next edit of the base",
                )


def _files_that_matter(merge: Merge) -> set[Source]:
    """The files that change something, and those that another finding already speaks of."""
    found = {diagnostic.at.span.in_file.source for diagnostic in merge.diagnostics}
    for target in (*merge.overridden, *merge.unmatched_blocks):
        if not target.bases and target.address.type != "terraform":
            found.update(block.source for block in target.overrides)
        for cascade in target.cascades.values():
            found.update(_changers(cascade))
    return found


def _changers(cascade: Cascade) -> Iterator[Source]:
    for position, decision in enumerate(cascade.decisions):
        if decision.outcome is Outcome.REJECTED:
            # Its error may stand in the base, as for a required argument that only it sets.
            yield decision.entry.items[0].source
        if decision.outcome not in (Outcome.ADDED, Outcome.REPLACED):
            continue
        earlier = winner_of(cascade.decisions[:position])
        if earlier is None or not same_meaning(earlier.entry.items, decision.entry.items):
            yield decision.entry.items[0].source
