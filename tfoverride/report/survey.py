"""The preview of a directory, or of all the modules below it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tfoverride.analysis.core import Analysis, Batch
from tfoverride.checks.run import require_codes
from tfoverride.diagnostics import UsageError
from tfoverride.options import Options
from tfoverride.report import lookup
from tfoverride.report.findings import joined
from tfoverride.report.model import Report
from tfoverride.report.preview import preview_report
from tfoverride.roots import select


class View(NamedTuple):
    for_people: bool = False
    only: Sequence[str] = ()
    ignore: Sequence[str] = ()
    full: bool = False


def preview_tree(
    directory: str,
    options: Options,
    view: View,
    recursive: bool,
    unreadable: list[OSError],
    announce: Callable[[str], str] = str,
) -> Report:
    batch = Batch(options, directory)
    top = batch.analyse(directory).merge.directory
    below = select.involved([top], True, unreadable) if recursive else ()
    report = preview_modules(batch, map(announce, chain([top], below)), view)
    if not recursive and not any(module.override_files for module in report.modules):
        return report._replace(elsewhere=tuple(select.with_override_files(top)))
    return report


def preview_modules(batch: Batch, directories: Iterable[str], view: View) -> Report:
    require_codes(view.ignore)
    misses: dict[str, UsageError | None] = {}
    reports = []
    for analysis in batch.analyses(directories):
        only = list(_found(analysis, view.only, misses)) if view.only else None
        reports.append(
            preview_report(
                analysis, for_people=view.for_people, only=only, ignore=view.ignore, full=view.full
            )
        )
    report = joined(reports)
    # The block may be in a file that could not be parsed, and then that is the thing to tell.
    if (miss := next(filter(None, misses.values()), None)) and not report.has_errors:
        raise miss
    return report


def _found(
    analysis: Analysis, addresses: Sequence[str], misses: dict[str, UsageError | None]
) -> Iterator[lookup.Found]:
    for address in addresses:
        try:
            yield lookup.find(analysis, address)
            misses[address] = None
        except UsageError as miss:
            misses.setdefault(address, miss)
