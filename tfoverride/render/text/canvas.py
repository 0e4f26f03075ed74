"""Lines of styled text, and how they are fitted to a width.

A style is given in rich's words. The text is always literal, and never rich's markup.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from rich.cells import cell_len as cell_len

from tfoverride.render.escape import inert, printable
from tfoverride.report.model import Severity

# Some text and its style.
Piece: TypeAlias = tuple[str, str]
Line: TypeAlias = list[Piece]

PLAIN = ""
DIM = "dim"
BOLD = "bold"
OLD = "red"
NEW = "green"
CHANGED = "yellow"
LOSER = "dim strike"
SEVERITY = {Severity.ERROR: "bold red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}

# The least space between a text and what stands beside it.
_GUTTER = 2
_SHORTEST_RULE = 2


def _plain(line: Iterable[Piece]) -> str:
    return "".join([text for text, _ in line])


class Canvas:
    """The lines of some output, to be drawn on from top to bottom.

    Source lines are never wrapped or cut. Prose is wrapped to `width`.
    """

    def __init__(self, width: int = 80, unicode: bool = True) -> None:
        self.width = width
        self.bar = "─" if unicode else "-"
        self.corner = "└" if unicode else "\\"
        self.lines: list[Line] = []
        self._hints: set[str] = set()

    def add(self, *pieces: Piece) -> None:
        """Add one line."""
        self.lines.append([(printable(text), style) for text, style in pieces if text])

    def extend_last(self, text: str, style: str) -> bool:
        """Add to the end of the last line, if that fits. Says whether it did."""
        if cell_len(_plain(self.lines[-1]) + printable(text)) > self.width:
            return False
        self.lines[-1].append((printable(text), style))
        return True

    def gap(self) -> None:
        """Add a blank line, but not at the top or after another."""
        if self.lines and self.lines[-1]:
            self.lines.append([])

    def prose(
        self,
        text: str,
        style: str = PLAIN,
        first: str = "",
        rest: str | None = None,
        breaks: str = " ",
    ) -> None:
        """`first` starts the first line and `rest` the others, by default with as many spaces.

        A line can end at the spaces that the pattern `breaks` matches.
        """
        if rest is None:
            rest = " " * cell_len(first)
        margin = first
        line = ""
        for word in re.split(breaks, printable(text)):
            if not line:
                line = word
            elif cell_len(f"{margin}{line} {word}") <= self.width:
                line = f"{line} {word}"
            else:
                self.add((margin + line, style))
                margin = rest
                line = word
        self.add((margin + line, style))

    def hint(self, text: str, first: str) -> None:
        """Add advice as dim prose, unless the same words already stand under this heading."""
        if text not in self._hints:
            self._hints.add(text)
            self.prose(text, DIM, first)

    def beside(self, left: Iterable[Piece], right: str, column: int | None = None) -> None:
        """`right` goes at `column`, or flush right. If it does not fit, it takes the next line."""
        left = list(left)
        if not right:
            self.add(*left)
            return
        used = cell_len(printable(_plain(left)))
        flush_right = self.width - cell_len(printable(right))
        start = flush_right if column is None else min(column, flush_right)
        if used + _GUTTER <= flush_right:
            self.add(*left, (" " * max(_GUTTER, start - used) + right, DIM))
        else:
            self.add(*left)
            self.add((" " * start + right, DIM))

    def heading(self, title: str, right: str = "") -> None:
        """Add a title in a rule across the page, with `right` at its end."""
        self._hints.clear()
        self.gap()
        lead = [(f"{self.bar * 2} ", DIM), (title, BOLD)]
        tail = f" {right}" if right else ""
        room = self.width - cell_len(printable(f"{_plain(lead)} {tail}"))
        if room < 0 and not right:
            self.prose(title, BOLD, f"{self.bar * 2} ")
        elif room >= _SHORTEST_RULE or not right:
            self.add(*lead, (f" {self.bar * room}{tail}".rstrip(), DIM))
        else:
            self.beside(lead, right)

    def plain_lines(self) -> list[str]:
        return [inert(_plain(line)) for line in self.lines]

    def styled_lines(self) -> Iterator[str]:
        """With the escape codes that give a terminal their styles."""
        # Output with no colour does not pay for this import.
        from rich.style import Style

        for line in self.lines:
            text = _plain(line)
            if (safe := inert(text)) == text:
                runs = groupby(line, key=itemgetter(1))
                yield "".join([Style.parse(style).render(_plain(run)) for style, run in runs])
            else:
                # A runner's command may span pieces, so the broken-up line goes without styles.
                yield safe
