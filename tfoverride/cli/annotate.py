"""`tfoverride annotate`"""

import click

from tfoverride.cli import shared
from tfoverride.options import Options
from tfoverride.workspace.base import Workspace


@click.command("annotate", cls=shared.Command)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change."
)
@click.option("--diff", is_flag=True, help="Write nothing, and show the changes.")
@click.option("--remove", is_flag=True, help="Take all such comments out.")
@click.option("--hook", is_flag=True, hidden=True, help="The paths come from pre-commit.")
@shared.recursive_option
def command(
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    remove: bool,
    hook: bool,
    recursive: bool,
    disk: Workspace,
    options: Options,
    color: str,
) -> int:
    """Name the override files in a comment above each block.

    A file stands for its directory.
    """
    # `--help` imports every command, and need not wait for the pipeline.
    from tfoverride.cli.annotating import run_annotate

    return run_annotate(
        paths=paths,
        check=check,
        diff=diff,
        remove=remove,
        hook=hook,
        recursive=recursive,
        disk=disk,
        options=options,
        color=color,
    )
