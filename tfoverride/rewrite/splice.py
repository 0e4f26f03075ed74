"""The edits that turn a native base block into its draft."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tfoverride.rewrite.block_edits import BlockEdit, Part
from tfoverride.rewrite.edits import INDENT, TextEdit, line_start, margin_at, next_line, starts_line
from tfoverride.rewrite.native import NativeWriter, settled
from tfoverride.rewrite.templates import ends_in_heredoc
from tfoverride.syntax.body import Argument, Item


def splice(draft: BlockEdit, writer: NativeWriter) -> Iterator[TextEdit]:
    block = draft.block
    text = block.source.text
    opening = re.compile(r"(?s)(?>(?:[ \t]|/\*.*?\*/)*)\{").match(text, block.header.end)
    assert opening
    first_line = next_line(text, opening.end())
    if first_line is None:
        yield from _one_line(draft, opening.end(), writer)
        return
    for item, parts in draft.swaps.items():
        yield from _swap(item, settled(parts, draft), draft, writer)
    yield from _additions(draft, first_line, writer)


def _one_line(draft: BlockEdit, opening: int, writer: NativeWriter) -> Iterator[TextEdit]:
    """Such a block holds one argument at most, so it may have to be spread out."""
    block = draft.block
    text, closing = block.source.text, block.end - 1
    if not (draft.swaps or draft.added):
        return
    outer = margin_at(text, block.start)
    body = writer.body(draft.body, draft, outer + INDENT)
    match block.body, settled(draft.body, draft):
        case [Argument() as old], [Argument() as new] if old.name == new.name:
            if body.count("\n") == 1 and not writer.origins:
                yield TextEdit(old.expr.start, old.expr.end, writer.value(new, outer))
                return
    bounds = [opening, *(offset for i in block.body for offset in (i.start, i.end)), closing]
    gaps = (text[start:end].strip() for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    comments = "".join(f"{outer}{INDENT}{gap}{writer.newline}" for gap in gaps if gap)
    yield TextEdit(opening, closing, f"{writer.newline}{comments}{body}{outer}")


def _swap(
    item: Item, parts: list[Part], draft: BlockEdit, writer: NativeWriter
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
    has_comment = bool(text[item.end : _after(item)].strip())
    plain = writer._replace(origins=False)
    written = []
    for part in parts:
        assert not isinstance(part, BlockEdit)
        width = _name_width(item) if isinstance(item, Argument) else 0
        new = plain.part(part, draft, margin, width)
        written.append(writer.with_origin(new, draft.origins.get(part), margin, has_comment))
    new = f"{writer.newline * 2}{margin}".join(written)
    if has_comment and isinstance(first, Argument) and not first.json:
        new += writer.newline * ends_in_heredoc(first.expr)
    yield TextEdit(item.start, item.end, new)


def _name_width(argument: Argument) -> int:
    """Keeps the `=` where it is, in line with its neighbours."""
    gap = argument.source.text[argument.name_end : argument.expr.start]
    return len(argument.name) + len(gap) - len(gap.lstrip(" ")) - 1


def _after(item: Item) -> int:
    end = next_line(item.source.text, item.end)
    assert end is not None
    return end


def _removal(item: Item) -> TextEdit:
    text = item.source.text
    if not starts_line(text, item.start):
        return TextEdit(item.start, item.end)
    start, end = line_start(text, item.start), _after(item)
    above = line_start(text, start - 1)
    is_set_apart = re.compile(r"[ \t]*[\r\n}]").match(text, end)
    return TextEdit(above if is_set_apart and not text[above:start].strip() else start, end)


def _additions(draft: BlockEdit, first_line: int, writer: NativeWriter) -> Iterator[TextEdit]:
    """Arguments go before the base's first block, and blocks after everything."""
    block = draft.block
    text = block.source.text
    margin = margin_at(text, block.start) + INDENT
    if block.body and starts_line(text, block.body[0].start):
        margin = margin_at(text, block.body[0].start)
    added = settled(draft.added, draft)
    arguments = [part for part in added if isinstance(part, Argument)]
    blocks = [part for part in added if not isinstance(part, Argument)]
    if arguments:
        old = list(takewhile(lambda item: isinstance(item, Argument), block.body))
        offset = _after(old[-1]) if old else first_line
        gap = writer.newline * bool(block.body and not old)
        yield TextEdit(offset, offset, writer.body(arguments, draft, margin) + gap)
    if blocks:
        offset = _after(block.body[-1]) if block.body else first_line
        gap = writer.newline * bool(block.body or arguments)
        yield TextEdit(offset, offset, gap + writer.body(blocks, draft, margin))
