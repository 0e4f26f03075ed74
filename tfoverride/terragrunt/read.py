"""From a unit's `terragrunt.hcl` to its files, its inputs and its engine."""

import os

from tfoverride.diagnostics import error
from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.module import discover
from tfoverride.source import Source, Span
from tfoverride.terragrunt.arguments import extra_arguments
from tfoverride.terragrunt.config import Config
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.terragrunt.functions import text_of
from tfoverride.terragrunt.generate import files_to_generate
from tfoverride.terragrunt.inputs import UnitInputs
from tfoverride.terragrunt.source import Base, find_base, has_configuration
from tfoverride.terragrunt.unit import Unit
from tfoverride.terragrunt.working_directory import WorkingDirectory, is_unit
from tfoverride.workspace.paths import shown_path

_BINARIES = {"terraform": TERRAFORM.name, "tofu": OPENTOFU.name}


def read_unit(files: UnitFiles, applies_to: str | None = None) -> Unit | None:
    """None if the `terragrunt.hcl` is only there to be included. `applies_to` beats its source."""
    path = os.path.join(files.directory, discover.TERRAGRUNT_FILE)
    copy = WorkingDirectory(files.workspace, files.directory)
    try:
        config = Config(files, path, files.directory)
    except Unavailable as cause:
        copy.start_from(Base(applies_to or files.directory))
        copy.lacks("the unit's configuration", cause, Span(Source(shown_path(path), ""), 0, 0))
        inputs = UnitInputs({}, str(cause))
        return Unit(files.directory, copy.view(), inputs, (), None, files.policy.looked_at)
    if _is_only_included(config):
        return None

    if applies_to:
        copy.start_from(Base(applies_to))
    else:
        _start_from_source(copy, config)
    generated = files_to_generate(config)
    for generate in generated:
        copy.generate(generate)
    inputs = config.inputs
    try:
        arguments = list(extra_arguments(config, copy.view()))
    except Unavailable as cause:
        arguments = []
        inputs = UnitInputs({}, str(cause))
    if copy.why_no_variables:
        inputs = UnitInputs({}, copy.why_no_variables)
    engine = _engine(config)
    if engine is None and any(generate.encrypts_state for generate in generated):
        engine = OPENTOFU.name  # Terraform cannot.
    return Unit(files.directory, copy.view(), inputs, arguments, engine, files.policy.looked_at)


def _is_only_included(config: Config) -> bool:
    """Older layouts keep the shared settings in a `terragrunt.hcl` above the units."""
    workspace = config.files.workspace
    directory = config.files.directory
    if config.blocks("include") or has_configuration(workspace, directory):
        return False
    below = (found for found, _ in discover.walk_modules(workspace, directory, []))
    return any(found != directory and is_unit(workspace, found) for found in below)


def _engine(config: Config) -> str | None:
    for layer in reversed(config.layers):
        if argument := layer.argument("terraform_binary"):
            return _BINARIES.get(os.path.basename(text_of(layer.value(argument.expr)) or ""))
    return None


def _start_from_source(copy: WorkingDirectory, config: Config) -> None:
    workspace = config.files.workspace
    unit = config.files.directory
    written = [
        (layer, argument)
        for layer in config.layers
        for block in layer.blocks("terraform")
        if (argument := block.argument("source"))
    ]
    if not written:
        copy.start_from(Base(unit))
        return
    layer, argument = written[-1]
    value = layer.value(argument.expr)
    source = "." if value.is_null else text_of(value)
    try:
        if source is None or "\0" in source:
            raise Unavailable(value.reason or "`source` is no path")
        base = find_base(workspace, unit, source)
        config.files.policy.looked_at.add(base.directory)
        if not workspace.exists(base.directory):
            message = "the unit's `source` names a directory that does not exist"
            copy.refuse(error("terragrunt", message, argument.header, help="correct the path"))
            base = Base(unit)
        elif base.directory != unit and not has_configuration(workspace, base.directory):
            raise Unavailable("the source has no configuration files")
    except Unavailable as cause:
        base = Base(unit)
        copy.lacks("the base", cause, argument.header)
    copy.start_from(base)
