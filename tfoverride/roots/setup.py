"""How each root is loaded: the one place where the command line and the settings meet."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import TYPE_CHECKING

from tfoverride.engines import OPENTOFU, Engine
from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.options import Options
from tfoverride.providers.schema import Schemas
from tfoverride.providers.schema_file import SchemaFile
from tfoverride.records import Record, replace
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.select import callers_below
from tfoverride.roots.settings import Environment, NamedPath, Settings, SettingsFile
from tfoverride.terragrunt.unit import Unit
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, join, shown_path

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
        # This reads the whole repository.
        self._callers_below = cache(partial(callers_below, self.prescan))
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
            options = options._replace(engine=options.engine or assembly.unit.engine)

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
        """The engine of the roots that call a module for which nothing names one, if they agree."""
        if setup.options.engine or discover.suggested_engine(setup.workspace, setup.directory):
            return None
        workspace = self.prescan.workspace
        repository = workspace.repository(setup.name)
        try:
            callers = self._callers_below(repository.root if repository else ".")
            own = callers.get(workspace.real_path(setup.name), ())
            engines = {self.of(shown_path(caller)).engine for caller in own if not callers[caller]}
        except UsageError:
            return None  # Wrong settings elsewhere are no reason to fail here.
        return engines.pop() if len(engines) == 1 else None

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
    return options._replace(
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


def with_trial_files(workspace: Workspace, directory: str, options: Options) -> Workspace:
    """`workspace`, with the options' files copied into `directory` or deleted from it."""
    if not (options.with_files or options.without_files):
        return workspace
    if options.is_old_revision and not workspace.is_directory(directory):
        return workspace
    real = workspace.real_path(discover.module_directory(workspace, directory))
    removed = []
    for pattern in options.without_files:
        names = _matching(workspace, real, pattern, must_match=not options.is_old_revision)
        removed += [os.path.join(real, name) for name in names]
    # OpenTofu reads every name that Terraform does, and a `.tofu` file chooses it.
    engine = discover.named_engine(workspace, options.engine) or OPENTOFU
    laid = {}
    for path in options.with_files:
        for file in _files_at(workspace.disk, path, engine):
            laid[os.path.join(real, os.path.basename(file))] = LaidFile(workspace.disk, file)
    return Overlay(workspace, laid, removed)


def _matching(workspace: Workspace, directory: str, pattern: str, must_match: bool) -> list[str]:
    overrides = sorted(filter(discover.is_override, workspace.file_names(directory)))
    wanted = os.path.basename(pattern)
    names = [name for name in overrides if name == wanted or fnmatchcase(name, wanted)]
    if must_match and not names:
        known = listing(overrides) or "none"
        raise UsageError(f"--without {pattern}: no such override file; there are: {known}")
    return names


def _files_at(disk: Workspace, path: str, engine: Engine) -> list[str]:
    """A directory stands for all its configuration files."""
    shown = shown_path(path)
    if not disk.exists(path):
        raise UsageError(f"--with {path}: no such file or directory")
    if not disk.is_directory(path):
        if not discover.is_override(os.path.basename(shown), engine):
            raise UsageError(
                f"--with {path}: the engine would not read this name as an override file; "
                "it must be `override.tf` or end in `_override.tf`"
            )
        return [shown]
    names = [name for name in disk.file_names(path) if discover.split_name(name, engine)]
    if not names:
        below = [directory for directory, _ in discover.walk_modules(disk, shown, [])]
        hint = f"; try {listing(below, 3)}" if below else ""
        raise UsageError(f"--with {path}: the directory has no configuration files{hint}")
    return [join(shown, name) for name in names]
