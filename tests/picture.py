"""Terminal output as an SVG picture that needs no font or script from elsewhere."""

from xml.sax.saxutils import escape

from rich.console import Console
from rich.text import Text

COLOURS = {1: "#ff7b72", 2: "#7ee787", 3: "#e3b341", 6: "#79c0ff"}
INK, FAINT, PAPER = "#e6edf3", "#9198a1", "#161b22"
CELL, ROW, MARGIN, COLUMNS = 7.8, 17, 14, 80


def picture(command, output):
    lines = Text.from_ansi(f"$ {command}\n{output}".rstrip()).split("\n", allow_blank=True)
    width, height = COLUMNS * CELL + 2 * MARGIN, len(lines) * ROW + 2 * MARGIN
    rows = [row(line, MARGIN + ROW * number - 4) for number, line in enumerate(lines, 1) if line]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}"',
            ' font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace"',
            ' font-size="13" xml:space="preserve">',
            f'<rect width="100%" height="100%" rx="6" fill="{PAPER}"/>',
            *rows,
            "</svg>\n",
        ]
    )


def row(line, y):
    spans = []
    for text, style, _ in line.render(Console()):
        fill = COLOURS[style.color.number] if style and style.color else INK
        emphasis = ' font-weight="bold"' if style and style.bold else ""
        if style and style.underline:
            emphasis += ' text-decoration="underline"'
        # Browsers collapse ordinary spaces in SVG.
        text = escape(text).replace(" ", "\u00a0")
        spans.append(
            f'<tspan fill="{FAINT if style and style.dim else fill}"{emphasis}>{text}</tspan>'
        )
    return f'<text x="{MARGIN}" y="{y}">{"".join(spans)}</text>'
