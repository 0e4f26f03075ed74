"""Two versions of a value or a nested block as the rows of a diff, with equal runs folded."""

import re
from collections.abc import Hashable, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from tfoverride.alignment import changed_runs, equal_items
from tfoverride.render.text.canvas import DIM, EMPHASIS, NEW, OLD, Line
from tfoverride.report.model import SourceLine

# A diff of no more rows than this is shown whole.
_SHORT = 7
_TOKEN = re.compile(r"\w+|\s+|.")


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
    start = 0
    for gone, come in changed_runs([key(line) for line in old], [key(line) for line in new]):
        rows += whole(RowMark.SAME, new[start : come.start])
        rows += _changed(old[gone.start : gone.stop], new[come.start : come.stop])
        start = come.stop
    return rows + whole(RowMark.SAME, new[start:])


def _changed(old: Sequence[SourceLine], new: Sequence[SourceLine]) -> list[DiffRow]:
    """One stretch of differences. Lines that set the same name show which words changed."""
    removed = whole(RowMark.REMOVED, old)
    added = whole(RowMark.ADDED, new)
    pairs = equal_items([line.path for line in old], [line.path for line in new])
    if len(old) == len(new) == 1:
        # Most likely an argument that was renamed.
        pairs = [(0, 0)]
    for old_at, new_at in pairs:
        old_pieces, new_pieces = _emphasised(old[old_at].text, new[new_at].text)
        removed[old_at] = DiffRow(RowMark.REMOVED, old[old_at], old_pieces)
        added[new_at] = DiffRow(RowMark.ADDED, new[new_at], new_pieces)
    return removed + added


def _emphasised(old: str, new: str) -> tuple[Line, Line]:
    """Both lines in pieces. With no word in common, nothing is stressed, as all of it would be."""
    old_tokens = _TOKEN.findall(old)
    new_tokens = _TOKEN.findall(new)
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
        return f"{EMPHASIS} {style}"

    runs = groupby(range(len(tokens)), key=style_at)
    return [("".join(tokens[at] for at in run), run_style) for run_style, run in runs]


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
