"""How each root is loaded: the one place where the command line and the settings meet."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from tfoverride.diagnostics import UsageError
from tfoverride.engines import Engine
from tfoverride.module import discover
from tfoverride.module.patch import with_trial_files
from tfoverride.options import Options
from tfoverride.providers.schema import Schemas
from tfoverride.providers.schema_file import SchemaFile
from tfoverride.records import Record, replace
from tfoverride.roots.callers_engine import CallersEngines
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.settings import Environment, NamedPath, Settings, SettingsFile
from tfoverride.terragrunt.unit import Unit
from tfoverride.wording import did_you_mean
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import is_inside, shown_path

# Only a run that meets a patch or a unit pays for importing what assembles them.
if TYPE_CHECKING:
    from tfoverride.roots.assembly import Assembly
    from tfoverride.terragrunt.files import OutputsOf


class RootSetup(Record):
    """Where one root is read from, and with which options.

    `name` is the directory that the user names, and `directory` the one that `workspace` has the
    module in. They differ for a patch directory and for a Terragrunt unit with a source.
    """

    name: str
    directory: str
    workspace: Workspace
    options: Options
    engine: Engine
    schemas: Schemas
    settings_file: SettingsFile | None
    assembly: Assembly | None
    environment: Environment | None

    @property
    def is_patch(self) -> bool:
        return self.assembly is not None and self.assembly.is_patch

    @property
    def unit(self) -> Unit | None:
        return self.assembly.unit if self.assembly else None

    def ignored_codes(self, path: str) -> set[str]:
        """What the settings ignore in a file: for this root, and for the module that holds it."""
        if self.settings_file is None:
            return set()
        codes = set()
        for directory in (self.name, os.path.dirname(path) or "."):
            settings = self.settings_file.for_module(self.workspace.real_path(directory))
            codes |= {ignored.code for ignored in settings.ignore}
        return codes


class RootSetups:
    """The setups of one run. `--with` and `--without` apply to the module in `patched`.

    `codes` are those that the settings may ignore.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str,
        codes: Callable[[], Collection[str]],
    ) -> None:
        self._options = options
        self._codes = codes
        self._patched = workspace.real_path(patched)
        # An assembled module gets the trial files last, so that they reach its base's files too.
        self._patches_assembly = bool(
            (options.with_files or options.without_files)
            and Prescan(workspace, options).assembly(self._patched)
        )
        if not self._patches_assembly:
            workspace = with_trial_files(workspace, patched, options)
        self.prescan = Prescan(workspace, options)
        self._callers_engines = CallersEngines(self.prescan, lambda root: self.of(root).engine)
        self._schemas: dict[str | None, Schemas] = {None: Schemas()}
        if options.schema:
            self._schemas[options.schema] = Schemas.load(workspace.disk, options.schema)

    def is_plain_module(self, directory: str) -> bool:
        """Whether the directory is as a root what it is to a module that calls it."""
        assembly = self.prescan.assembly(self.prescan.workspace.real_path(directory))
        return assembly is None and not self.environments(directory)

    @property
    def environment_names(self) -> set[str]:
        """All those in the settings file of the directory that the run starts from."""
        settings_file = self.prescan.settings_file(self._patched)
        tables = settings_file.modules if settings_file else ()
        return {each.name for table in tables for each in table.settings.environments}

    def environments(self, directory: str) -> list[Environment]:
        """Those that the settings give a root, and whose files it has."""
        real = self.prescan.workspace.real_path(directory)
        settings_file = self.prescan.settings_file(real)
        listed = settings_file.for_module(real).environments if settings_file else ()
        return [
            environment
            for environment in listed
            if all(self.has(file) for file in environment.var_files if file.is_per_module)
        ]

    def has(self, file: NamedPath) -> bool:
        """Whether this revision has the file, or else the disk has and git ignores it."""
        workspace = self.prescan.workspace
        if workspace.is_file(file.path):
            return True
        return workspace.disk.is_file(file.path) and workspace.is_ignored(file.path)

    def of(
        self,
        directory: str,
        environment: Environment | None = None,
        outputs_of: OutputsOf | None = None,
    ) -> RootSetup:
        """Raises `UsageError` for a wrong directory or wrong settings."""
        workspace = self.prescan.workspace
        name = self.prescan.directory_named(directory)
        real = workspace.real_path(name)
        settings_file = self.prescan.settings_file(real)
        settings = Settings()
        if settings_file:
            self._require_codes(settings_file)
            settings = settings_file.for_module(real)
        if environment:
            var_files = (*(settings.var_files or ()), *environment.var_files)
            settings = replace(
                settings, var_files=var_files, workspace=environment.workspace or settings.workspace
            )
        assembly = self.prescan.assembly(real, outputs_of)
        options = _with_settings(self._options, settings, workspace, workspace.top(real))
        if assembly and assembly.unit:
            options = replace(options, engine=options.engine or assembly.unit.engine)

        directory = name
        if assembly:
            workspace = assembly.workspace
            directory = shown_path(assembly.workspace.base)
            if self._patches_assembly and real == self._patched:
                workspace = with_trial_files(workspace, directory, options)
        if settings.workspace and not workspace.environment.get("TF_WORKSPACE"):
            variables = {**workspace.environment, "TF_WORKSPACE": settings.workspace}
            workspace = Overlay(workspace, {}, environment=variables)
        engine = discover.choose_engine(workspace, directory, options.engine)
        lock_file = os.path.join(directory, discover.LOCK_FILE)
        schemas = self._schemas_in(options.schema, settings).with_lock_file(workspace, lock_file)
        return RootSetup(
            name,
            directory,
            workspace,
            options,
            engine,
            schemas,
            settings_file,
            assembly,
            environment,
        )

    def callers_engine(self, setup: RootSetup) -> Engine | None:
        """The engine of the roots that call a module for which nothing else names one."""
        if setup.options.engine or discover.suggested_engine(setup.workspace, setup.directory):
            return None
        return self._callers_engines.of(setup.name)

    def _schemas_in(self, path: str | None, settings: Settings) -> Schemas:
        if path and path not in self._schemas:
            # The file of `--schema` is loaded already.
            assert settings.schema
            workspace = self.prescan.workspace
            holder = workspace if workspace.exists(path) else workspace.disk
            given = SchemaFile.load(holder, path, f"{settings.schema.place}: `schema` names")
            self._schemas[path] = Schemas(given)
        return self._schemas[path]

    def _require_codes(self, settings_file: SettingsFile) -> None:
        for code, place in settings_file.ignored_codes:
            if code not in self._codes():
                hint = did_you_mean(code, self._codes(), "`tfoverride rules` lists the names")
                raise UsageError(f"{place}: there is no rule or check `{code}`; {hint}")


