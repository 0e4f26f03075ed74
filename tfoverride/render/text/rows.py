"""Two versions of a value or a nested block as the rows of a diff, with equal runs folded."""

from collections.abc import Hashable, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from tfoverride.alignment import equal_items
from tfoverride.render.text.canvas import DIM, Line
from tfoverride.render.text.emphasis import emphasised
from tfoverride.report.model import SourceLine

# A diff of no more rows than this is shown whole.
_SHORT = 7


class RowMark(StrEnum):
    """What stands in the first column of a diff."""

    SAME = " "
    REMOVED = "-"
    ADDED = "+"
    CHANGED = "~"
    DOUBTFUL = "?"
    REJECTED = "!"


class DiffRow(NamedTuple):
    """One line of a diff. `pieces`, if there are any, are drawn in place of the line's text."""

    mark: RowMark
    line: SourceLine
    pieces: Line | None = None


def key(line: SourceLine) -> Hashable:
    """What two lines must share to be the same. The path keeps `}` from matching any other `}`."""
    return line.path, line.meaning, line.secrets


def whole(mark: RowMark, lines: Sequence[SourceLine]) -> list[DiffRow]:
    return [DiffRow(mark, line) for line in lines]


def compared(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[DiffRow]:
    """Every line of both sides, but for blank ones, which mean nothing outside a heredoc."""
    old = [line for line in old if line.meaning]
    new = [line for line in new if line.meaning]
    rows: list[DiffRow] = []
    old_start = 0
    new_start = 0
    for old_at, new_at in equal_items([key(line) for line in old], [key(line) for line in new]):
        rows += _changed(old[old_start:old_at], new[new_start:new_at])
        rows.append(DiffRow(RowMark.SAME, new[new_at]))
        old_start = old_at + 1
        new_start = new_at + 1
    return rows + _changed(old[old_start:], new[new_start:])


def _changed(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[DiffRow]:
    """One stretch of differences. Lines that set the same name show which words changed."""
    removed = whole(RowMark.REMOVED, old)
    added = whole(RowMark.ADDED, new)
    pairs = equal_items([line.path for line in old], [line.path for line in new])
    if len(old) == len(new) == 1:
        # Most likely an argument that was renamed.
        pairs = [(0, 0)]
    for old_at, new_at in pairs:
        old_pieces, new_pieces = emphasised(old[old_at].text, new[new_at].text)
        removed[old_at] = DiffRow(RowMark.REMOVED, old[old_at], old_pieces)
        added[new_at] = DiffRow(RowMark.ADDED, new[new_at], new_pieces)
    return removed + added


def folded(rows: list[DiffRow]) -> list[DiffRow]:
    """The rows, with each run of equal lines replaced by its count."""
    if len(rows) <= _SHORT:
        return rows
    needed = _needed(rows)
    result: list[DiffRow] = []
    for is_needed, positions in groupby(range(len(rows)), key=needed.__contains__):
        run = [rows[position] for position in positions]
        if is_needed or len(run) == 1:
            result += run
        else:
            indent = min((row.line.indent for row in run if row.line.text.strip()), default="")
            result.append(
                DiffRow(RowMark.SAME, run[0].line, [(f"{indent}... {len(run)} the same", DIM)])
            )
    return result


def _needed(rows: list[DiffRow]) -> set[int]:
    """The rows that differ, and the lines that open and close whatever holds them."""
    needed = {0, len(rows) - 1}
    # The rows that have opened a bracket which is still open, outermost first.
    openers: list[int] = []
    for position, (mark, line, _) in enumerate(rows):
        if mark is not RowMark.REMOVED:
            while openers and rows[openers[-1]].line.level >= line.level:
                if openers.pop() in needed and line.closes:
                    needed.add(position)
        if mark is not RowMark.SAME:
            needed.add(position)
            needed.update(openers)
        if mark is not RowMark.REMOVED and line.opens:
            openers.append(position)
    return needed
