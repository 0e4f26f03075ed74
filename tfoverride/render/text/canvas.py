"""Lines of styled text, and how they are fitted and coloured."""

from collections.abc import Iterable
from typing import TypeAlias

from tfoverride.render.escape import inert, printable

Piece: TypeAlias = tuple[str, str]
Line: TypeAlias = list[Piece]

PLAIN, DIM, BOLD = "", "dim", "bold"
OLD, NEW, CHANGED, LOSER = "red", "green", "yellow", "dim strike"
SEVERITY = {"error": "bold red", "warning": "yellow", "note": "cyan"}


def cells(text: str) -> int:
    if text.replace("─", "").replace("└", "").isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


class Canvas:
    """Source lines are never wrapped or cut. Prose is wrapped to `width`."""

    def __init__(self, width: int = 80, unicode: bool = True) -> None:
        self.width = width
        self.bar, self.corner = ("─", "└") if unicode else ("-", "\\")
        self.lines: list[Line] = []

    def add(self, *pieces: Piece) -> None:
        self.lines.append([(printable(text), style) for text, style in pieces if text])

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append([])

    def prose(
        self, text: str, style: str = PLAIN, first: str = "", rest: str | None = None
    ) -> None:
        """`first` starts the first line and `rest` the others, by default with as many spaces."""
        margin, line = first, ""
        for word in printable(text).split(" "):
            if line and cells(f"{margin}{line} {word}") > self.width:
                self.add((margin + line, style))
                margin, line = " " * len(first) if rest is None else rest, word
            else:
                line = f"{line} {word}" if line else word
        self.add((margin + line, style))

    def beside(self, left: Iterable[Piece], right: str, column: int | None = None) -> None:
        """`right` goes at `column`, or flush right. If it does not fit, it takes the next line."""
        left = list(left)
        used, needed = sum(cells(printable(t)) for t, _ in left), cells(printable(right))
        start = self.width - needed if column is None else min(column, self.width - needed)
        if column is not None and used + 2 + needed <= self.width:
            start = max(start, used + 2)
        if right and used + 2 > start:
            self.add(*left)
            left, used = [], 0
        self.add(*left, (" " * (start - used) + right if right else "", DIM))

    def heading(self, title: str, right: str = "") -> None:
        self.gap()
        tail = f" {right}" if right else ""
        room = self.width - 4 - cells(printable(title + tail))
        lead = (f"{self.bar * 2} ", DIM), (title, BOLD)
        if room >= 2 or not right:
            self.add(*lead, (f" {self.bar * room}{tail}".rstrip(), DIM))
        else:
            self.beside(lead, right)

    def text(self, colour: bool = False) -> str:
        plain = [inert("".join(text for text, _ in line)) for line in self.lines]
        if not colour:
            return "".join(f"{line}\n" for line in plain)
        from rich.color import ColorSystem
        from rich.style import Style

        painted = []
        for line, safe in zip(self.lines, plain, strict=True):
            pieces = line if safe == "".join(text for text, _ in line) else [(safe, PLAIN)]
            for text, style in pieces:
                painted.append(Style.parse(style).render(text, color_system=ColorSystem.STANDARD))
            painted.append("\n")
        return "".join(painted)
