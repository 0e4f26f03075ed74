"""From a unit's `terragrunt.hcl` to its files, its inputs and its engine."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from tfoverride.diagnostics import error
from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.module import discover
from tfoverride.options import variable_options
from tfoverride.records import replace
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Block, Item
from tfoverride.terragrunt.config import Body, Config, attributes
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.terragrunt.functions import text_of
from tfoverride.terragrunt.generate import Generate, files_to_generate
from tfoverride.terragrunt.source import Base, ModuleSource, has_configuration
from tfoverride.terragrunt.stack import Component
from tfoverride.terragrunt.unit import Input, Unit, UnitInputs
from tfoverride.terragrunt.working_directory import CopyRules, WorkingDirectory, unit_file
from tfoverride.values.value import NULL, string
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.working_copy import WorkingCopy

_BINARIES = {"terraform": TERRAFORM.name, "tofu": OPENTOFU.name}
# These matter only through what they give the other settings.
_NO_SETTINGS = ("locals", "include", "inputs", "generate")


class UnitReader:
    """Reads one unit. `component` is given if a stack generates it.

    `is_template` tells whether a stack copies the unit elsewhere before it is run.
    """

    def __init__(
        self, files: UnitFiles, component: Component | None, is_template: Callable[[], bool]
    ) -> None:
        self._files = files
        self._component = component
        self._is_template = is_template
        self._components = [*component.around, component] if component else []
        self._remotes = [each.remote for each in self._components if each.remote]
        self._initialised: str | None = None

    def read(self, applies_to: str | None) -> Unit | None:
        """None if the file is only there to be included. `applies_to` beats the unit's source."""
        files, component = self._files, self._component
        path = unit_file(files.workspace, files.directory)
        try:
            if component and component.problem:
                raise component.problem
            assert path
            config = Config.top(files, path, component.written if component else None)
        except Unavailable as cause:
            return self._unreadable(path, applies_to, cause)
        if self._is_only_included(config):
            return None
        copy = self._copy(config, applies_to)
        generated, repeated = files_to_generate(config)
        copy.gaps += repeated
        for generate in generated.values():
            copy.generate(generate)
        inputs = config.inputs
        try:
            arguments = list(_extra_arguments(config, copy.view()))
        except Unavailable as cause:
            arguments = []
            inputs = UnitInputs.unknown_because(str(cause))
        if copy.why_no_variables:
            inputs = UnitInputs.unknown_because(copy.why_no_variables)
        copied = [] if copy.base.directory == files.directory else [files.directory]
        if component and component.template:
            copied.append(component.template.directory)
        engine = _engine(config, generated.values())
        unit = self._unit(copy, inputs, partial(_settings, config, generated), bool(repeated))
        return replace(unit, arguments=arguments, engine=engine, copied=copied)

    def _unreadable(self, path: str | None, applies_to: str | None, cause: Unavailable) -> Unit:
        files, component = self._files, self._component
        if component:
            path = os.path.join(component.stack.directory, discover.STACK_FILE)
        assert path
        at = Span(Source(files.workspace.origin(shown_path(path)), ""), 0, 0)
        if component and component.written:
            at = component.written.at
        copy = WorkingDirectory(
            files.workspace, files.directory, Base(applies_to or files.directory)
        )
        copy.give_up("the unit's configuration", cause, at)
        return self._unit(copy, UnitInputs.unknown_because(str(cause)), dict, bool(cause.error))

    def _unit(
        self,
        copy: WorkingDirectory,
        inputs: UnitInputs,
        own_settings: Callable[[], dict[str, Input]],
        is_broken: bool,
    ) -> Unit:
        files = self._files
        if self._component:
            files.count_as_read(self._component.stack.policy)
        return Unit(
            files.directory,
            copy.view(),
            inputs,
            files.policy,
            lambda: dict(_stack_settings(self._components)) | own_settings(),
            copy.why_unknown,
            is_broken,
            dependencies=files.dependencies,
            remotes=self._remotes,
            download=copy.base.download,
            is_fetched=copy.base.is_fetched,
            initialised=self._initialised,
        )

    def _is_only_included(self, config: Config) -> bool:
        """Older layouts keep the shared settings in a `terragrunt.hcl` above the units."""
        workspace = self._files.workspace
        directory = self._files.directory
        is_own = config.body.blocks("include") or has_configuration(workspace, directory)
        if self._component or is_own:
            return False
        with suppress(Unavailable):
            # Such a file may have a `source` too, which leads to a module only from those units.
            source = self._source(config)
            if source.remote or has_configuration(workspace, source.local):
                return False
        below = discover.walk_modules(workspace, directory, [])
        return any(found != directory and discover.is_unit(names) for found, names in below)

    def _source(self, config: Config) -> ModuleSource:
        source, version = (config.setting(name, "terraform") for name in ("source", "version"))
        value = source.value if source and not source.value.is_null else string(".")
        constraint = text_of(version.value if version else NULL) or ""
        return ModuleSource(self._files.workspace, self._files.directory, value, constraint)

    def _copy(self, config: Config, applies_to: str | None) -> WorkingDirectory:
        """Take the source module, and copy the unit's files over it."""
        workspace = self._files.workspace
        unit = self._files.directory
        at = (config.setting("source", "terraform") or config.body).at
        try:
            rules = _copy_rules(config)
            if applies_to:
                return WorkingDirectory(workspace, unit, Base(applies_to), rules)
            source = self._source(config)
            self._remotes += [source.remote] if source.remote else []
            base = source.base()
            self._files.policy.looked_at.add(base.directory)
            if not workspace.exists(base.directory):
                self._refuse_missing_source(at)
            elif base.directory != unit and not has_configuration(workspace, base.directory):
                raise Unavailable("the source has no configuration files")
        except Unavailable as cause:
            copy = WorkingDirectory(workspace, unit, Base(unit))
            copy.give_up("the base", cause, at)
            return copy
        self._initialised = source.initialised_copy()
        package = None if source.remote else source.package
        return WorkingDirectory(workspace, unit, base, rules, package)

    def _refuse_missing_source(self, at: Span) -> None:
        if self._component.stack.lacks_values if self._component else self._is_template():
            raise Unavailable("a stack copies this unit elsewhere, and the source starts there")
        message = "the unit's `source` names a directory that does not exist"
        raise Unavailable(message, error("terragrunt", message, at, help="correct the path"))


