"""Spans and values as the records of a report. Each goes through the Redactor on the way."""

from tfoverride import diagnostics
from tfoverride.records import replace
from tfoverride.report.model import Diagnostic, Excerpt, Place, Related, Snippet
from tfoverride.report.source_lines import source_lines
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Span
from tfoverride.syntax import write
from tfoverride.syntax.body import Argument, Item
from tfoverride.values.printing import MASKED

# A minified file is one line, so an excerpt keeps only this much around the start of its mark.
_MOST_BEFORE = 120
_MOST_AFTER = 240


def place(span: Span) -> Place:
    written = span.as_written
    return Place(written.source.path, written.line)


def diagnostic(redactor: Redactor, found: diagnostics.Diagnostic) -> Diagnostic:
    span = found.at.span.as_written
    end = replace(span, start=span.end)
    return Diagnostic(
        code=found.code,
        severity=found.severity,
        message=found.message,
        file=span.source.path,
        line=span.line,
        column=span.column,
        end_line=end.line,
        end_column=end.column,
        related=tuple(_related(redactor, label) for label in found.also),
        help=found.help,
        label=found.at.message,
        excerpt=excerpt(redactor, found.at.span),
        lost=found.lost,
        paste=found.paste,
    )


def _related(redactor: Redactor, label: diagnostics.Label) -> Related:
    span = label.span
    at = place(span)
    return Related(at.file, at.line, span.as_written.column, label.message, excerpt(redactor, span))


def excerpt(redactor: Redactor, span: Span) -> Excerpt:
    """The line on which `span` starts."""
    source, start, end = span.in_file.extent
    line = source.line_span(source.line_at(start))
    first = max(line.start, start - _MOST_BEFORE)
    last = min(line.end, start + _MOST_AFTER)
    start = min(max(start, first), last)
    end = min(max(end, first), last)
    for secret_start, secret_end in redactor.secret_ranges(Span(source, first, last)):
        # A mark inside a secret covers all of it, so that its length stays hidden.
        if secret_start <= start < secret_end or secret_start < end <= secret_end:
            start = max(first, min(start, secret_start))
            end = min(last, max(end, secret_end))

    def between(left: int, right: int) -> str:
        return redactor.text(Span(source, left, right)) if left < right else ""

    before = between(first, start)
    after = between(end, last)
    if first > line.start:
        before = f"...{before}"
    if last < line.end:
        after = f"{after}..."
    return Excerpt(before, between(start, end), after)


def text(redactor: Redactor, item: Item) -> str:
    """An argument's expression, or a whole block, as it stands in the file."""
    return redactor.text(_shown_span(item))


def _shown_span(item: Item) -> Span:
    return item.expr.span if isinstance(item, Argument) else item.span


def snippet(redactor: Redactor, item: Item, written: str) -> Snippet:
    """An item as lines of native syntax. `written` is its `text`."""
    name = item.name if isinstance(item, Argument) else None
    if item.source.is_json:
        written = _as_native(redactor, item)
        indent = ""
    else:
        first_line = item.source.line_span(item.span.line).text  # not secret: only its indent
        indent = first_line.removesuffix(first_line.lstrip(" \t"))
    secrets = redactor.secret_numbers(_shown_span(item)) if MASKED in written else ()
    return Snippet(name, source_lines(written, indent, secrets))


def _as_native(redactor: Redactor, item: Item) -> str:
    def mask(span: Span) -> str | None:
        return MASKED if redactor.hides_all_of(span) else None

    if isinstance(item, Argument):
        return write.native_value(item.expr, mask)
    return write.native_block(item, mask)
