"""`preview` as a pull-request comment: what is destroyed, a table, findings, then the diffs."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from textwrap import indent

from tfoverride.records import asdict
from tfoverride.render import gfm
from tfoverride.render.escape import inert
from tfoverride.render.text import preview
from tfoverride.render.text.canvas import Canvas
from tfoverride.render.text.diagnostics import severity_counts
from tfoverride.render.text.grouping import Section, sections
from tfoverride.report.model import Diagnostic, Module, Report, Severity
from tfoverride.wording import count, listing

# A workflow finds its own earlier comment by this first line, so it never changes.
MARKER = "<!-- tfoverride -->"
# The width at which the diffs are drawn.
_WIDTH = 100

# GitHub takes 65,536 characters. Counting bytes is safe however it counts them, and the rest
# is for the headings and for the line that tells what was cut.
_MOST_BYTES = 64_500
# None of these may crowd out what comes after it.
_MOST_UNFOLDED_BYTES = 10_000
_MOST_TABLE_BYTES = 12_000
_MOST_FINDING_BYTES = 24_000
_MOST_OPEN_LINES = 80
_MOST_PATHS_IN_A_SUMMARY = 5


def comment(report: Report, full: bool) -> str:
    """The whole comment, cut to GitHub's limit."""
    lead = preview.headline(report), preview.summary(report), preview.provider_caveat(report)
    parts = [f"{MARKER}\n### tfoverride", gfm.prose(" ".join(filter(None, lead)))]
    shown = sections(report, full)
    # How many there are of each kind of thing that is left out.
    cuts: Counter[tuple[str, str]] = Counter()

    def fitting(lines: Sequence[str], room: int, noun: str, whole: str = "") -> Sequence[str]:
        """As many of the first lines as fit in `room` bytes."""
        kept = bisect_right(list(accumulate(map(_size, lines))), room)
        cuts[noun, whole] += len(lines) - kept
        return lines[:kept]

    destroyed, not_judged = Canvas(_WIDTH), Canvas(_WIDTH)
    preview.draw_all_destroyed(destroyed, shown, full)
    preview.draw_not_judged(not_judged, report, full)
    for canvas, whole in ((destroyed, "what is destroyed"), (not_judged, "what was not judged")):
        if unfolded := fitting(canvas.plain_lines(), _MOST_UNFOLDED_BYTES, "line", f" of {whole}"):
            parts.append(_fenced(unfolded))

    head, rows = _table(report, shown)
    if table := fitting(rows, _MOST_TABLE_BYTES, "row", " of the table"):
        parts.append("\n".join([*head, *table]))

    # Errors come first, so that they are the last to be cut.
    findings = sorted(report.diagnostics, key=lambda found: list(Severity).index(found.severity))
    if items := fitting(list(map(_finding, findings)), _MOST_FINDING_BYTES, "finding"):
        parts += ["#### Findings", "\n".join(items)]

    room = _MOST_BYTES - sum(_size(part) + 1 for part in parts)
    open_lines = 0
    for section in shown:
        canvas = Canvas(_WIDTH)
        preview.draw_section(canvas, report, section, full, is_alone=True)
        lines = canvas.plain_lines()
        labels = preview.labels(section.modules, full)
        paths = listing(map(gfm.html_code, labels), _MOST_PATHS_IN_A_SUMMARY)
        title = f"{paths}: {preview.outcome(report, [section.module]) or 'edits'}"
        # What happens to instances is what the commit's own diff cannot show.
        is_open = bool(section.module.effects) and open_lines + len(lines) <= _MOST_OPEN_LINES
        open_lines += len(lines) * is_open
        frame = _size(_details(title, [], is_open)) + 2 * len(gfm.fence_for(lines))
        if kept := fitting(lines, room - frame, "line", " of the diffs"):
            parts.append(_details(title, kept, is_open))
            room -= _size(parts[-1]) + 1

    if cut := ", ".join(count(number, noun) + of for (noun, of), number in cuts.items() if number):
        parts.append(f"**Cut to fit a comment: {cut}.** Run `tfoverride preview` to see all of it.")
    return inert("\n\n".join(parts)) + "\n"


def _table(report: Report, shown: Sequence[Section]) -> tuple[list[str], list[str]]:
    """The head, and a row for each module that has a section, a finding or a count."""
    findings: dict[str, list[Diagnostic]] = {}
    for diagnostic in report.diagnostics:
        for path in (diagnostic.module, *diagnostic.also_in):
            findings.setdefault(path, []).append(diagnostic)
    labels = {module.label for section in shown for module in section.modules}
    columns = preview.counted(report.tally)

    def row(module: Module) -> str:
        tally = asdict(module.tally)
        numbers = [str(tally[name]) if module.is_compared else "" for name in columns]
        found = ", ".join(severity_counts(findings.get(module.path, ())))
        return _table_row([gfm.table_code(module.label), *numbers, found])

    titles = [name.replace("_", " ").capitalize() for name in columns]
    head = [["Module", *titles, "Findings"], ["---", *["---:"] * len(columns), "---"]]
    # A root whose child is edited gets a row even if its counts are all zero.
    has_changes = report.has_changes
    rows = [
        row(module)
        for module in report.modules
        if module.label in labels or module.path in findings or (has_changes and module.is_compared)
    ]
    return list(map(_table_row, head)), rows


def _table_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _finding(found: Diagnostic) -> str:
    place = gfm.code(str(found.place))
    item = f"- **{found.severity.capitalize()}** at {place}: {gfm.prose(found.message)}"
    item += f" ({gfm.code(found.code)})"
    if found.help:
        item += f"\n  - Fix: {gfm.prose(found.help)}"
    if found.paste:
        item += "\n\n" + indent(_fenced(found.paste.splitlines(), "hcl"), "    ") + "\n"
    return item


def _details(title: str, lines: Sequence[str], is_open: bool) -> str:
    tag = "details open" if is_open else "details"
    # Markdown is read again only after a blank line.
    return f"<{tag}><summary>{title}</summary>\n\n{_fenced(lines)}\n\n</details>"


def _fenced(lines: Sequence[str], language: str = "diff") -> str:
    fence = gfm.fence_for(lines)
    return "\n".join([f"{fence}{language}", *lines, fence])


def _size(text: str) -> int:
    """The bytes that the text takes in the comment, with its line end."""
    return len(inert(text).encode()) + 1
