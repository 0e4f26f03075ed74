"""Standard output and standard error, and what they can show."""

from __future__ import annotations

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

_WIDEST = 120


def say(message: str) -> None:
    """One line on standard error."""
    _write(sys.stderr, inert(printable(message)) + "\n")


def emit(text: str) -> None:
    """Write a document. Those are UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(text))
    sys.stdout.buffer.flush()


@contextmanager
def drawing(colour: str, to_error: bool = False) -> Iterator[Canvas]:
    """A canvas that fits the stream, and is written to it at the end."""
    from tfoverride.render.text.canvas import Canvas

    stream = sys.stderr if to_error else sys.stdout
    canvas = Canvas(_width(stream), unicode=_encoding(stream).lower().startswith("utf"))
    yield canvas
    _write(stream, canvas.text(_wants_colour(colour, stream)))


def _write(stream: TextIO, text: str) -> None:
    encoding = _encoding(stream)
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    click.echo(text, stream, nl=False, color=True)


def _encoding(stream: TextIO) -> str:
    return stream.encoding or "utf-8"


def _wants_colour(choice: str, stream: TextIO) -> bool:
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _width(stream: TextIO) -> int:
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return min(int(columns), _WIDEST)
    try:
        return min(os.get_terminal_size(stream.fileno()).columns or 80, _WIDEST)
    except (OSError, ValueError):
        return 80
