"""From a unit's `terragrunt.hcl` to its files, its inputs and its engine."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tfoverride.diagnostics import error
from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.module import discover
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.terragrunt import source as sources
from tfoverride.terragrunt.arguments import extra_arguments
from tfoverride.terragrunt.config import Config, attributes
from tfoverride.terragrunt.files import Unavailable, UnitFiles
from tfoverride.terragrunt.functions import text_of
from tfoverride.terragrunt.generate import Generate, files_to_generate
from tfoverride.terragrunt.inputs import Input, UnitInputs
from tfoverride.terragrunt.source import Base, has_configuration
from tfoverride.terragrunt.stack import Component
from tfoverride.terragrunt.unit import Unit
from tfoverride.terragrunt.working_directory import CopyRules, WorkingDirectory, unit_file
from tfoverride.values.types import SEQUENCES
from tfoverride.workspace.paths import shown_path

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
        self._copy = WorkingDirectory(files.workspace, files.directory)
        self._why_unknown = ""
        self._components = [*component.around, component] if component else []
        self._remotes = [each.remote for each in self._components if each.remote]
        self._initialised: str | None = None

    def read(self, applies_to: str | None) -> Unit | None:
        """None if the file is only there to be included. `applies_to` beats the unit's source."""
        files, component, copy = self._files, self._component, self._copy
        path = unit_file(files.workspace, files.directory)
        if component:
            files.count_as_read(component.stack.policy)
        try:
            if component and component.problem:
                raise component.problem
            assert path
            config = Config.top(files, path, component.autoinclude if component else None)
        except Unavailable as cause:
            return self._unreadable(path, applies_to, cause)
        if self._is_only_included(config):
            return None
        self._start(config, applies_to)
        generated, repeated = files_to_generate(config)
        for problem in repeated:
            copy.refuse(problem)
        for generate in generated.values():
            copy.generate(generate)
        inputs = config.inputs
        try:
            arguments = list(extra_arguments(config, copy.view()))
        except Unavailable as cause:
            arguments = []
            inputs = UnitInputs.unknown_because(str(cause))
        if copy.why_no_variables:
            inputs = UnitInputs.unknown_because(copy.why_no_variables)
        engine = _engine(config, generated.values())
        copied = [] if copy.base.directory == files.directory else [files.directory]
        if component:
            # An `autoinclude` block may have made the stack read more.
            files.count_as_read(component.stack.policy)
            copied += [component.template.directory] if component.template else []
        return Unit(
            files.directory,
            copy.view(),
            inputs,
            files.policy,
            partial(_settings, config, generated, self._components),
            self._why_unknown,
            is_broken=bool(repeated),
            arguments=arguments,
            engine=engine,
            copied=copied,
            dependencies=files.dependencies,
            remotes=self._remotes,
            download=copy.base.download,
            is_fetched=copy.base.is_fetched,
            initialised=self._initialised,
        )

    def _unreadable(self, path: str | None, applies_to: str | None, cause: Unavailable) -> Unit:
        files, component, copy = self._files, self._component, self._copy
        copy.start_from(Base(applies_to or files.directory))
        if component:
            path = os.path.join(component.stack.directory, discover.STACK_FILE)
        assert path
        at = Span(Source(files.workspace.origin(shown_path(path)), ""), 0, 0)
        if cause.error:
            copy.refuse(cause.error)
        else:
            copy.lacks("the unit's configuration", cause, (component and component.at) or at)
        return Unit(
            files.directory,
            copy.view(),
            UnitInputs.unknown_because(str(cause)),
            files.policy,
            lambda: dict(_stack_settings(self._components)),
            str(cause),
            is_broken=cause.error is not None,
            remotes=self._remotes,
        )

    def _is_only_included(self, config: Config) -> bool:
        """Older layouts keep the shared settings in a `terragrunt.hcl` above the units."""
        workspace = self._files.workspace
        directory = self._files.directory
        if self._component or config.blocks("include") or has_configuration(workspace, directory):
            return False
        if written := config.terraform_setting("source"):
            # Such a file may have a `source` too, which leads to a module only from those units.
            source = text_of(written.value) or ""
            local = os.path.join(directory, source)
            if "\0" in source or sources.remote_of(workspace, directory, source):
                return False
            if has_configuration(workspace, local):
                return False
        below = discover.walk_modules(workspace, directory, [])
        return any(found != directory and discover.is_unit(names) for found, names in below)

    def _start(self, config: Config, applies_to: str | None) -> None:
        """Take the source module, and copy the unit's files over it."""
        workspace = self._files.workspace
        unit = self._files.directory
        written = config.terraform_setting("source")
        source = "." if written is None or written.value.is_null else text_of(written.value)
        at = written.at if written else Span(Source(shown_path(config.path), ""), 0, 0)
        try:
            rules = _copy_rules(config)
            if applies_to:
                self._copy.start_from(Base(applies_to), rules)
                return
            if source is None or "\0" in source:
                raise Unavailable((written and written.value.reason) or "`source` is no path")
            version = config.terraform_setting("version")
            constraint = text_of(version.value) if version else None
            remote = sources.remote_of(workspace, unit, source, constraint or "")
            self._remotes += [remote] if remote else []
            base = sources.find_base(workspace, unit, source, remote)
            self._files.policy.looked_at.add(base.directory)
            if not workspace.exists(base.directory):
                self._refuse_missing_source(at)
            elif base.directory != unit and not has_configuration(workspace, base.directory):
                raise Unavailable("the source has no configuration files")
        except Unavailable as cause:
            self._why_unknown = str(cause)
            self._copy.start_from(Base(unit))
            if cause.error:
                self._copy.refuse(cause.error)
            else:
                self._copy.lacks("the base", cause, at)
            return
        self._initialised = sources.initialised_copy(workspace, unit, source)
        package = None if remote else sources.local_package(unit, source)
        self._copy.start_from(base, rules, package)

    def _refuse_missing_source(self, at: Span) -> None:
        if self._component.stack.lacks_values if self._component else self._is_template():
            raise Unavailable("a stack copies this unit elsewhere, and the source starts there")
        message = "the unit's `source` names a directory that does not exist"
        raise Unavailable(message, error("terragrunt", message, at, help="correct the path"))


