"""The group of commands, and the one place that turns failures into exit statuses."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from tfoverride import __version__
from tfoverride.cli.console import say
from tfoverride.diagnostics import UsageError
from tfoverride.limits import deep_stack

COMMANDS = ("preview", "explain", "check", "merge", "eval", "annotate", "rules", "hook")
FINE, PROBLEM, MISUSE, BUG, INTERRUPTED, CLOSED_PIPE = 0, 1, 2, 3, 130, 141


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"tfoverride.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Left to itself, click would end these two with status 1, which means a finding.
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(CLOSED_PIPE)


def _change_directory(ctx: click.Context, _: click.Parameter, directory: str | None) -> None:
    if directory is not None:
        try:
            os.chdir(directory)
        except OSError as problem:
            raise UsageError(f"-C {directory}: {problem.strerror}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    metavar="DIR",
    callback=_change_directory,
    expose_value=False,
    help="Change to DIR first.",
)
@click.version_option(__version__, prog_name="tfoverride")
def cli() -> None:
    """See what Terraform and OpenTofu override files really do.

    Needs no init, credentials or network. Start with `tfoverride preview DIR`.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        with deep_stack():
            status = cli.main(arguments, "tfoverride", standalone_mode=False)
        return status if isinstance(status, int) else FINE
    except click.ClickException as problem:
        problem.show()
    except click.Abort:
        return INTERRUPTED
    except UsageError as problem:
        say(f"error: {problem}")
    except OSError as problem:
        _drop_output()
        say(f"error: {problem.filename or 'cannot write the output'}: {problem.strerror}")
    except MemoryError:
        say("error: the input is too large for the memory that is available")
    except Exception as problem:
        _report_bug(problem)
        return BUG
    return MISUSE


def _drop_output() -> None:
    """Python flushes standard output when it exits, which would fail a second time."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


def _report_bug(problem: Exception) -> None:
    """Only the place is told, since an exception's message could hold a secret."""
    if os.environ.get("TFOVERRIDE_DEBUG"):
        raise problem
    import traceback

    frame = traceback.extract_tb(problem.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    say(f"error: a bug in tfoverride {__version__}: {type(problem).__name__} at {place}")
    say("Please report it. TFOVERRIDE_DEBUG=1 shows the details, which may hold secrets.")


def main() -> None:
    # A run is short and builds many objects that live to its end, so collecting only costs time.
    gc.disable()
    status = run()
    gc.freeze()
    sys.exit(status)
