"""`tfoverride hook`, which the pre-commit hooks run."""

import click

from tfoverride.cli import check, preview, shared
from tfoverride.cli.console import say
from tfoverride.options import Options
from tfoverride.roots import select
from tfoverride.roots.commit import commit_scope
from tfoverride.wording import listing


@click.command("hook", cls=shared.Command, hidden=True)
@click.argument("mode", type=click.Choice(["check", "preview"]))
@click.argument("files", nargs=-1)
@check.check_options
def command(
    mode: str,
    files: tuple[str, ...],
    format: str,
    fail_on: str,
    ignore: tuple[str, ...],
    notes: bool,
    options: Options,
    color: str,
) -> int:
    """Check or preview the modules that a commit touches, as they will be committed."""
    scope = commit_scope(files)
    if scope.untracked:
        say(f"note: judged without {listing(scope.untracked)}, which git does not track")
    options = options._replace(absent=scope.absent)
    directories = list(select.involved(scope.directories, False, [], scope.absent))
    if mode == "check" or not directories:
        return check.check(directories, options, format, fail_on, ignore, notes, color)
    from tfoverride.analysis.core import Batch
    from tfoverride.report.survey import View, preview_modules

    report = preview_modules(Batch(options), directories, View(for_people=True, ignore=ignore))
    if report.diagnostics or any(module.override_files for module in report.modules):
        preview.write_preview(report, "text", False, color)
    return int(report.has_errors)
