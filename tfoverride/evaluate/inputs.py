"""The values that the root module's variables are given, in the engines' order of precedence."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, UsageError, error
from tfoverride.engines import Engine
from tfoverride.merge.model import Merge
from tfoverride.module.discover import data_directory
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import read_config
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Expr
from tfoverride.terragrunt.unit import Unit
from tfoverride.values.value import Value
from tfoverride.wording import did_you_mean
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import join, shown_path

DEFAULT_WORKSPACE = "default"
_PREFIX = "TF_VAR_"


class Given(NamedTuple):
    """`written` is text where the variable's type decides how to read it.

    It is a value if a Terragrunt unit passes it, which it does as text too.
    """

    origin: str
    at: Span | None
    written: Expr | str | Value


class Inputs(NamedTuple):
    """`named` has every name that `--var` sets, whether or not that value wins.

    If a Terragrunt unit may set other variables too, `why_incomplete` says why that is not known.
    """

    given: dict[str, Given]
    sources: list[Source]
    errors: list[Diagnostic]
    named: list[str]
    why_incomplete: str = ""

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
    inputs = Inputs({}, [], [], [], unit.inputs.why_incomplete if unit else "")
    if unit:
        for name, (value, at) in unit.inputs.given.items():
            inputs.given[name] = Given(at.source.path, at, value)
    for name, text in workspace.environment.items():
        if name.startswith(_PREFIX):
            inputs.given[name.removeprefix(_PREFIX)] = Given(name, None, text)
    for name in _automatic_files(workspace, directory):
        _read_file(workspace, join(directory, name), inputs, engine)
    if unit:
        _read_extra_arguments(workspace, unit, inputs, engine)
    from_settings = [("var-file", path) for path in var_files]
    for option, text in (*from_settings, *cli):
        if option == "var":
            _read_option(text, inputs)
            continue
        # Each revision has its own copy of a file that git tracks, and shares any other.
        holder = workspace if workspace.exists(text) else workspace.disk
        try:
            holder.read(text)
        except Unreadable as cause:
            raise UsageError(f"--var-file {text}: {cause}") from None
        _read_file(holder, shown_path(text), inputs, engine)
    return inputs


def _read_extra_arguments(workspace: Workspace, unit: Unit, inputs: Inputs, engine: Engine) -> None:
    for option, text in unit.arguments:
        if option == "var":
            name, _, value = text.partition("=")
            inputs.given[name] = Given("extra_arguments", None, value)
        else:
            _read_file(workspace, text, inputs, engine)


def _automatic_files(workspace: Workspace, directory: str) -> list[str]:
    try:
        names = sorted(workspace.file_names(directory))
    except OSError as problem:
        raise UsageError(f"cannot read {directory}: {problem.strerror}") from None
    fixed = [name for name in ("terraform.tfvars", "terraform.tfvars.json") if name in names]
    return fixed + [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]


def _read_option(text: str, inputs: Inputs) -> None:
    name, equals, value = text.partition("=")
    if not equals or not name.replace("-", "_").isidentifier():
        raise UsageError("--var takes NAME=VALUE, with no space around the name")
    inputs.named.append(name)
    inputs.given[name] = Given("--var", None, value)


def _read_file(workspace: Workspace, path: str, inputs: Inputs, engine: Engine) -> None:
    source, (items, errors) = read_config(workspace, path, VARIABLE_FILE)
    inputs.sources.append(source)
    inputs.errors.extend(errors)
    for item in items:
        if isinstance(item, Argument):
            inputs.given[item.name] = Given(source.path, item.header, item.expr)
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
