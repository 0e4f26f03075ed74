"""The whole flow: pick the roots, and then load, merge, evaluate, compare, check and report."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from tfoverride.checks.run import codes, diagnose, require_codes
from tfoverride.compare.actions import Action
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import NO_IMPACT, Impact
from tfoverride.diagnostics import Diagnostic, UsageError
from tfoverride.engines import ENGINES, Engine
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader
from tfoverride.module import discover
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options, View
from tfoverride.records import Record, replace
from tfoverride.report.findings import findings_report, joined
from tfoverride.report.lookup import Selection
from tfoverride.report.model import Report, Since
from tfoverride.roots import select
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.order import callers_first
from tfoverride.roots.settings import Environment
from tfoverride.roots.since import Change
from tfoverride.secrets.exposure import Exposure, Secrets
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.links import NamedByTarget
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from tfoverride.compare.not_judged import Account
    from tfoverride.compare.root_change import RootChange

_Result = TypeVar("_Result")
# Among more modules than this, one is too likely to have a finding.
_FEW_MODULES = 4


class _Finished(Record):
    """What is kept of a root: the result of the work, and what it means for the modules called."""

    # One for each environment that is judged.
    results: list[Any]
    exposures: list[Exposure]
    environments: set[str]
    called: set[str]
    has_values: bool
    engine: str | None


class _Compared(Record):
    """The report on one root at two revisions, and the modules that its old one loads."""

    report: Report
    account: Account
    called_before: Sequence[str] = ()


# Like `map`, but it may share the roots among processes.
Spread: TypeAlias = Callable[[Callable[[str], _Finished], Sequence[str]], Iterable[_Finished]]


class Pipeline:
    """One run over the files as they are or, with `change`, over two revisions of them.

    `--with` and `--without` apply to the module in `patched`.
    """

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str = ".",
        change: Change | None = None,
        spread: Spread = map,
        parsed: ParsedFiles | None = None,
    ) -> None:
        self._parsed = parsed or ParsedFiles()
        unmasked = replace(options, show_secrets=True)
        self._unmasked = partial(Pipeline, workspace, unmasked, patched, change, map, self._parsed)
        if change:
            workspace = NamedByTarget(change.new.workspace)
            options = replace(options, changed_files=change.paths)
        self._loader = Loader(workspace, options, patched, codes, self._parsed)
        self.workspace = self._loader.workspace
        self._spread = spread
        self._secrets = Secrets()
        self._holds_a_root = False
        self._revisions = None
        if change:
            # Only a comparison of two revisions pays for importing their code.
            from tfoverride.compare.pairing import Revisions

            self._revisions = Revisions(change, self._loader)

    def load(self, directory: str, engine: Engine | None = None) -> Configuration:
        """Read, parse and merge a root module and its children, in its first environment."""
        environments = self._loader.setups.environments(directory)
        chosen = next(filter(self._is_chosen, environments), None)
        if chosen is None:
            self._require_environment({each.name for each in environments})
        return self._loader.load(directory, engine, chosen)

    def analyse(self, directory: str) -> Analysis:
        return compare_overrides(self.load(directory))

    def pair(self, root: Configuration) -> RootChange | None:
        """A root with its other revision, if the run has two. Call it before any evaluation."""
        return self._revisions.pair(root) if self._revisions else None

    def check(self, directories: Sequence[str], view: View) -> Report:
        """The findings of these modules."""
        require_codes(view.ignore)
        if len(directories) <= _FEW_MODULES and not self._loader.options.show_secrets:
            # To find the secrets is a good part of the work, and a clean check shows only the
            # names of files. A report with any more in it is made again.
            report = self._unmasked().check(directories, view)
            if report == Report(report.modules, (), since=report.since):
                return report
        report = joined(self.for_each_root(directories, partial(self._check_root, view)))
        return replace(report, since=self._since(len(directories))) if view.only_new else report

    def preview(self, directories: Sequence[str], view: View) -> Report:
        """What the override files of these modules do, with the findings."""
        require_codes(view.ignore)
        selection = Selection(view.only)
        work = partial(self._preview_root, view, selection)
        return _joined(self.for_each_root(directories, work, in_process=bool(view.only)), selection)

    def preview_tree(
        self, directory: str, recursive: bool, view: View, unreadable: list[OSError]
    ) -> Report:
        """The preview of one module, or also of each below it that an override touches.

        With two revisions, it shows what the change does, to each root that it reaches.
        """
        # `check` does not pay for importing all that only a preview needs.
        from tfoverride.report.preview import with_dependents

        # A stack stands for its units.
        recursive |= self.workspace.is_file(os.path.join(directory, discover.STACK_FILE))
        prescan = self._loader.setups.prescan
        if self._revisions:
            report = self._preview_change(directory, recursive, view, unreadable)
            return with_dependents(report, prescan, {module.path for module in report.modules})
        top = prescan.directory_named(directory)
        directories = [top]
        if recursive:
            below = select.modules_below(self.workspace, [top], unreadable)
            directories += select.with_overrides(prescan, below)
        report = with_dependents(self.preview(directories, view).starting_with(top), prescan, set())
        if recursive or any(module.override_files for module in report.modules):
            return report
        elsewhere = select.with_override_files(self.workspace, top)
        return replace(report, elsewhere=tuple(each for each in elsewhere if each != top))

    def _preview_change(
        self, directory: str, recursive: bool, view: View, unreadable: list[OSError]
    ) -> Report:
        from tfoverride.compare.left_over import all_not_judged

        assert self._revisions
        require_codes(view.ignore)
        change = self._revisions.change
        if not change.old.has_directory(self.workspace.real_path(directory)):
            change.new.directory_named(directory)
        top = shown_path(self.workspace.real_path(directory))
        modules = change.modules_below([top], unreadable) if recursive else [top]
        reached = self._revisions.reached(modules) if recursive else {top: Reach.YES}
        counterparts = self._revisions.counterparts
        for name, old_name in counterparts.old_names.items():
            if name in reached or old_name in reached:
                reached |= dict.fromkeys((name, old_name), Reach.YES)
        selection = Selection(view.only)
        work = partial(self._compare_root, view, selection, reached)
        kept = [directory for directory in reached if not change.deletes(directory)]
        compare_kept = partial(self.for_each_root, kept, work, bool(view.only))
        compared = compare_kept()
        # A deleted child is told of by the root that called it.
        told = set(chain.from_iterable(each.called_before for each in compared))
        told -= {*kept, *counterparts.old_names.values()}
        gone = reached.keys() - told - counterparts.old_names.keys()
        if gone := set(filter(counterparts.gone_environments, gone)):
            secrets = self._secrets
            removed = self.for_each_root(gone, work, bool(view.only), counterparts.old)
            # Another root may show what was a secret only in one that is gone.
            compared = (compared if secrets == self._secrets else compare_kept()) + removed
        report = _joined([each.report for each in compared], selection).starting_with(top)
        not_judged = all_not_judged(self._revisions, top, modules, [e.account for e in compared])
        return replace(report, since=replace(self._since(len(modules)), not_judged=not_judged))

    def for_each_revision(
        self, directories: Sequence[str], recursive: bool, work: Callable[[Configuration], _Result]
    ) -> list[_Result]:
        """Work on each root that a preview of these directories loads, at each of its revisions."""
        revisions = self._revisions
        sides = [self._loader, revisions.counterparts.old] if revisions else [self._loader]
        if not recursive:
            roots = [
                root
                for side in sides
                for root in side.setups.prescan.with_stacks_expanded(directories)
            ]
        elif revisions is None:
            roots = select.modules_below(self.workspace, directories, [])
        else:
            reached = revisions.reached(revisions.change.modules_below(directories, []))
            roots = [root for root, reach in reached.items() if reach is Reach.YES]
            for root in reached.keys() - roots:
                if revisions.reads_a_changed_file(self._loader.load(root).unmasked()):
                    roots.append(root)
        if revisions is None:
            return self.for_each_root(roots, work, in_process=True)

        def at_both(root: Configuration) -> list[_Result]:
            change = revisions.pair(root)
            return [work(change.old), work(change.new)]

        deleted = set(filter(revisions.change.deletes, roots))
        pairs = self.for_each_root(set(roots) - deleted, at_both, in_process=True)
        gone = self.for_each_root(deleted, work, True, revisions.counterparts.old)
        return [*chain.from_iterable(pairs), *gone]

    def for_each_root(
        self,
        directories: Iterable[str],
        work: Callable[[Configuration], _Result],
        in_process: bool = False,
        loader: Loader | None = None,
    ) -> list[_Result]:
        """Work on the modules that none of the others calls. The rest are judged through those.

        Each root is let go before the next is loaded, so a result must not refer to it. Unless
        `in_process` is set, `work` may run in a fork, and only its pickled result comes back.
        It runs again for a root that may have shown what turns out to be a secret.
        """
        loader = loader or self._loader
        done: dict[str, _Finished] = {}
        environments: set[str] = set()
        covered: set[str] = set()
        callers_engine: dict[str, Engine] = {}

        def is_root(directory: str) -> bool:
            if directory not in covered or not loader.setups.is_plain_module(directory):
                return True
            revisions = self._revisions
            return bool(revisions and revisions.counterparts.inferred.has_variable_file(directory))

        def loaded_family(directory: str) -> list[str]:
            return [merge.directory for merge in loader.load(directory).merges]

        def finish(directory: str) -> _Finished:
            return self._work_on(work, loader, directory, callers_engine.get(directory))

        spread: Spread = map if in_process else self._spread
        for rank in callers_first(loader.setups.prescan, directories, loaded_family):
            roots = list(filter(is_root, rank))
            for directory, finished in zip(roots, spread(finish, roots), strict=True):
                # The prescan misses a call whose source is computed.
                if not is_root(directory):
                    continue
                done[directory] = finished
                environments |= finished.environments
                if finished.has_values or not loader.options.values:
                    covered.update(finished.called)
                elif finished.engine:
                    # A caller that does not load gives its children no values, so each is a root.
                    callers_engine |= dict.fromkeys(finished.called, ENGINES[finished.engine])
        if loader.options.environment and (environments or not self._revisions):
            # A change may reach only roots that lack an environment which others have.
            self._require_environment(environments | loader.setups.environment_names)
        exposures = [each for finished in done.values() for each in finished.exposures]
        self._secrets = self._secrets.with_those_of(exposures)
        roots = [root for root in done if any(map(self._secrets.may_be_in, done[root].exposures))]
        done.update(zip(roots, spread(finish, roots), strict=True))
        return [result for finished in done.values() for result in finished.results]

    def _work_on(
        self,
        work: Callable[[Configuration], object],
        loader: Loader,
        directory: str,
        engine: Engine | None,
    ) -> _Finished:
        """Work on one root, in each of its environments."""
        environments: Sequence[Environment | None]
        if self._revisions is None:
            environments = [*loader.setups.environments(directory)] or [None]
        elif loader.options.is_old_revision:
            environments = self._revisions.counterparts.gone_environments(directory)
        else:
            environments = self._revisions.counterparts.environments(directory)
        names = {each.name for each in environments if each}
        finished = _Finished([], [], names, set(), False, None)
        for environment in environments:
            if self._is_chosen(environment) or not names:
                self._release_last_root()
                root = loader.load(directory, engine, environment)
                root.redactor.learn(self._secrets)
                finished.results.append(work(root))
                finished.exposures.append(root.redactor.exposure())
                finished.called.update(root.judged_directories)
                finished = replace(
                    finished, has_values=root.has_values, engine=root.root.engine.name
                )
                del root
        return finished

    def _require_environment(self, names: set[str]) -> None:
        """Raises `UsageError` if `--environment` is given, and is none of these."""
        name = self._loader.options.environment
        if name is not None and name not in names:
            hint = f"there are {listing(sorted(names))}" if names else "the settings name none"
            raise UsageError(f"there is no environment `{name}`; {did_you_mean(name, names, hint)}")

    def _is_chosen(self, environment: Environment | None) -> bool:
        name = self._loader.options.environment
        return name is None or (environment is not None and environment.name == name)

    def _check_root(self, view: View, root: Configuration) -> Report:
        analysis, found, replaced = self._judge(view, root, wants_effects=False)
        report = findings_report(root, found)
        return replace(report, stopped_early=bool(analysis.impact.gave_up), replaced=replaced)

    def _preview_root(self, view: View, selection: Selection, root: Configuration) -> Report:
        # `check` does not pay for importing all that only a preview needs.
        from tfoverride.report.preview import preview_report

        analysis, found, replaced = self._judge(view, root, wants_effects=True)
        report = preview_report(analysis, found, view, selection.find_in(root))
        return replace(report, replaced=replaced)

    def _judge(
        self, view: View, root: Configuration, wants_effects: bool
    ) -> tuple[Analysis, list[Diagnostic], tuple[str, ...]]:
        """What a root's overrides do, its findings, and what an edit of them replaces."""
        change = self.pair(root)
        analysis = compare_overrides(root, wants_effects=wants_effects)
        impact = None
        if self._revisions and change and view.replacements:
            from tfoverride.compare.revisions import compare_revisions, edits_an_override

            if edits_an_override(change):
                impact = compare_revisions(change, self._revisions.files_for(root))
        where = "" if root.setup.name == "." else f" in {root.setup.name}"
        effects = impact.effects if impact else ()
        replaced = tuple(each.address + where for each in effects if each.action is Action.REPLACED)
        # Without notes the checks go by a plan only where it may be refused, whatever is edited.
        found = self._diagnose(analysis, change, view, impact if view.notes else None)
        return analysis, found, replaced

    def _compare_root(
        self, view: View, selection: Selection, reached: dict[str, Reach], root: Configuration
    ) -> _Compared:
        from tfoverride.compare.not_judged import account_for, account_without_change
        from tfoverride.report.preview import preview_report

        assert self._revisions
        is_doubtful = reached[root.setup.name] is Reach.PERHAPS
        if is_doubtful and not self._revisions.reads_a_changed_file(probe := root.unmasked()):
            selection.find_in(root)
            return _Compared(Report((), ()), account_without_change(self._revisions, probe))
        change = self._revisions.pair(root)
        impact, analysis = self._revisions.compare(change)
        found = self._diagnose(analysis, change, replace(view, only_new=True), impact)
        only = selection.find_in(change.new)
        if only is not None:
            only += selection.find_in(change.old) or ()
        report = preview_report(
            Analysis(change.new, impact or NO_IMPACT), found, view, only, change
        )
        if is_doubtful and not any(module.has_changes for module in report.modules):
            report = Report((), ())
        account = account_for(self._revisions, change, impact)
        return _Compared(report, account, [merge.directory for merge in change.old.merges])

    def _diagnose(
        self,
        analysis: Analysis,
        change: RootChange | None,
        view: View,
        impact: Impact | None = None,
    ) -> list[Diagnostic]:
        """The findings of a root, and those about its change."""
        if change is None or self._revisions is None:
            return diagnose(analysis, view.ignore, view.notes)
        from tfoverride.checks.change import diagnose_change

        return diagnose_change(
            analysis, change, self._revisions.files_for(change.either), impact, view
        )

    def reads_any(self, directory: str, changed: ChangedFiles) -> bool:
        """Whether the analysis of a root looks at one of the changed files, such as a template."""
        self._release_last_root()
        return changed.touches(self.analyse(directory).configuration.files.looked_at)

    def _since(self, modules: int) -> Since:
        assert self._revisions
        return Since(self._revisions.change.ref, self._revisions.change.commit, modules)

    def _release_last_root(self) -> None:
        """This keeps memory level, however many roots there are."""
        if self._holds_a_root:
            self._parsed.forget_unused()
            # An evaluation refers to itself, and the command runs with the collector off.
            gc.collect(0)
        self._holds_a_root = True


def _joined(reports: Sequence[Report], selection: Selection) -> Report:
    report = joined(reports)
    # The block may be in a file that could not be parsed, and then that is the thing to tell.
    if not report.has_errors:
        selection.require_all_found()
    return report
