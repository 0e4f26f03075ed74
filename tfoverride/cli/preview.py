"""`tfoverride preview`"""

from functools import partial

import click

from tfoverride.cli import shared
from tfoverride.cli.console import drawing, emit
from tfoverride.cli.progress import Progress
from tfoverride.cli.workers import spread
from tfoverride.errors import UsageError
from tfoverride.options import Options, View
from tfoverride.pipeline import Pipeline
from tfoverride.report.model import Report
from tfoverride.roots import select
from tfoverride.workspace.disk import Disk


@click.command("preview", cls=shared.Command)
@shared.directory_argument
@shared.format_option("text", "json", "markdown")
@click.option(
    "--only",
    metavar="ADDRESS",
    multiple=True,
    help="Show only this block or setting. * matches anything.",
)
@click.option("--full", is_flag=True, help="Show all that is folded or left out by default.")
@click.option("--no-values", is_flag=True, help="Show the source diff, and evaluate nothing.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything changes.")
@click.option(
    "--fail-on-destroy", is_flag=True, help="Exit with 1 if an object is removed or replaced."
)
@shared.ignore_option
@shared.recursive_option
@shared.since_option
def command(
    directory: str,
    format: str,
    only: tuple[str, ...],
    full: bool,
    exit_code: bool,
    fail_on_destroy: bool,
    ignore: tuple[str, ...],
    recursive: bool,
    since: str | None,
    disk: Disk,
    options: Options,
) -> int:
    """Show what the overrides change, directly and indirectly.

    A file stands for its directory. With --since, show what a commit or a branch changes
    instead, in any module.
    """
    if fail_on_destroy and not options.values:
        raise UsageError("--fail-on-destroy needs the values that --no-values leaves out")
    directory = select.directory_of(disk, directory)
    view = View(for_people=format != "json", only=only, ignore=ignore, full=full)
    unreadable: list[OSError] = []
    with Progress() as progress:
        change = shared.change_since(disk, directory, since)
        # A root takes far longer at two revisions than at one.
        share = partial(spread, disk, progress, least_each=2 if change else 4)
        pipeline = Pipeline(disk, options, directory, change, share)
        report = pipeline.preview_tree(directory, recursive, view, unreadable)
    shared.warn_unreadable(unreadable)
    write_preview(report, format, full)
    fails = (exit_code and report.has_changes) or (fail_on_destroy and report.destroys)
    return int(report.has_errors or fails)


def write_preview(report: Report, format: str, full: bool) -> None:
    if format == "json":
        from tfoverride.render import json

        emit(json.preview(report))
    elif format == "markdown":
        from tfoverride.render import comment

        emit(comment.comment(report, full))
    else:
        from tfoverride.render.text.preview import draw_preview

        with drawing() as canvas:
            draw_preview(canvas, report, full)
