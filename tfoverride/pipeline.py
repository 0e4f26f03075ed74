"""The whole flow: pick the roots, and then load, merge, evaluate, compare, check and report."""

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tfoverride.checks.pages import CODES
from tfoverride.checks.run import diagnose, require_codes
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.engines import ENGINES, Engine
from tfoverride.evaluate.configuration import Configuration
from tfoverride.merge.project import Project
from tfoverride.module import discover
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options, View
from tfoverride.report.findings import findings_report, joined
from tfoverride.report.lookup import Selection
from tfoverride.report.model import Report
from tfoverride.roots import select
from tfoverride.roots.changes import ChangedFiles
from tfoverride.roots.order import callers_first, uncalled
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.setup import RootSetups
from tfoverride.secrets.redactor import Redactor
from tfoverride.workspace.base import Workspace

_Result = TypeVar("_Result")


class _Finished(NamedTuple):
    """What is kept of a root: the result of the work, and what it means for the modules called."""

    result: Any
    called: list[str]
    has_values: bool
    engine_name: str


# Does some work on many roots at once, in other processes. It may leave out any root.
Spread: TypeAlias = Callable[[Callable[[str], _Finished], Sequence[str]], Mapping[str, _Finished]]


class Pipeline:
    """One run over one workspace. Its roots share only the schemas and the parsed files.

    `--with` and `--without` apply to the module in `patched`. `on_root` is told of each root
    as the work on it starts. `spread` shares out the roots of `check` and `preview`.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str = ".",
        on_root: Callable[[str], object] | None = None,
        parsed: ParsedFiles | None = None,
        spread: Spread | None = None,
    ) -> None:
        self.options = options
        self._setups = RootSetups(workspace, options, patched, CODES)
        self.workspace = self._setups.prescan.workspace
        self._on_root = on_root
        self._parsed = parsed or ParsedFiles()
        self._spread = spread
        self._holds_a_root = False

    def load(self, directory: str, engine: Engine | None = None) -> Configuration:
        """Read, parse and merge a root module and its children."""
        setup = self._setups.of(directory)
        project = Project(setup.workspace, engine or setup.engine, setup.schemas, self._parsed)
        root = project.merge(setup.directory)
        # Finding a module's callers is slow, so we do it only where it may spare a false error.
        if engine is None and any(each.may_need_another_engine for each in project.family(root)):
            callers_engine = self._setups.callers_engine(setup)
            if callers_engine and callers_engine != root.engine:
                return self.load(directory, callers_engine)
        redactor = Redactor(project, root, self.options.show_secrets)
        return Configuration(project, root, setup, redactor)

    def analyse(self, directory: str) -> Analysis:
        return compare_overrides(self.load(directory))

    def for_each_root(
        self,
        directories: Iterable[str],
        prescan: Prescan,
        work: Callable[[Configuration], _Result],
        spread: Spread | None = None,
    ) -> list[_Result]:
        """Work on the modules that none of the others calls. The rest are judged through those.

        Each root is let go before the next is loaded, so a result must not refer to it. With
        `spread`, `work` may run in another process, so it must have no effect but its result.
        """
        results: list[_Result] = []
        covered: set[str] = set()
        callers_engine: dict[str, Engine] = {}
        ordered = callers_first(prescan, directories, self._loaded_family)
        ready: Mapping[str, _Finished] = {}
        if spread and len(ordered) > 1:
            ready = spread(partial(self._work_on, work), uncalled(prescan, ordered))
        for directory in ordered:
            if directory in covered and self._setups.is_plain_module(directory):
                continue
            if directory in ready and directory not in callers_engine:
                finished = ready[directory]
            else:
                if self._on_root:
                    self._on_root(directory)
                finished = self._work_on(work, directory, callers_engine.get(directory))
            results.append(finished.result)
            if finished.has_values or not self.options.values:
                covered.update(finished.called)
            else:
                # A caller that does not load gives its children no values, so each is a root.
                callers_engine |= dict.fromkeys(finished.called, ENGINES[finished.engine_name])
        return results

    def _work_on(
        self, work: Callable[[Configuration], object], directory: str, engine: Engine | None = None
    ) -> _Finished:
        if self._holds_a_root:
            self._release()
        self._holds_a_root = True
        configuration = self.load(directory, engine)
        result = work(configuration)
        called = list(configuration.judged_directories)
        return _Finished(result, called, configuration.has_values, configuration.root.engine.name)

    def check(self, directories: Iterable[str], prescan: Prescan, view: View) -> Report:
        """The findings of these modules."""
        require_codes(view.ignore)

        def report_on(configuration: Configuration) -> Report:
            analysis = compare_overrides(configuration)
            report = findings_report(configuration, diagnose(analysis, view.ignore, view.notes))
            return report._replace(stopped_early=bool(analysis.impact.gave_up))

        return joined(self.for_each_root(directories, prescan, report_on, self._spread))

    def preview(self, directories: Iterable[str], prescan: Prescan, view: View) -> Report:
        """The findings of these modules, with their overridden blocks and the effects."""
        # `check` does not pay for importing all that only a preview needs.
        from tfoverride.report.preview import preview_report

        require_codes(view.ignore)
        selection = Selection(view.only)

        def report_on(configuration: Configuration) -> Report:
            analysis = compare_overrides(configuration)
            diagnostics = diagnose(analysis, view.ignore, view.notes)
            return preview_report(analysis, diagnostics, view, selection.find_in(configuration))

        # A selection remembers what it has found, which it could not do in another process.
        spread = None if view.only else self._spread
        report = joined(self.for_each_root(directories, prescan, report_on, spread))
        # The block may be in a file that could not be parsed, and then that is the thing to tell.
        if not report.has_errors:
            selection.require_all_found()
        return report

    def preview_tree(
        self, directory: str, recursive: bool, view: View, unreadable: list[OSError]
    ) -> Report:
        """The preview of one module, or also of every module below it that an override touches."""
        top = discover.module_directory(self.workspace, directory)
        prescan = self._setups.prescan
        directories = [top]
        if recursive:
            below = select.modules_below(self.workspace, [top], unreadable)
            directories += select.with_overrides(prescan, below)
        report = self.preview(directories, prescan, view).starting_with(top)
        if recursive or any(module.override_files for module in report.modules):
            return report
        return report._replace(elsewhere=tuple(select.with_override_files(self.workspace, top)))

    def reads_any(self, directory: str, changed: ChangedFiles) -> bool:
        """Whether the analysis of a root looks at one of the changed files, such as a template."""
        looked_at = self.analyse(directory).configuration.files.looked_at
        self._release()
        return changed.touches(looked_at)

    def _loaded_family(self, directory: str) -> list[str]:
        return [merge.directory for merge in self.load(directory).merges]

    def _release(self) -> None:
        """Free the last root, which keeps memory level however many there are."""
        self._holds_a_root = False
        self._parsed.forget_unused()
        # An evaluation refers to itself, and the command runs with the collector off.
        gc.collect(0)
