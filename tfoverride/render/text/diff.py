"""The lines of one setting, before and after."""

from collections.abc import Hashable, Sequence
from itertools import chain, groupby

from tfoverride.alignment import counterparts
from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, cell_len
from tfoverride.render.text.rows import DiffRow, RowMark, compared, folded, key, whole
from tfoverride.report.model import Layer, Snippet, SourceLine
from tfoverride.wording import count

_STYLES = {
    RowMark.SAME: PLAIN,
    RowMark.REMOVED: OLD,
    RowMark.ADDED: NEW,
    RowMark.CHANGED: CHANGED,
    RowMark.DOUBTFUL: CHANGED,
    RowMark.REJECTED: OLD,
}


def draw_layer(
    canvas: Canvas, mark: RowMark, layer: Layer, indent: str, width: int, style: str | None = None
) -> None:
    """All that one file wrote for a setting, under one mark.

    `width` is that of the longest name whose `=` lines up with this one's.
    """
    for snippet in layer.snippets:
        _draw_rows(canvas, whole(mark, _lines(snippet, width)), indent, style)
    _draw_value(canvas, mark, layer, indent)


def draw_replacement(
    canvas: Canvas, old: Layer, new: Layer, indent: str, width: int, full: bool
) -> None:
    """What was in effect and what replaces it, compared by line where they are alike."""
    before = [_lines(snippet, width) for snippet in old.snippets]
    after = [_lines(snippet, width) for snippet in new.snippets]
    if not len(before) == len(after) == 1:
        _draw_blocks(canvas, before, after, indent, full)
        return
    (old_lines,), (new_lines,) = before, after
    rows = compared(old_lines, new_lines)
    if len(old_lines) == len(new_lines) == 1 and len(rows) == 2:
        for row, layer in zip(rows, (old, new), strict=True):
            _draw_rows(canvas, [row], indent)
            _draw_value(canvas, row.mark, layer, indent)
    elif min(len(old_lines), len(new_lines)) > 1 and _are_alike(old_lines, new_lines):
        _draw_compared(canvas, rows, indent, full)
        for mark, layer in ((RowMark.REMOVED, old), (RowMark.ADDED, new)):
            if layer.value and old.value != new.value:
                canvas.add((f"{mark} {indent}  # {layer.value}", DIM))
    else:
        draw_layer(canvas, RowMark.REMOVED, old, indent, width)
        draw_layer(canvas, RowMark.ADDED, new, indent, width)


def _lines(snippet: Snippet, width: int) -> Sequence[SourceLine]:
    """The snippet's lines, with an argument's name put before its value."""
    if snippet.name is None:
        return snippet.lines
    first, *rest = snippet.lines
    # As in `terraform fmt`, only the values of one line are lined up.
    padding = "" if rest else " " * (width - cell_len(snippet.name))
    return [first._replace(text=f"{snippet.name}{padding} = {first.text}"), *rest]


def _draw_rows(canvas: Canvas, rows: list[DiffRow], indent: str, style: str | None = None) -> None:
    for row in rows:
        margin = f"{row.mark} {indent}"
        row_style = style or _STYLES[row.mark]
        if row.pieces:
            canvas.add((margin, row_style), *row.pieces)
        else:
            canvas.add((f"{margin}{row.line.text}".rstrip(), row_style))


def _draw_value(canvas: Canvas, mark: RowMark, layer: Layer, indent: str) -> None:
    if layer.value is None:
        return
    hint = f"  # {layer.value}"
    if not canvas.extend_last(hint, DIM):
        canvas.add((f"{mark} {indent}{hint}", DIM))


def _are_alike(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> bool:
    return key(old[0]) == key(new[0]) or bool(counterparts([_telling(old)], [_telling(new)]))


def _telling(lines: Sequence[SourceLine]) -> tuple[Hashable, ...]:
    """The lines that tell a block from others of its type, which all open and close alike."""
    inner = [line for line in lines if line.meaning and not (line.opens or line.closes)]
    return tuple(key(line) for line in inner)


def _draw_compared(canvas: Canvas, rows: list[DiffRow], indent: str, full: bool) -> None:
    if not full:
        rows = folded(rows)
    if rows[0].mark is RowMark.SAME:
        rows = [rows[0]._replace(mark=RowMark.CHANGED), *rows[1:]]
    _draw_rows(canvas, rows, indent)


def _draw_blocks(
    canvas: Canvas,
    old: list[Sequence[SourceLine]],
    new: list[Sequence[SourceLine]],
    indent: str,
    full: bool,
) -> None:
    """The blocks that are gone, then the new ones in order, each against its counterpart."""
    partners = counterparts([_telling(lines) for lines in old], [_telling(lines) for lines in new])
    # Where no block has come, gone or moved, each is an edit of the one that was in its place.
    if len(old) == len(new) and all(new_at == old_at for new_at, old_at in partners.items()):
        partners = {position: position for position in range(len(old))}
    taken = set(partners.values())
    for position, lines in enumerate(old):
        if position not in taken:
            _draw_rows(canvas, whole(RowMark.REMOVED, lines), indent)
    diffs = [
        compared(old[partners[at]], lines) if at in partners else whole(RowMark.ADDED, lines)
        for at, lines in enumerate(new)
    ]
    for is_same, run in groupby(diffs, lambda rows: all(row.mark is RowMark.SAME for row in rows)):
        if is_same and not full:
            canvas.add((f"  {indent}... {count(len(list(run)), 'block')} the same", DIM))
        elif is_same:
            _draw_rows(canvas, list(chain.from_iterable(run)), indent)
        else:
            for rows in run:
                _draw_compared(canvas, rows, indent, full)
    old_order = [partners[position] for position in sorted(partners)]
    if old_order != sorted(old_order):
        canvas.add((f"{RowMark.CHANGED} {indent}... the blocks are in another order", CHANGED))
