"""The group of commands."""

import os
from importlib import import_module

import click

from tfoverride import __version__
from tfoverride.errors import UsageError
from tfoverride.wording import did_you_mean

# With the first line of each one's help, so that `--help` need not import them all.
COMMANDS = {
    "preview": "Show what the overrides change, directly and indirectly.",
    "explain": "Trace each setting of one block through every file.",
    "check": "Report overrides that fail, do nothing or lose something.",
    "merge": "Print the merged module, or write it out.",
    "eval": "Evaluate expressions in the merged module.",
    "annotate": "Name the override files in a comment above each block.",
    "fetch": "Download remote modules, so that previews see inside them.",
    "lsp": "Run the language server, for an editor.",
    "rules": "List the merge rules and checks, or explain one.",
    "hook": None,
}


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"tfoverride.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, text) for name, text in COMMANDS.items() if text])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not (args[0].startswith("-") or ctx.resilient_parsing):
            help = did_you_mean(args[0], COMMANDS, "`tfoverride --help` lists the commands")
            raise UsageError(f"there is no command `{args[0]}`; {help}")
        return super().resolve_command(ctx, args)


def _change_directory(ctx: click.Context, _: click.Parameter, directory: str | None) -> None:
    if directory is not None:
        try:
            os.chdir(directory)
        except OSError as problem:
            raise UsageError(f"-C {directory}: {problem.strerror}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    metavar="DIR",
    callback=_change_directory,
    expose_value=False,
    help="Change to DIR first.",
)
@click.version_option(__version__, prog_name="tfoverride")
def cli() -> None:
    """See what Terraform and OpenTofu override files really do.

    Needs no init, credentials or network. Start with `tfoverride preview DIR`.
    """
    try:
        os.getcwd()
    except FileNotFoundError:
        raise UsageError("the working directory no longer exists; change to another") from None
