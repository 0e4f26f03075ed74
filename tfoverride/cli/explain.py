"""`tfoverride explain`"""

import click

from tfoverride.checks.run import diagnose
from tfoverride.cli import module_search, shared
from tfoverride.cli.console import drawing, emit
from tfoverride.cli.progress import Progress
from tfoverride.errors import UsageError
from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.render import json
from tfoverride.render.text.diagnostics import draw_check
from tfoverride.render.text.explain import draw_explanation
from tfoverride.report import lookup
from tfoverride.report.explain import explain_block
from tfoverride.report.findings import findings_report
from tfoverride.roots import select
from tfoverride.workspace.base import Workspace


@click.command("explain", cls=shared.Command)
@click.argument("address")
@shared.directory_argument
@shared.format_option("text", "json")
@click.option("--full", is_flag=True, help="List every instance.")
@click.option("--no-values", is_flag=True, help="Show the source, and evaluate nothing.")
def command(
    address: str,
    directory: str,
    format: str,
    full: bool,
    disk: Workspace,
    options: Options,
) -> int:
    """Trace each setting of one block through every file.

    ADDRESS names a block or a setting, as in aws_vpc.main, var.size, aws_vpc.main.tags or
    module.app.aws_eip.nat[0]. FILE:LINE works too. If DIR has no configuration, the modules below
    it are searched.
    """
    directory = select.directory_of(disk, directory)
    place = lookup.file_line(address)
    if place:
        place = module_search.existing_place(disk, directory, place)
        directory = module_search.module_with_file(disk, options, directory, place.path)
    else:
        directory = module_search.module_with_address(disk, options, directory, address)
    with Progress():
        analysis = Pipeline(disk, options, directory).analyse(directory)
        try:
            if place:
                found = lookup.find_at(analysis.configuration, place)
            else:
                found = lookup.find(analysis.configuration, address)
            block, diagnostics = explain_block(analysis, found, diagnose(analysis))
        except UsageError:
            # The block may be in a file that could not be parsed.
            if all(file.is_whole for merge in analysis.merges for file in merge.module.files):
                raise
            analysis.configuration.require_whole()
            report = findings_report(analysis.configuration, diagnose(analysis, notes=False))
            block, diagnostics = None, report.diagnostics
    shared.say_environment(analysis.configuration.setup)
    if format == "json":
        emit(json.explain(block, diagnostics))
    else:
        with drawing() as canvas:
            if block:
                draw_explanation(canvas, block, diagnostics, full)
            else:
                draw_check(canvas, report)
    return int(any(diagnostic.severity == "error" for diagnostic in diagnostics))
