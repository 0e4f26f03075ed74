"""The entry point, and the one place that turns failures into exit statuses.

The imports that take time are inside `run`, so that Ctrl-C during them is handled too.
"""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

from tfoverride import __version__

FINE, MISUSE, BUG, INTERRUPTED, CLOSED_PIPE = 0, 2, 3, 130, 141


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        return _status(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError:
        # Standard error has failed, so there is nowhere to say more.
        return MISUSE


def _status(arguments: Sequence[str] | None) -> int:
    import click

    from tfoverride.cli.console import say, say_lines
    from tfoverride.cli.group import cli
    from tfoverride.errors import UsageError, place_of_bug
    from tfoverride.limits import deep_stack

    try:
        if os.environ.get("_TFOVERRIDE_COMPLETE"):
            cli.main(arguments, "tfoverride")
        # Otherwise not `cli.main`, which gives Ctrl-C and a closed pipe the status of a finding.
        # On Windows it would also expand `*`, `~` and `%NAME%` in addresses and expressions.
        words = list(sys.argv[1:] if arguments is None else arguments)
        with deep_stack(), cli.make_context("tfoverride", words) as context:
            return int(cli.invoke(context) or FINE)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return CLOSED_PIPE
    except click.ClickException as problem:
        # The message quotes the arguments, and a hook's arguments are the names of files.
        message = io.StringIO()
        problem.show(message)
        say_lines(message.getvalue())
        return MISUSE
    except UsageError as problem:
        cause = str(problem)
    except OSError as problem:
        cause = f"{problem.filename or 'cannot write the output'}: {problem.strerror}"
    except MemoryError:
        cause = "the input is too large for the memory that is available"
    except Exception as problem:
        if isinstance(problem, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
            say("error: this locale cannot spell a path in the module; set PYTHONUTF8=1")
            return MISUSE
        if os.environ.get("TFOVERRIDE_DEBUG"):
            raise
        say(f"error: a bug in tfoverride {__version__}: {place_of_bug(problem)}")
        say("Please report it. TFOVERRIDE_DEBUG=1 shows the details, which may hold secrets.")
        return BUG
    say(f"error: {cause}")
    return MISUSE


def _null_device() -> TextIO:
    return open(os.devnull, "w", encoding="utf-8")


def main() -> None:
    # A run is short and builds many objects that live to its end, so collecting only costs time.
    gc.disable()
    # A stream that was closed before the start is None.
    sys.stdout, sys.stderr = sys.stdout or _null_device(), sys.stderr or _null_device()
    status = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # An orderly exit would free every object first, and retry a stream that has failed.
    os._exit(status)
