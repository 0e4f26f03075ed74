"""Diagnostics in full, with their source excerpts, and in one line."""

from collections import Counter
from collections.abc import Iterable

from tfoverride.render.escape import printable
from tfoverride.render.text.canvas import BOLD, DIM, PLAIN, SEVERITY, Canvas, cell_len
from tfoverride.report.model import Diagnostic, Related, Report, Severity
from tfoverride.wording import count


def draw_check(canvas: Canvas, report: Report) -> None:
    """A report that has diagnostics: each in full, then how many there are."""
    for diagnostic in report.diagnostics:
        draw_diagnostic(canvas, diagnostic)
    canvas.gap()
    canvas.prose(f"{', '.join(severity_counts(report.diagnostics))}.", BOLD)


def draw_concise(canvas: Canvas, report: Report) -> None:
    for found in report.diagnostics:
        canvas.add(
            (f"{found.place}:{found.column}: ", BOLD),
            (f"{found.severity}[{found.code}]", SEVERITY[found.severity]),
            (f": {found.message}", PLAIN),
        )


def severity_counts(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """Such as `1 error` and `2 warnings`, the worst first."""
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    return [count(counts[severity], severity) for severity in Severity if counts[severity]]


def draw_diagnostic(canvas: Canvas, found: Diagnostic) -> None:
    style = SEVERITY[found.severity]
    canvas.gap()
    canvas.prose(f"{found.severity}[{found.code}]: {found.message}", style, rest="  ")
    main = Related(found.file, found.line, found.column, found.label, found.excerpt)
    longest_number = max(len(str(label.line)) for label in (main, *found.related))
    margin = " " * (longest_number + 1)
    _draw_label(canvas, main, margin, arrow="-->", underline="^", style=style)
    for label in found.related:
        _draw_label(canvas, label, margin, arrow="...", underline="-", style=DIM)
    if found.help:
        canvas.prose(found.help, first=f"{margin} = help: ")
    _draw_paste(canvas, found)


def _draw_paste(canvas: Canvas, found: Diagnostic) -> None:
    """With no mark and no wrapping, so that it can be copied."""
    for line in found.paste.splitlines():
        canvas.add((f"    {line}".rstrip(), PLAIN))


def _draw_label(
    canvas: Canvas, label: Related, margin: str, arrow: str, underline: str, style: str
) -> None:
    canvas.add((f"{margin}{arrow} ", DIM), (f"{label.file}:{label.line}:{label.column}", PLAIN))
    if not any(label.excerpt):
        return
    # A tab's width depends on the terminal, and would put the underline in the wrong place.
    before, marked, after = (printable(part).replace("\t", "    ") for part in label.excerpt)
    canvas.add((f"{label.line:>{len(margin)}} | ", DIM), (before + marked + after, PLAIN))
    pointer = " " * cell_len(before) + underline * max(1, cell_len(marked))
    canvas.add((f"{margin} | ", DIM), (f"{pointer} {label.message}".rstrip(), style))


def draw_in_place(
    canvas: Canvas, findings: Iterable[Diagnostic], indent: str, file: str | None = None
) -> None:
    """Findings beside what they are about, which is in `file`. Errors are also told in full."""
    for found in findings:
        text = f"{found.message} [{found.code}]"
        if file and found.file != file:
            text = f"{found.place}: {text}"
        if found.severity is not Severity.WARNING:
            text = f"{found.severity}: {text}"
        mark = " " if found.severity is Severity.NOTE else "!"
        canvas.prose(text, SEVERITY[found.severity], f"{mark} {indent}")
        if found.severity is Severity.WARNING and found.help:
            canvas.hint(found.help, f"  {indent}fix: ")
        _draw_paste(canvas, found)
