"""`tfoverride merge`"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from tfoverride.cli import shared
from tfoverride.cli.console import say
from tfoverride.diagnostics import errors_in
from tfoverride.options import Options
from tfoverride.render.escape import printable
from tfoverride.wording import count
from tfoverride.workspace.base import Workspace

if TYPE_CHECKING:
    from tfoverride.evaluate.configuration import Configuration


@click.command("merge", cls=shared.Command)
@shared.directory_argument
@click.option(
    "--out",
    metavar="OUT",
    type=click.Path(readable=False),
    help="Write a module with no override files to this new or empty directory.",
)
@click.option("--origins", is_flag=True, help="Add file:line to each overridden setting.")
def command(
    directory: str, out: str | None, origins: bool, disk: Workspace, options: Options, color: str
) -> int:
    """Print the merged module, or write it out. Secrets are not masked."""
    from tfoverride.checks.run import diagnose
    from tfoverride.cli.writing import require_empty
    from tfoverride.pipeline import Pipeline
    from tfoverride.rewrite.errors import MergeError

    if out is not None:
        require_empty(out)
    analysis = Pipeline(disk, options._replace(effects=False), directory).analyse(directory)
    configuration = analysis.configuration
    errors = errors_in(diagnose(analysis, notes=False))
    if not errors:
        try:
            _print(configuration, origins) if out is None else _write(configuration, out, origins)
            return 0
        except MergeError as refusal:
            errors = refusal.diagnostics
    shared.show_diagnostics(configuration.redactor, errors, color)
    say(f"Nothing was written: {count(len(errors), 'error')}.")
    return 1


def _print(configuration: Configuration, origins: bool) -> None:
    from tfoverride.cli.writing import print_source
    from tfoverride.rewrite.flatten import as_hcl

    texts, notes = as_hcl(configuration.root, origins)
    if len(texts) > 1:
        texts = {name: f"# ==> {printable(name)} <==\n{text}" for name, text in texts.items()}
    print_source("\n".join(texts.values()))
    _show(notes)


def _write(configuration: Configuration, out: str, origins: bool) -> None:
    from tfoverride.cli.writing import write_export
    from tfoverride.rewrite.export import plan_export

    export = plan_export(configuration.project, configuration.root, out, origins)
    write_export(export, out)
    _show(export.notes)
    written = count(len(export.texts) + len(export.copies) + len(export.links), "file")
    merged = count(sum(len(m.module.override_files) for m in configuration.merges), "override file")
    say(f"Wrote {written} to {out} for {configuration.root.engine.title}, with {merged} merged in.")


def _show(notes: list[str]) -> None:
    for note in notes:
        say(f"note: {note}")