def _engine(config: Config, generated: Iterable[Generate]) -> str | None:
    for layer in reversed(config.layers):
        if argument := layer.argument("terraform_binary"):
            name = os.path.basename(text_of(layer.value(argument.expr)) or "")
            if name in _BINARIES:
                return _BINARIES[name]
            break
    # Terraform cannot encrypt its state.
    return OPENTOFU.name if any(each.encrypts_state for each in generated) else None


def _copy_rules(config: Config) -> CopyRules:
    """A deep merge joins the lists. A shallow one keeps those of the included `terraform` block."""
    patterns: dict[str, list[str]] = {"include_in_copy": [], "exclude_from_copy": []}
    for layer in config.layers:
        for block in layer.blocks("terraform"):
            for name, found in patterns.items():
                value = layer.setting(block, name)
                if value.is_null:
                    continue
                if not value.is_wholly_known or value.type.kind not in SEQUENCES:
                    raise Unavailable(f"`{name}` at {block.header.place} is not known")
                found += filter(None, map(text_of, value.data))
            if layer.strategy != "deep":
                return CopyRules(*patterns.values())
    return CopyRules(*patterns.values())


def _settings(
    config: Config, generated: dict[str, Generate], components: list[Component]
) -> dict[str, Input]:
    settings = dict(_stack_settings(components))
    for layer in config.layers:
        items = [item for item in layer.items if item.name not in _NO_SETTINGS]
        if any(item.name == "remote_state" for item in items):
            # Of all blocks, only this one is never merged.
            settings = {k: v for k, v in settings.items() if not k.startswith("remote_state.")}
        settings |= _flattened(layer, items, "")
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
            yield from _flattened(
                config, item.body, f"{prefix}{'.'.join((item.type, *item.labels))}."
            )
        else:
            yield from _flattened_argument(config, item, prefix + item.name)


def _flattened_argument(config: Config, item: Argument, name: str) -> Iterator[tuple[str, Input]]:
    value = config.setting_value(item)
    parts = attributes(value) if name in ("remote_state", "values") else None
    if parts is None:
        yield name, Input(value, item.header)
    else:
        yield from ((f"{name}.{key}", Input(each, item.header)) for key, each in parts.items())


def _stack_settings(components: list[Component]) -> Iterator[tuple[str, Input]]:
    """The blocks that generate a unit, where no template is at hand to show what they mean."""
    for component in components:
        if component.written and component.template is None:
            config, block = component.written
            # Without a problem, an earlier run's copy is read, which may be of any version.
            prefix = "" if component.problem else ".".join((block.type, *block.labels, ""))
            yield from _flattened(config, block.body, prefix)
