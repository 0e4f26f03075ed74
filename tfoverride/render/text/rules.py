"""`rules` for a terminal."""

from collections.abc import Sequence
from itertools import groupby

from tfoverride.render.text.canvas import BOLD, DIM, PLAIN, Canvas
from tfoverride.report.model import RulePage

# On a narrower page, a rule's name and its summary do not fit side by side.
_NARROW = 70


def draw_index(canvas: Canvas, pages: Sequence[RulePage]) -> None:
    width = max(len(page.name) for page in pages) + 2
    for family, members in groupby(pages, key=lambda page: page.family):
        canvas.heading(family)
        for page in members:
            if canvas.width < _NARROW:
                canvas.add((page.name, BOLD))
                canvas.prose(page.paragraphs[0], first="  ")
            else:
                canvas.prose(page.paragraphs[0], first=page.name.ljust(width))
    canvas.gap()
    canvas.prose("`tfoverride rules NAME` explains one, with an example.", DIM)


def draw_page(canvas: Canvas, page: RulePage) -> None:
    kind = page.severity or "merge rule"
    canvas.heading(page.name, f"{kind}, {' and '.join(page.engines)}")
    for position, paragraph in enumerate(page.paragraphs):
        if position:
            canvas.gap()
        canvas.prose(paragraph)
    for name, text in page.example.items():
        canvas.gap()
        canvas.add((name, BOLD))
        for line in text.splitlines():
            canvas.add((f"  {line}", PLAIN))
