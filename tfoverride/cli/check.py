"""`tfoverride check`"""

import sys
from collections.abc import Callable, Sequence

import click

from tfoverride.cli import shared
from tfoverride.cli.console import drawing, emit, say
from tfoverride.cli.progress import Progress
from tfoverride.options import Options
from tfoverride.roots import select

_SEVERITIES = ("error", "warning", "note")


def check_options(function: Callable[..., int]) -> Callable[..., int]:
    for option in (
        click.option("--notes", is_flag=True, help="Show notes too."),
        shared.ignore_option,
        click.option(
            "--fail-on", type=click.Choice(_SEVERITIES), default="warning", show_default=True
        ),
        shared.format_option("text", "concise", "json", "github", "sarif"),
    ):
        function = option(function)
    return function


@click.command("check", cls=shared.Command)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@check_options
@shared.recursive_option
def command(
    paths: tuple[str, ...],
    format: str,
    fail_on: str,
    ignore: tuple[str, ...],
    notes: bool,
    recursive: bool,
    options: Options,
    color: str,
) -> int:
    """Report overrides that fail, do nothing or lose something.

    A file stands for its directory. A module that no override touches is passed over in silence.
    """
    directories = select.directories_of(paths)
    unreadable: list[OSError] = []
    with Progress():
        chosen = list(select.involved(directories, recursive, unreadable))
    shared.warn_unreadable(unreadable)
    if options.with_files or options.without_files:
        chosen = [directories[0], *chosen]
    if not chosen and sys.stderr.isatty():
        say("No override files to check." + ("" if recursive else " Use -r to look further down."))
    return check(chosen, options, format, fail_on, ignore, notes, color)


def check(
    directories: Sequence[str],
    options: Options,
    format: str,
    fail_on: str,
    ignore: Sequence[str],
    notes: bool,
    color: str,
) -> int:
    if not directories and not ignore and format in ("text", "concise", "github"):
        return 0
    from tfoverride.analysis.core import Batch
    from tfoverride.report.findings import check_modules

    with Progress() as progress:
        batch = Batch(options._replace(effects=False), *directories[:1])
        announced = map(progress.start, directories)
        report = check_modules(batch, announced, ignore, notes or fail_on == "note")
    if format == "json":
        from tfoverride.render import json

        emit(json.check(report))
    elif format == "github":
        from tfoverride.render import github

        emit(github.check(report))
    elif format == "sarif":
        from tfoverride.render import sarif
        from tfoverride.report.pages import rule_pages

        emit(sarif.check(report, rule_pages()))
    else:
        from tfoverride.render.text.diagnostics import draw_check, draw_concise

        with drawing(color) as canvas:
            (draw_concise if format == "concise" else draw_check)(canvas, report)
    failing = _SEVERITIES[: _SEVERITIES.index(fail_on) + 1]
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))
