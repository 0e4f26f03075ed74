"""From a directory to its configuration, at one revision."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from tfoverride import limits
from tfoverride.engines import Engine
from tfoverride.errors import UsageError
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.project import Project
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options
from tfoverride.roots.settings import Environment
from tfoverride.roots.setup import RootSetups
from tfoverride.values.identity import identity_of
from tfoverride.values.unknown import named
from tfoverride.values.value import Mark, Value, object_value, open_object, tuple_value, unknown
from tfoverride.workspace.base import Workspace


class Loader:
    """Loads the roots of one workspace. They share only the schemas and the parsed files.

    `--with` and `--without` apply to the module in `patched`. `codes` are those that the
    settings may ignore.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str,
        codes: Callable[[], Collection[str]],
        parsed: ParsedFiles,
    ) -> None:
        self.options = options
        self.setups = RootSetups(workspace, options, patched, codes)
        self.workspace = self.setups.prescan.workspace
        self._patched = patched
        self._codes = codes
        self._parsed = parsed
        self._outputs: dict[str, Value | None] = {}
        self._open_dependencies = 0
        # A run over two revisions puts in a function that plans the outputs.
        self.output_values: Callable[[Configuration], Mapping[str, Value]] = output_values

    def over(self, workspace: Workspace, options: Options) -> "Loader":
        """A loader of another revision, which parses again only the files that differ."""
        return Loader(workspace, options, self._patched, self._codes, self._parsed)

    def load(
        self, directory: str, engine: Engine | None = None, environment: Environment | None = None
    ) -> Configuration:
        """Read, parse and merge a root module and its children."""
        setup = self.setups.of(directory, environment, self._outputs_of)
        project = Project(setup.workspace, engine or setup.engine, setup.schemas, self._parsed)
        if setup.assembly:
            project.merge_at(setup.assembly.site(setup.workspace, setup.directory))
        root = project.merge(setup.directory)
        # Finding a module's callers is slow, so we do it only where it may spare a false error.
        if engine is None and any(each.may_need_another_engine for each in project.family(root)):
            callers_engine = self.setups.callers_engine(setup)
            if callers_engine and callers_engine != root.engine:
                return self.load(directory, callers_engine, environment)
        return Configuration(project, root, setup)

    def _outputs_of(self, directory: str) -> Value | None:
        """What a Terragrunt `dependency` reads of a unit, if the files tell."""
        if directory not in self._outputs and self._open_dependencies < limits.MODULE_DEPTH:
            # This ends a cycle of dependencies.
            self._outputs[directory] = None
            self._open_dependencies += 1
            with suppress(UsageError):
                if self.setups.prescan.assembly(directory) and not self.setups.environments(
                    directory
                ):
                    unit = self.load(directory)
                    self._outputs[directory] = as_applied(unit, self.output_values(unit))
            self._open_dependencies -= 1
        return self._outputs.get(directory)


def output_values(unit: Configuration) -> dict[str, Value]:
    """Those that can be evaluated, by name."""
    if not unit.has_values or (unit.setup.unit and unit.setup.unit.why_unknown):
        return {}
    values = {
        target.address.names[0]: unit.after.setting((), target.address, meta_arguments.VALUE)
        for target in unit.root.of_type("output")
    }
    return {name: value for name, value in values.items() if value}


def as_applied(unit: Configuration, outputs: Mapping[str, Value]) -> Value:
    """The outputs as the unit's state has them once it is applied. It has none that is null."""
    shown = unit.setup.name
    directory = unit.workspace.real_path(shown)
    stored = {
        name: _from_state(value, directory, f"the output `{name}` of {shown}")
        for name, value in outputs.items()
        if not value.is_null
    }
    reason = f"only the state of {shown} has this output"
    return open_object(stored, reason, named("dependency", directory))


def _from_state(value: Value, unit: str, output: str) -> Value:
    """Two units may have the same addresses, and the engine's own marks end with the state."""
    marks = value.marks & ~(Mark.SENSITIVE | Mark.EPHEMERAL)
    if value.has(Mark.SENSITIVE):
        marks |= Mark.MASKED
    data = value.data
    if type(data) is tuple:
        value = tuple_value(_from_state(each, unit, output) for each in data)
    elif type(data) is dict:
        value = object_value({key: _from_state(each, unit, output) for key, each in data.items()})
    elif not value.is_known:
        own = identity_of(value)
        reason = f"only the state has {output}"
        if own.after_apply or own.conditions:
            reason = f"{output} may get a new value"
        identity = named(unit, own.digest, bool(own.conditions))
        value = unknown(value.type, reason, identity=identity)
    return value.without().marked(marks)
