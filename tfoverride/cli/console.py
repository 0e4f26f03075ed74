"""Standard output and standard error, and what they can show."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

import click

from tfoverride.render.escape import inert, printable

if TYPE_CHECKING:
    from rich.console import Console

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
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.buffer.flush()


@contextmanager
def drawing(to_error: bool = False) -> Iterator["Canvas"]:
    """A canvas that fits the stream and `--color`, and is written to it at the end."""
    from tfoverride.render.text.canvas import Canvas

    stream = sys.stderr if to_error else sys.stdout
    colour = click.get_current_context().meta["color"]
    console = _console(stream, colour)
    columns = str(console.width) if console else os.environ.get("COLUMNS", "")
    width = int(columns) if columns.isdecimal() else 0
    is_unicode = (stream.encoding or "utf-8").lower().startswith("utf")
    canvas = Canvas(min(width or _USUAL_WIDTH, _WIDEST), is_unicode)
    yield canvas

    # Under NO_COLOR rich would still print bold and dim text.
    is_styled = console and console.color_system and not console.no_color and colour != "never"
    lines = canvas.styled_lines() if is_styled else canvas.plain_lines()
    # Not by `Console.print`, which is slow, and turns a closed pipe into the status of a finding.
    _write(stream, "".join([f"{line}\n" for line in lines]))


def _console(stream: TextIO, colour: str) -> "Console | None":
    """rich's view of the terminal: how wide it is, and whether it takes colour.

    With no terminal and no colour, as in a hook or in CI, there is none, which spares the import.
    """
    is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    if not (colour == "always" or is_forced or stream.isatty() or any(map(os.isatty, range(3)))):
        return None
    from rich.console import Console

    # click shows ANSI colours on an old Windows console, so rich need not.
    if colour == "always":
        return Console(file=stream, legacy_windows=False, color_system="standard", no_color=False)
    if is_forced:
        return Console(file=stream, legacy_windows=False, color_system="standard")
    # Left to itself, rich would take `FORCE_COLOR=0` to force colour.
    return Console(file=stream, legacy_windows=False, force_terminal=stream.isatty())


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, stream, nl=False, color=True)
