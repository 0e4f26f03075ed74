"""`tfoverride hook`, which the pre-commit hooks run."""

import click

from tfoverride.cli import check, preview, shared
from tfoverride.cli.console import say
from tfoverride.options import Options, View
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.roots.commit import find_commit, left_out_overrides
from tfoverride.wording import listing
from tfoverride.workspace.base import Workspace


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
    disk: Workspace,
    options: Options,
    color: str,
) -> int:
    """Check or preview the modules that a commit touches, as they will be committed."""
    commit = find_commit(disk, files)
    if left_out := left_out_overrides(commit):
        say(f"note: judged without {listing(left_out)}, which git does not track")
    directories = list(select.with_overrides(commit.prescan, list(commit.modules)))
    if not directories and check.is_silent_when_empty(format, ignore):
        return 0

    from tfoverride.pipeline import Pipeline

    pipeline = Pipeline(commit.prescan.workspace, options._replace(effects=mode == "preview"))
    directories = [
        directory
        for directory in directories
        if commit.modules[directory] is Reach.YES or pipeline.reads_any(directory, commit.changed)
    ]
    if mode == "check" or not directories:
        view = View(ignore=ignore, notes=notes or fail_on == "note")
        report = pipeline.check(directories, commit.prescan, view)
        check.write_findings(report, format, color)
        return check.exit_status(report, fail_on)
    report = pipeline.preview(directories, commit.prescan, View(for_people=True, ignore=ignore))
    if report.diagnostics or any(module.override_files for module in report.modules):
        preview.write_preview(report, "text", False, color)
    return int(report.has_errors)
