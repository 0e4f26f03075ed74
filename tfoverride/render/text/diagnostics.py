"""Diagnostics in full, with their source excerpts, and in one line."""

from collections import Counter
from collections.abc import Iterable

from tfoverride.render.escape import printable
from tfoverride.render.text.canvas import BOLD, DIM, PLAIN, SEVERITY, Canvas, cells
from tfoverride.report.model import Diagnostic, Related, Report
from tfoverride.wording import count


def draw_check(canvas: Canvas, report: Report) -> None:
    for diagnostic in report.diagnostics:
        draw_diagnostic(canvas, diagnostic)
    canvas.gap()
    files = sum(len(module.override_files) for module in report.modules)
    if report.diagnostics:
        canvas.prose(f"{', '.join(tally(report.diagnostics))}.", BOLD)
    elif files:
        canvas.prose(f"No problems in {count(files, 'override file')}.")


def draw_concise(canvas: Canvas, report: Report) -> None:
    for d in report.diagnostics:
        place = f"{d.file}:{d.line}:{d.column}: "
        title = f"{d.severity}[{d.code}]"
        canvas.add((place, BOLD), (title, SEVERITY[d.severity]), (f": {d.message}", PLAIN))


def tally(diagnostics: Iterable[Diagnostic]) -> list[str]:
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    return [count(counts[severity], severity) for severity in SEVERITY if counts[severity]]


def draw_diagnostic(canvas: Canvas, diagnostic: Diagnostic) -> None:
    d, style = diagnostic, SEVERITY[diagnostic.severity]
    canvas.gap()
    canvas.prose(f"{d.severity}[{d.code}]: {d.message}", style, rest="  ")
    labels = [Related(d.file, d.line, d.column, d.label, d.excerpt), *d.related]
    margin = " " * (max(len(str(label.line)) for label in labels) + 1)
    for label in labels:
        is_first = label is labels[0]
        arrow = "-->" if is_first else "..."
        canvas.add((f"{margin}{arrow} ", DIM), (f"{label.file}:{label.line}:{label.column}", PLAIN))
        before, marked, after = (printable(part).replace("\t", "    ") for part in label.excerpt)
        if before or marked or after:
            number = f"{label.line:>{len(margin)}}"
            canvas.add((f"{number} | ", DIM), (before + marked + after, PLAIN))
            underline = "^-"[not is_first] * max(1, cells(marked))
            pointer = f"{' ' * cells(before)}{underline} {label.message}".rstrip()
            canvas.add((f"{margin} | ", DIM), (pointer, style if is_first else DIM))
    if d.help:
        canvas.prose(d.help, first=f"{margin} = help: ")


def draw_in_place(
    canvas: Canvas, findings: Iterable[Diagnostic], indent: str, file: str | None = None
) -> None:
    """Beside what they are about, in `file`. Errors are told in full further down."""
    for d in findings:
        is_note = d.severity == "note"
        title = "" if d.severity == "warning" else f"{d.severity}: "
        title += f"{d.file}:{d.line}: " if file and d.file != file else ""
        margin = f"{' ' if is_note else '!'} {indent}"
        canvas.prose(f"{title}{d.message} [{d.code}]", SEVERITY[d.severity], margin)
        if d.severity == "warning" and d.help:
            canvas.prose(d.help, DIM, f"  {indent}fix: ")
