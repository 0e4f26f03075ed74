"""`tfoverride hook`, which the pre-commit hooks run."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from tfoverride.cli import check, shared
from tfoverride.cli.console import say
from tfoverride.diagnostics import Severity
from tfoverride.module.discover import is_override
from tfoverride.options import Options, View
from tfoverride.roots import select
from tfoverride.roots.changes import Reach
from tfoverride.roots.commit import Commit, find_commit, left_out_overrides
from tfoverride.wording import listing
from tfoverride.workspace.base import Workspace

if TYPE_CHECKING:
    from tfoverride.evaluate.configuration import Configuration
    from tfoverride.pipeline import Pipeline


@click.command("hook", cls=shared.Command, hidden=True)
@click.argument("mode", type=click.Choice(["check", "preview"]))
@click.argument("files", nargs=-1)
@check.check_options
def command(
    mode: str,
    files: tuple[str, ...],
    format: str,
    fail_on: Severity | None,
    ignore: tuple[str, ...],
    notes: bool,
    since: str | None,
    disk: Workspace,
    options: Options,
    color: str,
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
    options = options._replace(effects=is_preview, fail_on=fail_on)
    only_new = since is not None and commit.change is not None and not is_preview
    view = View(for_people=True, ignore=ignore, notes=is_preview or notes, only_new=only_new)
    pipeline = Pipeline(commit.prescan.workspace, options, change=commit.change)
    changed = commit.changed
    directories = [
        directory
        for directory in directories
        if commit.modules[directory] is Reach.YES or pipeline.reads_any(directory, changed)
    ]
    if note := _replacement_note(commit, pipeline, directories):
        say(note)
    if not is_preview:
        report = pipeline.check(directories, view)
        check.write_findings(report, format, color, disk)
        return int(report.fails)
    from tfoverride.cli import preview

    report = pipeline.preview(directories, view)
    if report.diagnostics or any(module.override_files for module in report.modules):
        preview.write_preview(report, "text", False, color)
    return int(report.has_errors)


def _replacement_note(commit: Commit, pipeline: Pipeline, directories: list[str]) -> str:
    """One line on the objects that are replaced, in the roots whose overrides are edited."""
    names = map(os.path.basename, commit.change.paths) if commit.change else ()
    # Terragrunt can generate an override file.
    if not any(is_override(name) or name.endswith(".hcl") for name in names):
        return ""

    from tfoverride.compare.actions import Action
    from tfoverride.compare.revisions import compare_revisions

    def replaced_in(root: Configuration) -> list[str]:
        change = pipeline.pair(root)
        assert change
        blocks = (block for module in change.modules for block in module.blocks.values())
        edits = (edit for block in blocks for edit in block.settings.values() if edit.is_changed)
        if not any(entry and entry.layer for edit in edits for entry in (edit.before, edit.after)):
            return []
        impact = compare_revisions(change, commit.changed)
        where = "" if root.setup.name == "." else f" in {root.setup.name}"
        effects = impact.effects if impact else ()
        return [each.address + where for each in effects if each.action is Action.REPLACED]

    replaced = [
        name for names in pipeline.for_each_root(directories, replaced_in) for name in names
    ]
    if not replaced:
        return ""
    return f"note: an override is edited, and a plan would replace {listing(replaced, 4)}"


def _untracked_note(commit: Commit, files: list[str], options: Options) -> str:
    """One line on the override files that only this machine has, and on the edits they hide."""
    note = f"note: judged without {listing(files)}, which git does not track"
    if commit.change is None:
        return note

    from tfoverride.checks.since import setting_name
    from tfoverride.pipeline import Pipeline

    change = commit.change.with_local_files(files)
    pipeline = Pipeline(change.new.workspace, options._replace(values=False), change=change)

    def hidden_in(root: Configuration) -> list[str]:
        paired = pipeline.pair(root)
        assert paired
        return [
            setting_name(edit.target.address, edit.slot)
            for edit in paired.masked
            if any(use.entry and use.entry.file in files for use in edit.overridden)
        ]

    found = pipeline.for_each_root(change.with_overrides(commit.modules), hidden_in)
    if hidden := dict.fromkeys(name for names in found for name in names):
        names = listing(f"`{name}`" for name in hidden)
        note += f"; on this machine only, that hides the edit of {names} [masked-edit]"
    return note
