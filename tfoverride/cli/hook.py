"""`tfoverride hook`, which the pre-commit hooks run."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tfoverride.cli import check, shared
from tfoverride.cli.console import say
from tfoverride.options import Options, View
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.roots.commit import Commit, find_commit, left_out_overrides
from tfoverride.wording import listing
from tfoverride.workspace.base import Workspace

if TYPE_CHECKING:
    from tfoverride.evaluate.configuration import Configuration


@click.command("hook", cls=shared.Command, hidden=True)
@click.argument("mode", type=click.Choice(["check", "preview"]))
@click.argument("files", nargs=-1)
@check.check_options
def command(
    mode: str,
    files: tuple[str, ...],
    format: str,
    ignore: tuple[str, ...],
    notes: bool,
    since: str | None,
    disk: Workspace,
    options: Options,
) -> int:
    """Check or preview the modules that a commit touches, as they will be committed."""
    commit = find_commit(disk, files, since)
    if left_out := left_out_overrides(commit):
        say(_untracked_note(commit, left_out, options))
    if commit.change:
        directories = commit.change.with_overrides(commit.modules)
    else:
        directories = list(select.with_overrides(commit.prescan, list(commit.modules)))
    if not directories and check.is_silent_when_empty(format, ignore):
        return 0

    from tfoverride.pipeline import Pipeline

    is_preview = mode == "preview" and bool(directories)
    options = options._replace(effects=is_preview)
    only_new = since is not None and commit.change is not None and not is_preview
    notes = notes or is_preview
    view = View(for_people=True, ignore=ignore, notes=notes, only_new=only_new, replacements=True)
    pipeline = Pipeline(commit.prescan.workspace, options, change=commit.change)
    changed = commit.changed
    directories = [
        directory
        for directory in directories
        if commit.modules[directory] is Reach.YES or pipeline.reads_any(directory, changed)
    ]
    report = (pipeline.preview if is_preview else pipeline.check)(directories, view)
    if report.replaced:
        say(f"note: an override is edited, and a plan would replace {listing(report.replaced, 4)}")
    if not is_preview:
        check.write_findings(report, format, disk)
        return int(report.fails)
    from tfoverride.cli import preview

    if report.diagnostics or any(module.override_files for module in report.modules):
        preview.write_preview(report, "text", False)
    return int(report.has_errors)


def _untracked_note(commit: Commit, files: list[str], options: Options) -> str:
    """One line on the override files that only this machine has, and on the edits they hide."""
    note = f"note: judged without {listing(files)}, which git does not track"
    if commit.change is None:
        return note

    from tfoverride.checks.since import setting_name
    from tfoverride.schedule import Roots

    change = commit.change.with_local_files(files)
    roots = Roots(change.new.workspace, options._replace(values=False), change=change)

    def hidden_in(root: Configuration) -> list[str]:
        paired = roots.pair(root)
        assert paired
        return [
            setting_name(edit.target.address, edit.slot)
            for edit in paired.masked
            if any(use.entry and use.entry.file in files for use in edit.overridden)
        ]

    found = roots.each(change.with_overrides(commit.modules), hidden_in)
    if hidden := dict.fromkeys(name for names in found for name in names):
        names = listing(f"`{name}`" for name in hidden)
        note += f"; on this machine only, that hides the edit of {names} [masked-edit]"
    return note
