"""The lines of one setting before and after, as the rows of a diff with equal runs folded."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import chain, groupby

from tfoverride.alignment import changed_runs, counterparts, equal_items
from tfoverride.records import Record, replace
from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, Line, cell_len
from tfoverride.report.model import Layer, Snippet, SourceLine
from tfoverride.wording import count

# The style of each mark that stands in the first column.
STYLES = {" ": PLAIN, "-": OLD, "+": NEW, "~": CHANGED, "?": CHANGED, "!": OLD}
# A diff of no more rows than this is shown whole.
_SHORT = 7
_EMPHASIS = "bold underline"
_TOKEN = r"\w+|\s+|."


class _Row(Record):
    """One line of a diff. `pieces`, if there are any, are drawn in place of the line's text."""

    mark: str
    line: SourceLine
    pieces: Line | None = None


def draw_layer(
    canvas: Canvas, mark: str, layer: Layer, indent: str, width: int, style: str | None = None
) -> None:
    """All that one file wrote for a setting, under one mark.

    `width` is that of the longest name whose `=` lines up with this one's.
    """
    for snippet in layer.snippets:
        _draw_rows(canvas, _whole(mark, _lines(snippet, width)), indent, style)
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
    rows = _compared(before[0], after[0])
    # Two sides that only close alike are easier to read one after the other.
    if any(row.mark == " " and not row.line.closes for row in rows):
        _draw_compared(canvas, rows, indent, full)
        for mark, layer in (("-", old), ("+", new)):
            if layer.value and old.value != new.value:
                canvas.add((f"{mark} {indent}  # {layer.value}", DIM))
    else:
        for mark, layer in (("-", old), ("+", new)):
            own = [replace(row, mark=mark) for row in rows if row.mark in (mark, " ")]
            _draw_rows(canvas, own, indent)
            _draw_value(canvas, mark, layer, indent)


def _lines(snippet: Snippet, width: int) -> Sequence[SourceLine]:
    """The snippet's lines, with an argument's name put before its value."""
    if snippet.name is None:
        return snippet.lines
    first, *rest = snippet.lines
    # As in `terraform fmt`, only the values of one line are lined up.
    padding = "" if rest else " " * (width - cell_len(snippet.name))
    return [replace(first, text=f"{snippet.name}{padding} = {first.text}"), *rest]


def _draw_rows(canvas: Canvas, rows: list[_Row], indent: str, style: str | None = None) -> None:
    for row in rows:
        margin = f"{row.mark} {indent}"
        row_style = style or STYLES[row.mark]
        if row.pieces:
            canvas.add((margin, row_style), *row.pieces)
        else:
            canvas.add((f"{margin}{row.line.text}".rstrip(), row_style))


def _draw_value(canvas: Canvas, mark: str, layer: Layer, indent: str) -> None:
    if layer.value is None:
        return
    hint = f"  # {layer.value}"
    if not canvas.extend_last(hint, DIM):
        canvas.add((f"{mark} {indent}{hint}", DIM))


def _telling(lines: Sequence[SourceLine]) -> tuple[Hashable, ...]:
    """The lines that tell a block from others of its type, which all open and close alike."""
    inner = [line for line in lines if line.meaning and not (line.opens or line.closes)]
    return tuple(_key(line) for line in inner)


def _draw_compared(canvas: Canvas, rows: list[_Row], indent: str, full: bool) -> None:
    if not full:
        rows = _folded(rows)
    if rows[0].mark == " ":
        rows = [replace(rows[0], mark="~"), *rows[1:]]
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
            _draw_rows(canvas, _whole("-", lines), indent)
    diffs = [
        _compared(old[partners[at]], lines) if at in partners else _whole("+", lines)
        for at, lines in enumerate(new)
    ]
    for is_same, run in groupby(diffs, lambda rows: all(row.mark == " " for row in rows)):
        if is_same and not full:
            canvas.add((f"  {indent}... {count(len(list(run)), 'block')} the same", DIM))
        elif is_same:
            _draw_rows(canvas, list(chain.from_iterable(run)), indent)
        else:
            for rows in run:
                _draw_compared(canvas, rows, indent, full)
    old_order = [partners[position] for position in sorted(partners)]
    if old_order != sorted(old_order):
        canvas.add((f"~ {indent}... the blocks are in another order", CHANGED))


