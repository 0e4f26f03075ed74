"""`tfoverride merge`"""

import click

from tfoverride.cli import shared
from tfoverride.options import Options
from tfoverride.workspace.base import Workspace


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
    help="Print a diff for `git apply` that folds the override files into their bases.",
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
    color: str,
) -> int:
    """Print the merged module, or write it out. Secrets are not masked."""
    # `--help` imports every command, and need not wait for the pipeline.
    from tfoverride.cli.merging import run_merge

    return run_merge(
        directory=directory,
        format=format,
        out=out,
        patch=patch,
        origins=origins,
        disk=disk,
        options=options,
        color=color,
    )
