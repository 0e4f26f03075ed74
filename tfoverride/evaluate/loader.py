"""From a directory to its configuration, at one revision."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from tfoverride import limits
from tfoverride.diagnostics import UsageError
from tfoverride.engines import Engine
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.outputs import as_applied, output_values
from tfoverride.merge.project import Project
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options
from tfoverride.roots.settings import Environment
from tfoverride.roots.setup import RootSetups
from tfoverride.values.value import Value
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
