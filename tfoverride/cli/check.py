"""`tfoverride check`"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from tfoverride.cli import shared
from tfoverride.cli.console import drawing, emit, say
from tfoverride.cli.progress import Progress
from tfoverride.options import Options, View
from tfoverride.roots import select
from tfoverride.roots.prescan import Prescan
from tfoverride.wording import count, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.disk import Disk

if TYPE_CHECKING:
    from tfoverride.diagnostics import Severity
    from tfoverride.report.model import Report


def _as_severity(ctx: click.Context, _: click.Parameter, name: str | None) -> Severity | None:
    if name is None:
        return None
    from tfoverride.diagnostics import Severity

    return Severity(name)


def check_options(function: Callable[..., int]) -> Callable[..., int]:
    for option in (
        click.option("--notes", is_flag=True, help="Show notes too."),
        shared.ignore_option,
        shared.since_option,
        click.option(
            "--fail-on",
            type=click.Choice(["error", "warning", "note"]),
            callback=_as_severity,
            help="Default: what .tfoverride.toml says, or else warning.",
        ),
        shared.format_option("text", "concise", "json", "github", "gitlab", "sarif"),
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
    ignore: tuple[str, ...],
    notes: bool,
    since: str | None,
    recursive: bool,
    disk: Disk,
    options: Options,
) -> int:
    """Report overrides that fail, do nothing or lose something.

    A file stands for its directory. A module that no override touches is passed over in silence.
    With --since, report every error, but only the warnings and notes that are new.
    """
    directories = select.directories_of(disk, paths)
    change = shared.change_since(disk, directories[0], since)
    prescan = change.new if change else Prescan(disk)
    unreadable: list[OSError] = []
    with Progress():
        if recursive:
            modules = select.modules_below(
                disk, directories, unreadable, None if change else prescan
            )
        else:
            modules = prescan.with_stacks_expanded(directories)
        if change:
            chosen = change.with_overrides(modules)
        else:
            chosen = list(select.with_overrides(prescan, modules))
    shared.warn_unreadable(unreadable)
    if options.with_files or options.without_files:
        chosen.append(directories[0])
    if not recursive and (elsewhere := _override_files_below(disk, directories, chosen)):
        say(
            "A directory with no configuration is not checked. "
            f"There are override files in {listing(elsewhere, 5)}: name one, or use -r."
        )
    elif not chosen and sys.stderr.isatty():
        say("No override files to check." + ("" if recursive else " Use -r to look further down."))
    if not chosen and is_silent_when_empty(format, ignore):
        return 0

    # A run in which no override is involved is over before these imports would be.
    from tfoverride.cli.workers import spread
    from tfoverride.pipeline import Pipeline

    view = View(ignore=ignore, notes=notes, only_new=change is not None)
    options = options._replace(effects=False)
    with Progress() as progress:
        pipeline = Pipeline(disk, options, directories[0], change, partial(spread, disk, progress))
        # Only JSON lists what is not judged, which takes a comparison of every root in reach.
        tops = directories if change and format == "json" else []
        report = pipeline.check(chosen, view, [pipeline.scope(top, recursive, []) for top in tops])
    write_findings(report, format, disk)
    return int(report.fails)


def _override_files_below(disk: Workspace, directories: list[str], chosen: list[str]) -> list[str]:
    """Where the override files are, below those directories that are no module themselves."""
    found = []
    for directory in directories:
        if directory not in chosen and not select.holds_module(disk, directory):
            found += select.with_override_files(disk, directory)
    return [directory for directory in dict.fromkeys(found) if directory not in directories]


def is_silent_when_empty(format: str, ignore: Sequence[str]) -> bool:
    """Whether a run with no module to judge has nothing to print and no code to look up."""
    return format in ("text", "concise", "github") and not ignore


def write_findings(report: Report, format: str, disk: Workspace) -> None:
    if format == "json":
        from tfoverride.render import json

        emit(json.check(report))
    elif format in ("github", "gitlab", "sarif"):
        from tfoverride.render import code_hosts

        report = _in_linked_files(report, disk)
        if format == "sarif":
            from tfoverride.report.pages import rule_pages

            emit(code_hosts.sarif(report, rule_pages()))
        else:
            emit(code_hosts.github(report) if format == "github" else code_hosts.gitlab(report))
    elif not report.diagnostics:
        # One plain line needs no canvas, which spares a clean run the import of rich.
        files = sum(len(module.override_files) for module in report.modules)
        if report.stopped_early and format == "text":
            emit("Evaluation stopped at a limit. Nothing was found up to there.\n")
        elif files and format == "text":
            problems = "new problems" if report.since else "problems"
            emit(f"No {problems} in {count(files, 'override file')}.\n")
    else:
        from tfoverride.render.text.diagnostics import draw_check, draw_concise

        draw = draw_concise if format == "concise" else draw_check
        with drawing() as canvas:
            draw(canvas, report)


def _in_linked_files(report: Report, disk: Workspace) -> Report:
    """The report with each link replaced by its file, since a code host shows no link's text."""
    from tfoverride.records import replace

    diagnostics = []
    for found in report.diagnostics:
        related = tuple(replace(each, file=disk.linked_file(each.file)) for each in found.related)
        diagnostics.append(replace(found, file=disk.linked_file(found.file), related=related))
    return replace(report, diagnostics=tuple(diagnostics))
