"""A pull-request comment: a marker, a table of modules, the findings, then folded diffs."""

from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.render import gfm
from tfoverride.render.escape import inert
from tfoverride.render.text.diagnostics import tally
from tfoverride.report.model import Diagnostic, Severity
from tfoverride.wording import count, listing

# A workflow finds its own earlier comment by this first line, so it never changes.
MARKER = "<!-- tfoverride -->"
# The width at which the diffs are drawn.
WIDTH = 100

# GitHub takes 65,536 characters. Counting bytes is safe however it counts them, and the rest
# is for the headings and for the line that tells what was cut.
_MOST_BYTES = 64_500
# Neither of these may crowd out what comes after it.
_MOST_TABLE_BYTES = 12_000
_MOST_FINDING_BYTES = 30_000
_MOST_PATHS_IN_A_SUMMARY = 5
_TABLE_HEAD = (
    "| Module | Add | Change | Remove | Findings |",
    "| --- | ---: | ---: | ---: | --- |",
)


class Counts(NamedTuple):
    """How many of a module's resource instances and outputs are added, changed and removed."""

    add: int
    change: int
    remove: int


class Row(NamedTuple):
    """One module in the table. It has no `counts` if its values were not compared."""

    path: str
    counts: Counts | None
    findings: Sequence[Diagnostic]


class Group(NamedTuple):
    """Modules that share one diff. `caption` is our own words, and stands after their paths."""

    paths: Sequence[str]
    caption: str
    lines: Sequence[str]


def comment(
    headline: str, rows: Sequence[Row], findings: Sequence[Diagnostic], groups: Sequence[Group]
) -> str:
    """The whole comment, cut to GitHub's limit. `headline` is plain text."""
    parts = [f"{MARKER}\n### tfoverride", gfm.prose(headline)]
    cuts = []

    table = _fitting([_table_row(row) for row in rows], _MOST_TABLE_BYTES)
    if table:
        parts.append("\n".join([*_TABLE_HEAD, *table]))
    if len(table) < len(rows):
        cuts.append(f"{count(len(rows) - len(table), 'row')} of the table")

    # Errors come first, so that they are the last to be cut.
    by_severity = sorted(findings, key=lambda found: list(Severity).index(found.severity))
    items = _fitting([_finding(found) for found in by_severity], _MOST_FINDING_BYTES)
    if items:
        parts += ["#### Findings", "\n".join(items)]
    if len(items) < len(findings):
        cuts.append(count(len(findings) - len(items), "finding"))

    room = _MOST_BYTES - sum(_size(part) + 1 for part in parts)
    cut_lines = 0
    for group in groups:
        kept = _fitting(group.lines, room - _size(_details(group, [])) - 1)
        cut_lines += len(group.lines) - len(kept)
        if kept:
            parts.append(_details(group, kept))
            room -= _size(parts[-1]) + 1
    if cut_lines:
        cuts.append(f"{count(cut_lines, 'line')} of the diffs")

    if cuts:
        advice = "Run `tfoverride preview` to see all of it."
        parts.append(f"**Cut to fit a comment: {', '.join(cuts)}.** {advice}")
    return inert("\n\n".join(parts)) + "\n"


def _table_row(row: Row) -> str:
    numbers = [str(number) for number in row.counts] if row.counts else ["", "", ""]
    cells = [gfm.table_code(row.path), *numbers, ", ".join(tally(row.findings))]
    return f"| {' | '.join(cells)} |"


def _finding(found: Diagnostic) -> str:
    place = gfm.code(str(found.place))
    item = f"- **{found.severity.capitalize()}** at {place}: {gfm.prose(found.message)}"
    item += f" ({gfm.code(found.code)})"
    if found.help:
        item += f"\n  - Fix: {gfm.prose(found.help)}"
    return item


def _details(group: Group, lines: Sequence[str]) -> str:
    """One group of modules, folded. `lines` is as much of its diff as there is room for."""
    paths = listing((gfm.html_code(path) for path in group.paths), _MOST_PATHS_IN_A_SUMMARY)
    fence = gfm.fence_for(group.lines)
    # Markdown is read again only after a blank line.
    opening = f"<details><summary>{paths}: {group.caption}</summary>\n"
    return "\n".join([opening, f"{fence}diff", *lines, fence, "\n</details>"])


def _size(text: str) -> int:
    """The bytes that the text takes in the comment, with its line end."""
    return len(inert(text).encode()) + 1


def _fitting(lines: Sequence[str], room: int) -> Sequence[str]:
    """As many of the first lines as fit in `room` bytes."""
    for position, line in enumerate(lines):
        room -= _size(line)
        if room < 0:
            return lines[:position]
    return lines
