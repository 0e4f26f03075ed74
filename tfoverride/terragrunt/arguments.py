"""The variables that a unit's `extra_arguments` give to `plan`."""

import os
from collections.abc import Iterator

from tfoverride.options import variable_options
from tfoverride.syntax.body import Block
from tfoverride.terragrunt.config import Config, attributes
from tfoverride.terragrunt.files import Unavailable
from tfoverride.terragrunt.functions import text_of
from tfoverride.values.types import SEQUENCES
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.working_copy import WorkingCopy


def extra_arguments(unit: Config, view: WorkingCopy) -> Iterator[tuple[str, str]]:
    """As `Options.inputs` has them. Raises `Unavailable` if any variable may get an unknown."""
    blocks: dict[tuple[str, ...], tuple[Config, Block]] = {}
    for layer in unit.layers:
        for terraform in layer.blocks("terraform"):
            blocks |= {each.labels: (layer, each) for each in terraform.blocks("extra_arguments")}
    for layer, block in blocks.values():
        options = list(_options(layer, block, view))
        _require_no_variables_in_environment(layer, block)
        if options and "plan" in _texts(layer, block, "commands"):
            yield from options


def _options(config: Config, block: Block, view: WorkingCopy) -> Iterator[tuple[str, str]]:
    for option, text in variable_options(_texts(config, block, "arguments")):
        if option == "var":
            yield option, text
        else:
            yield from _var_file(config, view, text, is_required=True)
    for path in _texts(config, block, "required_var_files"):
        yield from _var_file(config, view, path, is_required=True)
    for path in _texts(config, block, "optional_var_files"):
        yield from _var_file(config, view, path, is_required=False)


def _var_file(
    config: Config, view: WorkingCopy, path: str, is_required: bool
) -> Iterator[tuple[str, str]]:
    if "\0" in path:
        raise Unavailable("`extra_arguments` names an impossible file")
    location = os.path.normpath(os.path.join(view.base, path))
    config.files.policy.looked_at.add(location)
    if not view.exists(location):
        if is_required:
            raise Unavailable(f"{shown_path(location)}, of `extra_arguments`, does not exist")
        return
    real = view.real_path(location)
    if not is_inside(real, view.base):
        # This refuses a file that is out of bounds.
        config.files.source(real)
    yield "var-file", shown_path(location)


def _require_no_variables_in_environment(config: Config, block: Block) -> None:
    names = attributes(config.setting(block, "env_vars"))
    if names is None or any(name.startswith(("TF_VAR_", "TF_CLI_ARGS")) for name in names):
        raise Unavailable(f"`env_vars` at {block.header.place} may set variables")


def _texts(config: Config, block: Block, name: str) -> list[str]:
    value = config.setting(block, name)
    if value.is_null:
        return []
    if not value.is_wholly_known or value.type.kind not in SEQUENCES:
        raise Unavailable(f"`{name}` of the `extra_arguments` at {block.header.place} is not known")
    return [text for text in map(text_of, value.data) if text is not None]
