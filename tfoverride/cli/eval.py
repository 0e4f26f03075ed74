"""`tfoverride eval`"""

import click

from tfoverride.cli import shared
from tfoverride.cli.console import drawing, emit, say
from tfoverride.cli.progress import Progress
from tfoverride.merge.model import Side
from tfoverride.options import Options
from tfoverride.render import json
from tfoverride.report import redact
from tfoverride.report.results import blocking_errors, evaluate, failure
from tfoverride.schedule import Roots
from tfoverride.workspace.base import Workspace


@click.command("eval", cls=shared.Command)
@click.argument("expressions", metavar="EXPR...", nargs=-1, required=True)
@shared.format_option("text", "json")
@click.option("--before", is_flag=True, help="Leave the override files out.")
@click.option("--impure", is_flag=True, help="Run timestamp() and uuid(), as the console does.")
def command(
    expressions: tuple[str, ...],
    format: str,
    before: bool,
    disk: Workspace,
    options: Options,
) -> int:
    """Evaluate expressions in the merged module.

    Prints as `terraform console` does. `tfoverride -C DIR eval ...` picks the module.
    """
    side = Side.BEFORE if before else Side.AFTER
    with Progress():
        configuration = Roots(disk, options).load(".")
        errors = blocking_errors(configuration, side)
        if errors:
            results = [failure("the module has errors")] * len(expressions)
        else:
            results = [evaluate(configuration, side, text) for text in expressions]
    shared.say_environment(configuration.setup)
    if format == "json":
        diagnostics = [redact.diagnostic(configuration.redactor, error) for error in errors]
        emit(json.document(diagnostics, results=[result.fields for result in results]))
    elif errors:
        shared.show_diagnostics(configuration.redactor, errors)
    else:
        for result in results:
            if result.text is not None:
                with drawing() as canvas:
                    for line in result.text.split("\n"):
                        canvas.add((line, ""))
            if result.remark:
                say(result.remark)
    return int(any(result.is_error for result in results))
