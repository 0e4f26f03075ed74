"""The changed files whose effect is not worked out."""

from posixpath import basename, dirname

from tfoverride.render.text.canvas import CHANGED, DIM, Canvas
from tfoverride.render.text.grouping import grouped, grouped_if_many
from tfoverride.report.model import Report
from tfoverride.wording import listing

_MOST_REASONS = 3
_MOST_FILES = 12


def draw_not_judged(canvas: Canvas, report: Report, full: bool) -> None:
    """Files with the same reasons share an entry."""
    if not (report.since and report.since.not_judged):
        return
    canvas.heading("Not judged")
    by_file = grouped(report.since.not_judged, lambda each: each.file)
    for alike in grouped(by_file, lambda entries: tuple(each[1:] for each in entries)):
        files = _files([entries[0].file for entries in alike], full)
        entries = alike[0]
        shown = entries if full or len(entries) <= _MOST_REASONS + 1 else entries[:_MOST_REASONS]
        if len(entries) == 1:
            canvas.prose(f"{files}: {entries[0].reason}", CHANGED, "?   ", "      ")
        else:
            canvas.prose(f"{files}:", CHANGED, "?   ")
            for entry in shown:
                canvas.prose(entry.reason, CHANGED, "      ", "        ")
        if len(shown) < len(entries):
            canvas.prose(f"and {len(entries) - len(shown)} more (--full lists them)", DIM, "      ")
        for fix in dict.fromkeys(entry.fix for entry in entries if entry.fix):
            canvas.prose(fix, DIM, "      fix: ")


def _files(paths: list[str], full: bool) -> str:
    """In a long list, a name that many directories have stands once."""
    if full or len(paths) <= _MOST_FILES:
        return ", ".join(paths)
    names = []
    for first, *others in grouped_if_many(paths, basename):
        if others:
            where = f"{dirname(first) or 'this directory'} and {len(others)} other directories"
            first = f"{basename(first)} in {where}"
        names.append(first)
    return listing(names, _MOST_FILES)
