"""The changes to the text of a native base block that carry out a `BlockEdit`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tfoverride.rewrite.block_edits import BlockEdit, Part
from tfoverride.rewrite.edits import INDENT, TextEdit, line_start, margin_at, next_line, starts_line
from tfoverride.rewrite.native import NativeWriter, resolved
from tfoverride.rewrite.templates import ends_in_heredoc
from tfoverride.syntax.body import Argument, Item

# From the end of a header to its brace. Comments may stand between them.
_OPENING_BRACE = r"(?s)(?>(?:[ \t]|/\*.*?\*/)*)\{"


def splice(edit: BlockEdit, writer: NativeWriter) -> Iterator[TextEdit]:
    block = edit.block
    text = block.source.text
    opening = re.compile(_OPENING_BRACE).match(text, block.header.end)
    assert opening
    first_line = next_line(text, opening.end())
    if first_line is None:
        yield from _one_line(edit, opening.end(), writer)
        return
    for item, parts in edit.replacements.items():
        yield from _replacement(item, resolved(parts, edit), edit, writer)
    yield from _additions(edit, first_line, writer)


def _one_line(edit: BlockEdit, opening: int, writer: NativeWriter) -> Iterator[TextEdit]:
    """The change to a block on one line. That holds one argument, so it may need more lines."""
    block = edit.block
    text = block.source.text
    closing = block.end - 1
    if not (edit.replacements or edit.added):
        return
    outer = margin_at(text, block.start)
    body = writer.body(edit.body, edit, outer + INDENT)
    match block.body, resolved(edit.body, edit):
        case [Argument() as old], [Argument() as new] if old.name == new.name:
            if body.count("\n") == 1 and not writer.origins:
                yield TextEdit(old.expr.start, old.expr.end, writer.value(new, outer))
                return
    # Whatever stands between the braces and is no item is a comment, and gets a line of its own.
    starts = [opening, *(item.end for item in block.body)]
    ends = [*(item.start for item in block.body), closing]
    comments = ""
    for start, end in zip(starts, ends, strict=True):
        if comment := text[start:end].strip():
            comments += f"{outer}{INDENT}{comment}{writer.newline}"
    yield TextEdit(opening, closing, f"{writer.newline}{comments}{body}{outer}")


def _replacement(
    item: Item, parts: list[Part], edit: BlockEdit, writer: NativeWriter
) -> Iterator[TextEdit]:
    text = item.source.text
    margin = margin_at(text, item.start)
    if not parts:
        yield _removal(item)
        return
    first = parts[0]
    if isinstance(first, BlockEdit):
        yield from splice(first, writer)
        return
    has_comment = bool(text[item.end : _line_after(item)].strip())
    plain = writer._replace(origins=False)
    written = []
    for part in parts:
        assert not isinstance(part, BlockEdit)
        width = _name_width(item) if isinstance(item, Argument) else 0
        new = plain.part(part, edit, margin, width)
        written.append(writer.with_origin(new, edit.origins.get(part), margin, has_comment))
    new = f"{writer.newline * 2}{margin}".join(written)
    if has_comment and isinstance(first, Argument) and not first.json:
        # A heredoc's closing word must be alone on its line.
        new += writer.newline if ends_in_heredoc(first.expr) else ""
    yield TextEdit(item.start, item.end, new)


def _name_width(argument: Argument) -> int:
    """The width to pad a new name to. It keeps the `=` where it is, in line with its neighbours."""
    gap = argument.source.text[argument.name_end : argument.expr.start]
    spaces = len(gap) - len(gap.lstrip(" "))
    return len(argument.name) + spaces - 1


def _line_after(item: Item) -> int:
    end = next_line(item.source.text, item.end)
    assert end is not None
    return end


def _removal(item: Item) -> TextEdit:
    text = item.source.text
    if not starts_line(text, item.start):
        return TextEdit(item.start, item.end)
    start = line_start(text, item.start)
    end = _line_after(item)
    line_above = line_start(text, start - 1)
    is_blank_above = not text[line_above:start].strip()
    is_blank_or_brace_below = re.compile(r"[ \t]*[\r\n}]").match(text, end)
    # The blank line that set the item apart would be left with nothing to do.
    if is_blank_above and is_blank_or_brace_below:
        return TextEdit(line_above, end)
    return TextEdit(start, end)


def _additions(edit: BlockEdit, first_line: int, writer: NativeWriter) -> Iterator[TextEdit]:
    """Arguments go before the base's first block, and blocks after everything."""
    block = edit.block
    text = block.source.text
    margin = margin_at(text, block.start) + INDENT
    if block.body and starts_line(text, block.body[0].start):
        margin = margin_at(text, block.body[0].start)
    added = resolved(edit.added, edit)
    arguments = [part for part in added if isinstance(part, Argument)]
    blocks = [part for part in added if not isinstance(part, Argument)]
    if arguments:
        old = list(takewhile(lambda item: isinstance(item, Argument), block.body))
        offset = _line_after(old[-1]) if old else first_line
        gap = writer.newline if block.body and not old else ""
        yield TextEdit(offset, offset, writer.body(arguments, edit, margin) + gap)
    if blocks:
        offset = _line_after(block.body[-1]) if block.body else first_line
        gap = writer.newline if block.body or arguments else ""
        yield TextEdit(offset, offset, gap + writer.body(blocks, edit, margin))