def _with_settings(options: Options, settings: Settings, workspace: Workspace, top: str) -> Options:
    """The command line beats the environment, which beats the file."""
    engine = discover.named_engine(workspace, options.engine)
    schema = options.schema or None
    if schema is None and settings.schema:
        schema = _existing_file(workspace, top, "schema", settings.schema)
    var_files = [
        _existing_file(workspace, top, "var-files", each) for each in settings.var_files or ()
    ]
    return replace(
        options,
        engine=engine.name if engine else settings.engine,
        schema=schema,
        fail_on=options.fail_on or settings.fail_on,
        var_files=var_files,
    )


def _existing_file(workspace: Workspace, top: str, key: str, named: NamedPath) -> str:
    shown = shown_path(named.path)
    # A file that git does not track is read from the disk.
    holder = workspace if workspace.is_file(named.path) else workspace.disk
    if not holder.is_file(named.path):
        raise UsageError(f"{named.place}: `{key}` names {shown}, which is no file")
    # The reader of the settings saw no link that `{name}` leads to, nor one on the disk alone.
    real = holder.real_path(named.path)
    if real != named.path and (not is_inside(real, top) or ".git" in real.lower().split(os.sep)):
        raise UsageError(f"{named.place}: `{key}` names {shown}, which is outside the repository")
    return shown