def _key(line: SourceLine) -> Hashable:
    """What two lines must share to be the same. The path keeps `}` from matching any other `}`."""
    return line.path, line.meaning, line.secrets


def _whole(mark: str, lines: Sequence[SourceLine]) -> list[_Row]:
    return [_Row(mark, line) for line in lines]


def _compared(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[_Row]:
    """Every line of both sides, but for blank ones, which mean nothing outside a heredoc."""
    old = [line for line in old if line.meaning]
    new = [line for line in new if line.meaning]
    rows: list[_Row] = []
    start = 0
    for gone, come in changed_runs([_key(line) for line in old], [_key(line) for line in new]):
        rows += _whole(" ", new[start : come.start])
        rows += _changed(old[gone.start : gone.stop], new[come.start : come.stop])
        start = come.stop
    return rows + _whole(" ", new[start:])


def _changed(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[_Row]:
    """One stretch of differences. Lines that set the same name show which words changed."""
    removed = _whole("-", old)
    added = _whole("+", new)
    pairs = equal_items([line.path for line in old], [line.path for line in new])
    if len(old) == len(new) == 1:
        # Most likely an argument that was renamed.
        pairs = [(0, 0)]
    for old_at, new_at in pairs:
        old_pieces, new_pieces = _emphasised(old[old_at].text, new[new_at].text)
        removed[old_at] = _Row("-", old[old_at], old_pieces)
        added[new_at] = _Row("+", new[new_at], new_pieces)
    return removed + added


# Many blocks and modules have the same edit.
@lru_cache(maxsize=256)
def _emphasised(old: str, new: str) -> tuple[Line, Line]:
    """Both lines in pieces. With no word in common, nothing is stressed, as all of it would be."""
    old_tokens = re.findall(_TOKEN, old)
    new_tokens = re.findall(_TOKEN, new)
    pairs = equal_items(old_tokens, new_tokens)
    if not any(old_tokens[old_at][0].isalnum() for old_at, _ in pairs):
        return [(old, OLD)], [(new, NEW)]
    return (
        _pieces(old_tokens, {old_at for old_at, _ in pairs}, OLD),
        _pieces(new_tokens, {new_at for _, new_at in pairs}, NEW),
    )


def _pieces(tokens: list[str], kept: set[int], style: str) -> Line:
    def style_at(position: int) -> str:
        # Padding that only lines up the `=` signs is no change.
        if position in kept or tokens[position].isspace():
            return style
        return f"{_EMPHASIS} {style}"

    runs = groupby(range(len(tokens)), key=style_at)
    return [("".join(tokens[at] for at in run), run_style) for run_style, run in runs]


def _folded(rows: list[_Row]) -> list[_Row]:
    """The rows, with each run of equal lines replaced by its count."""
    if len(rows) <= _SHORT:
        return rows
    needed = _needed(rows)
    result: list[_Row] = []
    for is_needed, positions in groupby(range(len(rows)), key=needed.__contains__):
        run = [rows[position] for position in positions]
        if is_needed or len(run) == 1:
            result += run
        else:
            indent = min((row.line.indent for row in run if row.line.text.strip()), default="")
            result.append(_Row(" ", run[0].line, [(f"{indent}... {len(run)} the same", DIM)]))
    return result


def _needed(rows: list[_Row]) -> set[int]:
    """The rows that differ, and the lines that open and close whatever holds them."""
    needed = {0, len(rows) - 1}
    # The rows that have opened a bracket which is still open, outermost first.
    openers: list[int] = []
    for position, row in enumerate(rows):
        mark, line = row.mark, row.line
        if mark != "-":
            while openers and rows[openers[-1]].line.level >= line.level:
                if openers.pop() in needed and line.closes:
                    needed.add(position)
        if mark != " ":
            needed.add(position)
            needed.update(openers)
        if mark != "-" and line.opens:
            openers.append(position)
    return needed
