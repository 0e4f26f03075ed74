"""Standard output and standard error, and what they can show."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

import click

from tfoverride.render.escape import inert, printable
from tfoverride.source import encode

if TYPE_CHECKING:
    from tfoverride.render.text.canvas import Canvas

_USUAL_WIDTH = 80
# On a wider page, a place at the right edge is too far from the line that it belongs to.
_WIDEST = 120


def say(message: str) -> None:
    """One line on standard error."""
    _write(sys.stderr, inert(printable(message)) + "\n")


def say_lines(text: str) -> None:
    """Several lines on standard error, such as click's message about a wrong option."""
    for line in text.splitlines():
        say(line)


def emit(text: str) -> None:
    """Write a document. Those are UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(text))
    sys.stdout.buffer.flush()


@contextmanager
def drawing(colour: str, to_error: bool = False) -> Iterator["Canvas"]:
    """A canvas that fits the stream, and is written to it at the end.

    rich finds out how wide the stream is, and whether it takes colour if `colour` is `auto`.
    """
    from rich.console import Console
    from rich.segment import Segments

    from tfoverride.render.text.canvas import Canvas

    stream = sys.stderr if to_error else sys.stdout
    # click shows ANSI colours on an old Windows console, so rich need not.
    is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    if colour == "always":
        console = Console(
            file=stream, legacy_windows=False, color_system="standard", no_color=False
        )
    elif is_forced:
        console = Console(file=stream, legacy_windows=False, color_system="standard")
    else:
        # Left to itself, rich would take `FORCE_COLOR=0` to force colour.
        console = Console(file=stream, legacy_windows=False, force_terminal=stream.isatty())
    width = min(console.width or _USUAL_WIDTH, _WIDEST)
    canvas = Canvas(width, unicode=not console.options.ascii_only)
    yield canvas

    # Under NO_COLOR rich would still print bold and dim text.
    if colour == "never" or console.no_color or console.color_system is None:
        _write(stream, "".join(f"{line}\n" for line in canvas.plain_lines()))
        return
    # Segments are printed as they are, where a `Text` would be wrapped and have its tabs expanded.
    # They are captured, since rich would turn a closed pipe into the status of a finding.
    with console.capture() as captured:
        console.print(Segments(canvas.styled().render(console)), crop=False, end="")
    _write(stream, captured.get())


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, stream, nl=False, color=True)
