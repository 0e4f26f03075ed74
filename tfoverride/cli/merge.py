"""`tfoverride merge`"""

import json
from collections.abc import Iterator

import click

from tfoverride.checks.run import diagnose
from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.cli.writing import print_source, require_empty, write_export
from tfoverride.diagnostics import errors_in
from tfoverride.errors import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.lang.functions.call import UNKNOWN_PART
from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.render import json as json_format
from tfoverride.render.escape import command_offsets, inert, printable
from tfoverride.report.findings import findings_report
from tfoverride.rewrite.errors import MergeError, Refused
from tfoverride.rewrite.export import Export
from tfoverride.rewrite.flatten import as_hcl, merged_dictionary
from tfoverride.rewrite.retire import Patch
from tfoverride.rewrite.templates import with_escapes
from tfoverride.roots import select
from tfoverride.roots.prescan import Prescan
from tfoverride.wording import count, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path


@click.command("merge", cls=shared.Command)
@shared.directory_argument
@shared.format_option("text", "json")
@click.option(
    "--out",
    metavar="OUT",
    type=click.Path(readable=False),
    help="Write a module with no override files to this new or empty directory.",
)
@click.option(
    "--patch",
    is_flag=True,
    help="Print a diff for `git apply` that folds the override files into their bases. "
    "It leaves those of --without, and git-ignored ones unless --with names them.",
)
@click.option("--origins", is_flag=True, help="Add file:line to each overridden setting.")
def command(
    directory: str,
    format: str,
    out: str | None,
    patch: bool,
    origins: bool,
    disk: Workspace,
    options: Options,
) -> int:
    """Print the merged module, or write it out. Secrets are not masked."""
    if [out is not None, patch, format == "json"].count(True) > 1:
        raise UsageError("give only one of --out, --patch and --format json")
    if origins and format == "json":
        raise UsageError("--origins adds comments, and --format json has none")
    if out is not None:
        require_empty(out)

    if select.is_stack(disk, directory):
        units = Prescan(disk).with_stacks_expanded([directory])
        if shown_path(disk.real_path(directory)) not in units:
            raise UsageError(f"{directory} is a stack; name one of its units: {listing(units, 5)}")

    # A patch is for the files that are there, and these options only choose among them.
    loaded = options._replace(with_files=(), without_files=()) if patch else options
    analysis = Pipeline(disk, loaded._replace(effects=False), directory).analyse(directory)
    configuration = analysis.configuration
    shared.say_environment(configuration.setup)
    errors = errors_in(diagnose(analysis, notes=False))
    if not errors:
        configuration.require_whole()
        try:
            if out is not None:
                notes = _write(configuration, out, origins)
            elif patch:
                made = Patch(configuration.project, configuration.root, options, origins)
                print_source(made.text)
                notes = made.notes
            else:
                texts, notes = as_hcl(configuration.root, origins)
                _print(texts, format)
            for note in notes if patch else (*notes, *_terragrunt_notes(configuration)):
                say(f"note: {note}")
            return 0
        except Refused as refusal:
            say(f"error: {refusal}")
            say("No patch was made." if patch else "Nothing was written.")
            return 1
        except MergeError as refusal:
            errors = refusal.diagnostics
    if format == "json":
        emit(json_format.check(findings_report(configuration, errors)))
    else:
        shared.show_diagnostics(configuration.redactor, errors)
    say(f"Nothing was written: {count(len(errors), 'error')}.")
    return 1


def _print(texts: dict[str, str], format: str) -> None:
    if format == "json":
        emit(inert(json.dumps(merged_dictionary(texts), indent=2)) + "\n")
        return
    if len(texts) > 1:
        texts = {name: f"# ==> {printable(name)} <==\n{text}" for name, text in texts.items()}
    print_source("\n".join(with_escapes(text, command_offsets(text)) for text in texts.values()))


def _write(configuration: Configuration, out: str, origins: bool) -> list[str]:
    export = Export(configuration, out, origins)
    write_export(export, out)
    written = count(len(export.files) + len(export.links), "file")
    merges = configuration.project.local_family(configuration.root)
    overrides = [file for merge in merges for file in merge.module.override_files]
    merged = count(len(overrides), "override file")
    say(f"Wrote {written} to {out} for {configuration.root.engine.title}, with {merged} merged in.")
    return export.notes


def _terragrunt_notes(configuration: Configuration) -> Iterator[str]:
    unit = configuration.setup.unit
    if unit and (unit.inputs.given or unit.inputs.why_incomplete or unit.arguments):
        yield "the unit's inputs are not part of the merged module"
    for file in configuration.root.module.files:
        if file.source.generated and file.source.generated.has_unknown_parts:
            yield f"{file.name} has values that only Terragrunt knows; replace each {UNKNOWN_PART}"