def _engine(config: Config, generated: Iterable[Generate]) -> str | None:
    binary = config.setting("terraform_binary")
    if binary and (engine := _BINARIES.get(os.path.basename(text_of(binary.value) or ""))):
        return engine
    # Terraform cannot encrypt its state.
    return OPENTOFU.name if any(each.encrypts_state for each in generated) else None


def _copy_rules(config: Config) -> CopyRules:
    """A deep merge joins the lists. A shallow one keeps those of the included `terraform` block."""
    include: list[str] = []
    exclude: list[str] = []
    for block in config.blocks("terraform"):
        include += filter(None, block.texts("include_in_copy"))
        exclude += filter(None, block.texts("exclude_from_copy"))
        if block.config.strategy != "deep":
            break
    return CopyRules(include, exclude)


def _extra_arguments(config: Config, view: WorkingCopy) -> Iterator[tuple[str, str]]:
    """The variables for `plan`, as `Options.inputs` has them. Raises `Unavailable`."""
    blocks = (
        each for block in config.blocks("terraform") for each in block.blocks("extra_arguments")
    )
    for block in {each.label: each for each in blocks}.values():
        options = list(_variable_options(block, view))
        names = attributes(block.value("env_vars"))
        if names is None or any(name.startswith(("TF_VAR_", "TF_CLI_ARGS")) for name in names):
            raise Unavailable(f"`env_vars` at {block.at.place} may set variables")
        if options and "plan" in block.texts("commands"):
            yield from options


def _variable_options(block: Body, view: WorkingCopy) -> Iterator[tuple[str, str]]:
    options = list(variable_options(block.texts("arguments")))
    for name in ("required_var_files", "optional_var_files"):
        options += [(name, path) for path in block.texts(name)]
    for option, text in options:
        if option == "var":
            yield option, text
            continue
        if "\0" in text:
            raise Unavailable("`extra_arguments` names an impossible file")
        location = os.path.normpath(os.path.join(view.base, text))
        block.config.files.policy.looked_at.add(location)
        if view.exists(location):
            if not is_inside(real := view.real_path(location), view.base):
                # This refuses a file that is out of bounds.
                block.config.files.source(real)
            yield "var-file", shown_path(location)
        elif option != "optional_var_files":
            raise Unavailable(f"{shown_path(location)}, of `extra_arguments`, does not exist")


def _settings(config: Config, generated: dict[str, Generate]) -> dict[str, Input]:
    settings: dict[str, Input] = {}
    for layer in config.layers:
        items = [item for item in layer.items if item.name not in _NO_SETTINGS]
        if any(item.name == "remote_state" for item in items):
            # Of all blocks, only this one is never merged.
            settings = {k: v for k, v in settings.items() if not k.startswith("remote_state.")}
        settings |= _flattened(layer.config, items, "")
    for name, generate in generated.items():
        for key, value in generate.unread_settings.items():
            settings[f"generate.{name}.{key}"] = Input(value, generate.at)
    for layer in config.layers:
        if (argument := layer.argument("inputs")) and config.inputs.others:
            settings["inputs"] = Input(config.inputs.others, argument.header)
    return settings | {f"inputs.{name}": each for name, each in config.inputs.given.items()}


def _flattened(config: Config, items: Iterable[Item], prefix: str) -> Iterator[tuple[str, Input]]:
    for item in items:
        if isinstance(item, Block):
            header = ".".join((item.type, *item.labels))
            yield from _flattened(config, item.body, f"{prefix}{header}.")
            continue
        name = prefix + item.name
        value = config.files.shared.secrets.of_name(item.name, config.value(item.expr))
        parts = attributes(value) if name in ("remote_state", "values") else None
        if parts is None:
            yield name, Input(value, item.header)
        else:
            yield from ((f"{name}.{key}", Input(each, item.header)) for key, each in parts.items())


def _stack_settings(components: list[Component]) -> Iterator[tuple[str, Input]]:
    """The blocks that generate a unit, where no template is at hand to show what they mean."""
    for component in components:
        if (block := component.written) and component.template is None:
            # Without a problem, an earlier run's copy is read, which may be of any version.
            prefix = "" if component.problem else f"{block.type}.{block.label}."
            yield from _flattened(block.config, block.items, prefix)
