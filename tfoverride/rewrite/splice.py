"""The changes to the text of a native base block that carry out a `BlockEdit`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tfoverride.rewrite.block_edits import BlockEdit, Part
from tfoverride.rewrite.comments import first_directive
from tfoverride.rewrite.edits import (
    TextEdit,
    after_brace,
    is_one_line,
    line_start,
    margin_at,
    next_line,
    starts_line,
)
from tfoverride.rewrite.native import NativeWriter, resolved
from tfoverride.syntax.body import Argument, Item
from tfoverride.syntax.layout import INDENT


def splice(edit: BlockEdit, writer: NativeWriter) -> Iterator[TextEdit]:
    block = edit.block
    text = block.source.text
    if edit.gained.above:
        start = first_directive(writer.comments[block].above, block)
        lines = writer.comment_lines(edit.gained.above, margin_at(text, block.start))
        yield TextEdit(start, start, lines)
    if is_one_line(block):
        yield from _one_line(edit, writer)
        return
    yield from _additions(edit, writer)
    for item, parts in edit.replacements.items():
        yield from _replacement(item, resolved(parts, edit), edit, writer)


def _one_line(edit: BlockEdit, writer: NativeWriter) -> Iterator[TextEdit]:
    """The change to a block on one line. That holds one argument, so it may need more lines."""
    block = edit.block
    if not (edit.replacements or edit.added or edit.gained.inside):
        return
    margin = margin_at(block.source.text, block.start)
    braces = writer.braces(edit, margin)
    end = max([block.end, *(_extent(item, writer).end for item in block.body)])
    match block.body, resolved(edit.body, edit):
        case [Argument() as old], [Argument() as new] if old.name == new.name:
            has_comments = writer.comments[old].beside or writer.comments[new].beside
            if braces.count("\n") == 2 and not has_comments:
                yield TextEdit(old.expr.start, old.expr.end, writer.value(new, margin))
                return
    yield TextEdit(block.header.end, end, f" {braces}")


def _extent(item: Item, writer: NativeWriter) -> TextEdit:
    """The text of a base's item with its comments, which go when it does."""
    own = writer.comments[item]
    spans = [item.span, *own.above, *own.beside]
    return TextEdit(min(span.start for span in spans), max(span.end for span in spans))


def _replacement(
    item: Item, parts: list[Part], edit: BlockEdit, writer: NativeWriter
) -> Iterator[TextEdit]:
    old = _extent(item, writer)
    if not parts:
        yield _removal(item.source.text, old)
    elif isinstance(parts[0], BlockEdit):
        yield from splice(parts[0], writer)
    else:
        margin = margin_at(item.source.text, old.start)
        width = _name_width(item) if isinstance(item, Argument) else 0
        written = [writer.part(part, edit, margin, width) for part in parts]
        yield old._replace(text=f"{writer.newline * 2}{margin}".join(written))


def _name_width(argument: Argument) -> int:
    """The width to pad a new name to. It keeps the `=` where it is, in line with its neighbours."""
    gap = argument.source.text[argument.name_end : argument.expr.start]
    spaces = len(gap) - len(gap.lstrip(" "))
    return len(argument.name) + spaces - 1


def _line_after(text: str, offset: int) -> int:
    end = next_line(text, offset)
    assert end is not None
    return end


def _removal(text: str, old: TextEdit) -> TextEdit:
    if not starts_line(text, old.start):
        return old
    start = line_start(text, old.start)
    end = _line_after(text, old.end)
    line_above = line_start(text, start - 1)
    is_blank_above = not text[line_above:start].strip()
    is_blank_or_brace_below = re.compile(r"[ \t]*[\r\n}]").match(text, end)
    # The blank line that set the item apart would be left with nothing to do.
    if is_blank_above and is_blank_or_brace_below:
        return TextEdit(line_above, end)
    return TextEdit(start, end)


def _additions(edit: BlockEdit, writer: NativeWriter) -> Iterator[TextEdit]:
    """Comments go first, arguments before the base's first block, and blocks after everything."""
    block = edit.block
    text = block.source.text
    margin = margin_at(text, block.start) + INDENT
    if block.body and starts_line(text, block.body[0].start):
        margin = margin_at(text, block.body[0].start)
    first_line = _line_after(text, after_brace(block))
    for comment in edit.gained.inside:
        yield TextEdit(first_line, first_line, margin + writer.comment_lines([comment], ""))
    added = resolved(edit.added, edit)
    arguments = [part for part in added if isinstance(part, Argument)]
    blocks = [part for part in added if not isinstance(part, Argument)]
    if arguments:
        old = list(takewhile(lambda item: isinstance(item, Argument), block.body))
        offset = _line_after(text, old[-1].end) if old else first_line
        gap = writer.newline if block.body and not old else ""
        yield TextEdit(offset, offset, writer.body(arguments, edit, margin) + gap)
    if blocks:
        offset = _line_after(text, block.body[-1].end) if block.body else first_line
        gap = writer.newline if block.body or arguments else ""
        yield TextEdit(offset, offset, gap + writer.body(blocks, edit, margin))
