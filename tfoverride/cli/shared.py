"""The options that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tfoverride.cli.console import drawing, say
from tfoverride.engines import ENGINES
from tfoverride.options import Options
from tfoverride.workspace.base import Unreadable
from tfoverride.workspace.disk import Disk

if TYPE_CHECKING:
    from tfoverride.diagnostics import Diagnostic
    from tfoverride.roots.setup import RootSetup
    from tfoverride.roots.since import Change
    from tfoverride.secrets.redactor import Redactor

_F = TypeVar("_F", bound=Callable[..., Any])
_POSTED_FORMATS = ("markdown", "github", "gitlab", "sarif")
_INPUT_OPTIONS = ("--var", "--var-file")

directory_argument = click.argument(
    "directory", metavar="[DIR]", default=".", type=click.Path(readable=False)
)
recursive_option = click.option(
    "-r", "--recursive", is_flag=True, help="Take every module below the path."
)


def _warn_of_error_codes(
    ctx: click.Context, _: click.Parameter, codes: tuple[str, ...]
) -> tuple[str, ...]:
    if codes:
        # Only a run that loads modules or is given a code needs the checks.
        from tfoverride.checks.run import error_codes

        for code in sorted(error_codes().intersection(codes)):
            say(f"warning: --ignore {code}: that is an error, and errors cannot be ignored")
    return codes


ignore_option = click.option(
    "--ignore",
    metavar="CODE",
    multiple=True,
    callback=_warn_of_error_codes,
    help="Leave out warnings and notes with this code.",
)
since_option = click.option(
    "--since",
    metavar="REF",
    help="Compare with this branch or commit, or with the merge base if the two have diverged.",
)
color_option = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    expose_value=False,
    callback=lambda ctx, _, choice: ctx.meta.update(color=choice),
    help="Default: auto, which heeds $NO_COLOR and $FORCE_COLOR.",
)


def format_option(*formats: str) -> Callable[[_F], _F]:
    return click.option("--format", type=click.Choice(formats), default="text", show_default=True)


class Command(click.Command):
    """Adds the shared options, and hands them to the callback as `options`.

    The callback also gets the working tree, as `disk`.
    """

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params += [
            click.Option(
                ["--engine"],
                type=click.Choice(list(ENGINES)),
                help="Default: $TFOVERRIDE_ENGINE, or else what the module's files suggest.",
            ),
            _many("--with", "PATH", "Try an override file, or a directory, that lives elsewhere."),
            _many("--without", "NAME", "Leave out an override file. NAME may be a pattern."),
            _many("--var", "NAME=VALUE", "Give a variable a value."),
            _many("--var-file", "FILE", "Read variables from a tfvars file."),
            click.Option(
                ["--environment"], metavar="NAME", help="Take only this environment of a root."
            ),
            _many("--allow-read", "PATH", "Let file functions read outside the repository."),
            click.Option(
                ["--schema"],
                metavar="FILE",
                type=click.Path(readable=False),
                help="The output of `terraform providers schema -json`.",
            ),
            click.Option(["--show-secrets"], is_flag=True, help="Turn masking off."),
            click.Option(["--no-config"], is_flag=True, help="Do not read .tfoverride.toml."),
        ]
        color_option(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The last input wins, whichever option gave it, and click keeps no order between options.
        words = args[: args.index("--")] if "--" in args else args
        ctx.meta["inputs"] = [
            n for word in words if (n := word.partition("=")[0]) in _INPUT_OPTIONS
        ]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        given = ctx.params
        values = {"--var": list(given.pop("var")), "--var-file": list(given.pop("var_file"))}
        inputs = [(name[2:], values[name].pop(0)) for name in ctx.meta["inputs"] if values[name]]
        given["options"] = Options(
            engine=given.pop("engine"),
            inputs=inputs,
            environment=given.pop("environment"),
            infers_environments=given.get("since") is not None and self.name != "hook",
            is_posted=given.get("format") in _POSTED_FORMATS,
            schema=given.pop("schema"),
            with_files=given.pop("with"),
            without_files=given.pop("without"),
            allow_read=given.pop("allow_read"),
            show_secrets=given.pop("show_secrets"),
            # Only some commands have these.
            values=not given.pop("no_values", False),
            impure=given.pop("impure", False),
            fail_on=given.pop("fail_on", None),
        )
        with Disk() as disk:
            disk.reads_settings = not given.pop("no_config")
            given["disk"] = disk
            # A pipe gives its text once, so that cannot be left to the worker processes.
            for path in given["options"].given_files:
                if not disk.is_file(path):
                    with suppress(Unreadable):
                        disk.read_input(path)
            return super().invoke(ctx)


def _many(flag: str, metavar: str, help: str) -> click.Option:
    kind = click.Path(readable=False) if metavar in ("PATH", "FILE") else None
    return click.Option([flag], metavar=metavar, multiple=True, type=kind, help=help)


def change_since(disk: Disk, directory: str, since: str | None) -> Change | None:
    if since is None:
        return None
    # Only a run with `--since` pays for importing git's views.
    from tfoverride.roots.since import find_change

    return find_change(disk, directory, since)


def show_diagnostics(redactor: Redactor, found: Iterable[Diagnostic]) -> None:
    """In full on standard error, for a command whose output is something else."""
    from tfoverride.render.text.diagnostics import draw_diagnostic
    from tfoverride.report import redact

    with drawing(to_error=True) as canvas:
        for diagnostic in found:
            draw_diagnostic(canvas, redact.diagnostic(redactor, diagnostic))


def say_environment(setup: RootSetup) -> None:
    """For a command that takes one environment of a root, where the user has named none."""
    if setup.environment and setup.options.environment is None:
        say(f"note: taking the environment `{setup.environment.name}`; --environment picks another")


def warn_unreadable(problems: Iterable[OSError]) -> None:
    for problem in problems:
        say(f"warning: skipped {problem.filename}: {problem.strerror}")
