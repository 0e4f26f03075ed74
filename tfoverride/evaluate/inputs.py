"""The values that the root module's variables are given, in the engines' order of precedence."""

import os
import shlex
from collections.abc import Sequence

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.engines import Engine
from tfoverride.errors import UsageError
from tfoverride.merge.model import Merge
from tfoverride.module.discover import data_directory
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config, read_config
from tfoverride.options import variable_options
from tfoverride.records import Record, replace
from tfoverride.roots.select import is_automatic
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parser import Parsed
from tfoverride.syntax.tree import Expr
from tfoverride.terragrunt.unit import Unit
from tfoverride.values.identity import identity_of
from tfoverride.values.types import ANY
from tfoverride.values.unknown import derived, named
from tfoverride.values.value import Value, unknown
from tfoverride.wording import did_you_mean
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import join, shown_path

DEFAULT_WORKSPACE = "default"
_PREFIX = "TF_VAR_"
# The engines put the arguments of the second after those of the first, so the second wins.
_ARGUMENT_VARIABLES = ("TF_CLI_ARGS_plan", "TF_CLI_ARGS")


class Given(Record):
    """The value that one variable is given, and where from.

    `written` is text where the variable's type decides how to read it.
    It is a value if a Terragrunt unit passes it, which it does as text too.
    """

    origin: str
    at: Span | None
    written: Expr | str | Value


class Inputs(Record):
    """All that the root module's variables are given."""

    given: dict[str, Given]
    # In the order of precedence, with those that a later one beats.
    every: list[tuple[str, Given]]
    sources: list[Source]
    errors: list[Diagnostic]
    # Every name that `--var` sets, whether or not that value wins.
    named: list[str]
    # For each thing that may set other variables too, why that is not known.
    unseen: list[str]
    # What stands for the unseen inputs of a Terragrunt unit.
    others: Value | None = None

    @property
    def why_incomplete(self) -> str:
        return next(filter(None, self.unseen), "")

    def give(self, name: str, given: Given) -> None:
        self.given[name] = given
        self.every.append((name, given))

    def check_names(self, root: Merge) -> None:
        """A file or the environment may set an undeclared variable, but `--var` may not."""
        declared = [target.address.names[0] for target in root.of_type("variable")]
        for name in self.named:
            if name not in declared and all(file.is_whole for file in root.module.files):
                hint = did_you_mean(name, declared, "declare it, or leave the option out")
                raise UsageError(f"--var: {root.directory} declares no variable `{name}`; {hint}")


def gather_inputs(
    workspace: Workspace,
    directory: str,
    engine: Engine,
    cli: Sequence[tuple[str, str]],
    var_files: Sequence[str] = (),
    unit: Unit | None = None,
) -> Inputs:
    """`var_files` are those of the settings, which every option beats."""
    inputs = Inputs({}, [], [], [], [], [unit.inputs.why_incomplete] if unit else [])
    if unit:
        inputs = replace(inputs, others=unit.inputs.others)
        for name, (value, at) in (*unit.inputs.replaced, *unit.inputs.given.items()):
            inputs.give(name, Given(at.source.path, at, value))
    for name, text in workspace.environment.items():
        if name.startswith(_PREFIX):
            inputs.give(name.removeprefix(_PREFIX), Given(name, None, text))
    automatic = _automatic_files(workspace, directory)
    for name in (name for name in automatic if ".auto." not in name):
        _read_file(workspace, join(directory, name), inputs, engine)
    # The environment cannot hold a null, so Terragrunt passes those in the first `.auto` file.
    for name, (value, at) in unit.inputs.given.items() if unit else ():
        if value.is_null:
            inputs.give(name, Given(at.source.path, at, value))
    for name in (name for name in automatic if ".auto." in name):
        _read_file(workspace, join(directory, name), inputs, engine)
    # Terragrunt's arguments stand on the engine's command line, which beats `TF_CLI_ARGS`.
    if unit and unit.arguments:
        _read_environment_arguments(workspace, directory, inputs, engine)
        _read_extra_arguments(workspace, unit, inputs, engine)
    for path in var_files:
        _read_named_file(workspace, path, inputs, engine)
    if not (unit and unit.arguments):
        _read_environment_arguments(workspace, directory, inputs, engine)
    for option, text in cli:
        if option == "var":
            _read_option(text, inputs)
        else:
            _read_named_file(workspace, text, inputs, engine)
    return inputs


