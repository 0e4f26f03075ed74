"""Spans and values as text. All that a report shows of the user's files passes through here."""

from collections.abc import Iterator
from typing import Any

from tfoverride import diagnostics
from tfoverride.impact.differences import is_map
from tfoverride.report.model import Diagnostic, Excerpt, Place, Related, Snippet
from tfoverride.secrets.redactor import MASK, Redactor
from tfoverride.source import Span
from tfoverride.syntax import write
from tfoverride.syntax.body import Argument, Item
from tfoverride.values.printing import NumberText
from tfoverride.values.text import hcl_key, hcl_quote
from tfoverride.values.value import Value

_EXCERPT_MARGIN = 120
_INLINE_WIDTH = 120


def place(span: Span) -> Place:
    return Place(span.source.path, span.line)


def diagnostic(redactor: Redactor, found: diagnostics.Diagnostic) -> Diagnostic:
    span = found.at.span.in_file
    end = span._replace(start=span.end)
    related = tuple(
        Related(*place(label.span), label.span.column, label.message, excerpt(redactor, label.span))
        for label in found.also
    )
    return Diagnostic(
        found.code,
        found.severity.value,
        found.message,
        *place(span),
        span.column,
        end.line,
        end.column,
        related,
        found.help,
        found.at.message,
        excerpt(redactor, span),
    )


def excerpt(redactor: Redactor, span: Span) -> Excerpt:
    source, start, end = span.in_file
    line = source.line_span(source.line_at(start))
    first, last = (
        max(line.start, start - _EXCERPT_MARGIN),
        min(line.end, start + 2 * _EXCERPT_MARGIN),
    )
    start, end = min(max(start, first), last), min(max(end, first), last)
    for secret_start, secret_end in redactor.secret_ranges(Span(source, first, last)):
        # A mark inside a secret covers all of it, so that its length stays hidden.
        if secret_start <= start < secret_end or secret_start < end <= secret_end:
            start, end = max(first, min(start, secret_start)), min(last, max(end, secret_end))
    cuts = (first, start), (start, end), (end, last)
    before, marked, after = (
        redactor.text(Span(source, *cut)) if cut[0] < cut[1] else "" for cut in cuts
    )
    return Excerpt("..." * (first > line.start) + before, marked, after + "..." * (last < line.end))


def text(redactor: Redactor, item: Item) -> str:
    """An argument's expression, or a whole block, as it stands in the file."""
    return redactor.text(item.expr.span if isinstance(item, Argument) else item.span)


def snippet(redactor: Redactor, item: Item) -> Snippet:
    name = item.name if isinstance(item, Argument) else None
    if item.source.is_json:

        def mask(span: Span) -> str | None:
            covering = (a <= span.start and span.end <= b for a, b in redactor.secret_ranges(span))
            return MASK if any(covering) else None

        written = (
            write.json_value(item.expr, mask)
            if isinstance(item, Argument)
            else write.json_block(item, mask)
        )
        return Snippet(name, tuple(written.split("\n")))
    first, *rest = text(redactor, item).split("\n")
    line = item.source.line_span(item.span.line).text
    indent = line[: len(line) - len(line.lstrip(" \t"))]
    return Snippet(name, (first, *(following.removeprefix(indent) for following in rest)))


def data(redactor: Redactor, value: Value) -> Any:
    """JSON data. A number that is not whole is a `Decimal`, so that it keeps every digit."""
    return exact(redactor.data(value))


def exact(found: Any) -> Any:
    if isinstance(found, NumberText):
        from decimal import Decimal

        return Decimal(found)
    if isinstance(found, dict):
        return {key: exact(item) for key, item in found.items()}
    return [exact(item) for item in found] if isinstance(found, list) else found


def inline(found: Any) -> str:
    """Part of a value's data on one short line."""
    line = ""
    for piece in _pieces(found):
        line += piece
        if len(line) > _INLINE_WIDTH:
            return line[: _INLINE_WIDTH - 3] + "..."
    return line


def _pieces(found: Any) -> Iterator[str]:
    """Lazy, since only the start of a huge value is shown."""
    if is_map(found) and found:
        for position, (key, item) in enumerate(found.items()):
            yield f"{',' if position else '{'} {hcl_key(key)} = "
            yield from _pieces(item)
        yield " }"
    elif isinstance(found, list) and found:
        for position, item in enumerate(found):
            yield ", " if position else "["
            yield from _pieces(item)
        yield "]"
    else:
        yield _leaf(found)


def _leaf(found: Any) -> str:
    if isinstance(found, dict | list):
        return str(found) if not found else "(unknown)" if "$unknown" in found else MASK
    if isinstance(found, str):
        return hcl_quote(found[:_INLINE_WIDTH]) if type(found) is str else found
    if found is None or isinstance(found, bool):
        return {None: "null", True: "true", False: "false"}[found]
    digits = f"{found:f}" if not isinstance(found, int) else str(found)
    return digits if len(digits) <= 20 else f"~{found:.12g}"