def _read_environment_arguments(
    workspace: Workspace, directory: str, inputs: Inputs, engine: Engine
) -> None:
    """Add what `TF_CLI_ARGS` gives a plan.

    It may be meant for another module than this one, so neither an undeclared name nor a missing
    file is an error. Without the file, we cannot tell which variables keep their defaults.
    """
    for variable in _ARGUMENT_VARIABLES:
        for option, text in variable_options(_arguments_in(workspace, variable)):
            if option == "var":
                name, equals, value = text.partition("=")
                if not equals:
                    raise UsageError(f"{variable}: -var takes NAME=VALUE")
                inputs.give(name, Given(variable, None, value))
                continue
            path = shown_path(os.path.join(directory, text))
            if workspace.exists(path) or workspace.disk.exists(path):
                _read_named_file(workspace, path, inputs, engine, f"{variable}: -var-file")
            else:
                inputs.unseen.append(f"{variable} names {path}, which does not exist")


def _arguments_in(workspace: Workspace, variable: str) -> list[str]:
    try:
        return shlex.split(workspace.environment.get(variable, ""))
    except ValueError as problem:
        raise UsageError(f"{variable}: {str(problem).lower()}") from None


def _read_named_file(
    workspace: Workspace, path: str, inputs: Inputs, engine: Engine, option: str = "--var-file"
) -> None:
    # Each revision has its own copy of a file that git tracks, and shares any other.
    holder = workspace if workspace.is_file(path) else workspace.disk
    try:
        data = holder.read_input(path)
    except Unreadable as cause:
        raise UsageError(f"{option} {path}: {cause}") from None
    if holder.is_file(path):
        _read_file(holder, shown_path(path), inputs, engine)
    else:
        piped = Source.decode(path, data)
        _add_file(piped, parse_config(piped, VARIABLE_FILE), inputs, engine)


def _read_extra_arguments(workspace: Workspace, unit: Unit, inputs: Inputs, engine: Engine) -> None:
    for option, text in unit.arguments:
        if option == "var":
            name, _, value = text.partition("=")
            inputs.give(name, Given("extra_arguments", None, value))
        else:
            _read_file(workspace, text, inputs, engine)


def _automatic_files(workspace: Workspace, directory: str) -> list[str]:
    try:
        names = sorted(workspace.file_names(directory))
    except OSError as problem:
        raise UsageError(f"cannot read {directory}: {problem.strerror}") from None
    return list(filter(is_automatic, names))


def _read_option(text: str, inputs: Inputs) -> None:
    name, equals, value = text.partition("=")
    if not equals or not name.replace("-", "_").isidentifier():
        raise UsageError("--var takes NAME=VALUE, with no space around the name")
    inputs.named.append(name)
    inputs.give(name, Given("--var", None, value))


def _read_file(workspace: Workspace, path: str, inputs: Inputs, engine: Engine) -> None:
    source, parsed = read_config(workspace, path, VARIABLE_FILE)
    if parsed.errors and not source.text and workspace.is_encrypted(path):
        # CI seldom has the key. The file may set any variable, and beats those before it.
        reason = f"{shown_path(path)} is stored encrypted"
        inputs.unseen.append(reason)
        for name, given in inputs.given.items():
            inputs.given[name] = replace(given, written=_perhaps_replaced(given.written, reason))
        return
    _add_file(source, parsed, inputs, engine)


def _perhaps_replaced(written: Expr | str | Value, reason: str) -> Value:
    """An unknown that is another if what is written is."""
    if isinstance(written, Value):
        return unknown(ANY, reason, identity=derived(identity_of(written), reason))
    text = written if isinstance(written, str) else written.span.text
    return unknown(ANY, reason, identity=named(text, reason))


def _add_file(source: Source, parsed: Parsed, inputs: Inputs, engine: Engine) -> None:
    items, errors = parsed
    inputs.sources.append(source)
    inputs.errors.extend(errors)
    for item in items:
        if isinstance(item, Argument):
            inputs.give(item.name, Given(source.path, item.header, item.expr))
        else:
            message = f"Unexpected block: {engine.title} allows only values in a variable file"
            inputs.errors.append(error("syntax", message, item.header, help="write `NAME = VALUE`"))


def selected_workspace(workspace: Workspace, root: str) -> str:
    """The value of `terraform.workspace`."""
    if chosen := workspace.environment.get("TF_WORKSPACE"):
        return chosen
    path = os.path.join(data_directory(workspace, root), "environment")
    # A link could put any file of this machine into a report.
    if workspace.is_link(path):
        return DEFAULT_WORKSPACE
    try:
        return workspace.read(path).decode("utf-8", "replace").strip() or DEFAULT_WORKSPACE
    except Unreadable:
        return DEFAULT_WORKSPACE
