"""The whole flow: for each root, load, merge, evaluate, compare, check and report."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tfoverride.checks.run import diagnose, require_codes
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import NO_IMPACT, Impact
from tfoverride.compare.effects import Action
from tfoverride.diagnostics import Diagnostic
from tfoverride.evaluate.configuration import Configuration
from tfoverride.options import View
from tfoverride.records import Record, replace
from tfoverride.report.findings import findings_report, joined
from tfoverride.report.lookup import Selection
from tfoverride.report.model import Report, Since
from tfoverride.roots import select
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.since import NotJudged
from tfoverride.schedule import Roots, Scope

if TYPE_CHECKING:
    from tfoverride.compare.not_judged import Account
    from tfoverride.compare.root_change import RootChange

# Among more modules than this, one is too likely to have a finding.
_FEW_MODULES = 4
_NOTHING = Report((), ())


class _Judged(Record):
    """The report on one root. With two revisions, also its account, and its old one's modules."""

    report: Report
    account: Account | None = None
    called_before: Sequence[str] = ()


class Pipeline(Roots):
    """What the commands do with the roots of one run."""

    def analyse(self, directory: str) -> Analysis:
        return compare_overrides(self.load(directory))

    def check(self, directories: Sequence[str], view: View, scopes: Sequence[Scope] = ()) -> Report:
        """The findings of these modules, and what is not judged of the change in the `scopes`."""
        require_codes(view.ignore)
        if len(directories) <= _FEW_MODULES and not (scopes or self.loader.options.show_secrets):
            # To find the secrets is a good part of the work, and a clean check shows only the
            # names of files. A report with any more in it is made again.
            report = self.unmasked().check(directories, view)
            if report == Report(report.modules, (), since=report.since):
                return report
        reached = {name: reach for scope in scopes for name, reach in scope.reached.items()}
        work = partial(self._check_root, view, set(directories), reached)
        report = joined([each.report for each in self.each(directories, work)])
        if not view.only_new:
            return report
        judged = self._each_reached(reached, work) if scopes else []
        return replace(report, since=self._since(len(directories), scopes, judged))

    def preview(self, directories: Sequence[str], view: View) -> Report:
        """What the override files of these modules do, with the findings."""
        require_codes(view.ignore)
        selection = Selection(view.only)
        work = partial(self._preview_root, view, selection)
        return _joined(self.each(directories, work, in_process=bool(view.only)), selection)

    def preview_tree(
        self, directory: str, recursive: bool, view: View, unreadable: list[OSError]
    ) -> Report:
        """The preview of one module, or also of each below it that an override touches.

        With two revisions, it shows what the change does, to each root that it reaches.
        """
        # `check` does not pay for importing all that only a preview needs.
        from tfoverride.report.preview import with_dependents

        prescan = self.prescan
        if self.revisions:
            report = self._preview_change(self.scope(directory, recursive, unreadable), view)
            return with_dependents(report, prescan, {module.path for module in report.modules})
        top = prescan.directory_named(directory)
        recursive |= select.is_stack(self.workspace, top)
        directories = [top]
        if recursive:
            below = select.modules_below(self.workspace, [top], unreadable)
            directories += select.with_overrides(prescan, below)
        report = with_dependents(self.preview(directories, view).starting_with(top), prescan, set())
        if recursive or any(module.override_files for module in report.modules):
            return report
        elsewhere = select.with_override_files(self.workspace, top)
        return replace(report, elsewhere=tuple(each for each in elsewhere if each != top))

    def _preview_change(self, scope: Scope, view: View) -> Report:
        require_codes(view.ignore)
        selection = Selection(view.only)
        work = partial(self._compare_root, view, selection, scope.reached)
        judged = self._each_reached(scope.reached, work, in_process=bool(view.only))
        report = _joined([each.report for each in judged], selection).starting_with(scope.top)
        return replace(report, since=self._since(len(scope.modules), [scope], judged))

    def _each_reached(
        self,
        reached: Collection[str],
        work: Callable[[Configuration], _Judged],
        in_process: bool = False,
    ) -> list[_Judged]:
        """Work on the roots that the change reaches, and then on those that it removes."""
        assert self.revisions
        counterparts = self.revisions.counterparts
        kept = [directory for directory in reached if not self.revisions.change.deletes(directory)]
        judged = self.each(kept, work, in_process)
        # A deleted child is told of by the root that called it.
        told = {directory for each in judged for directory in each.called_before}
        told -= {*kept, *counterparts.old_names.values()}
        gone = set(reached) - told - counterparts.old_names.keys()
        if gone := set(filter(counterparts.gone_environments, gone)):
            removed = self.each(gone, work, in_process, counterparts.old)
            # Another root may have shown what was a secret only in one that is gone.
            return self.each(kept, work, in_process) + removed
        return judged

    def _check_root(
        self, view: View, chosen: set[str], reached: dict[str, Reach], root: Configuration
    ) -> _Judged:
        """The findings of a root that is `chosen`, and the account of one that is `reached`."""
        reach = reached.get(root.setup.name)
        report, change = _NOTHING, None
        if reach is None or (root.setup.name in chosen and not root.options.is_old_revision):
            change = self.pair(root)
            analysis, found, replaced = self._judge(view, root, change, wants_effects=False)
            stopped = bool(analysis.impact.gave_up)
            report = replace(findings_report(root, found), stopped_early=stopped, replaced=replaced)
        if reach is None:
            return _Judged(report)
        if account := self._account_if_unchanged(root, reach):
            return _Judged(report, account)
        assert self.revisions
        change = change or self.revisions.pair(root)
        return self._with_account(report, change, self._impact_of(change))

    def _preview_root(self, view: View, selection: Selection, root: Configuration) -> Report:
        # `check` does not pay for importing all that only a preview needs.
        from tfoverride.report.preview import preview_report

        analysis, found, replaced = self._judge(view, root, self.pair(root), wants_effects=True)
        report = preview_report(analysis, found, view, selection.find_in(root))
        return replace(report, replaced=replaced)

    def _judge(
        self, view: View, root: Configuration, change: RootChange | None, wants_effects: bool
    ) -> tuple[Analysis, list[Diagnostic], tuple[str, ...]]:
        """What a root's overrides do, its findings, and what an edit of them replaces."""
        analysis = compare_overrides(root, wants_effects=wants_effects)
        impact = None
        if change and view.replacements:
            from tfoverride.compare.root_change import edits_an_override

            impact = self._impact_of(change) if edits_an_override(change) else None
        where = "" if root.setup.name == "." else f" in {root.setup.name}"
        effects = impact.effects if impact else ()
        replaced = tuple(each.address + where for each in effects if each.action is Action.REPLACED)
        # Without notes the checks go by a plan only where it may be refused, whatever is edited.
        found = self._diagnose(analysis, change, view, impact if view.notes else None)
        return analysis, found, replaced

    def _compare_root(
        self, view: View, selection: Selection, reached: dict[str, Reach], root: Configuration
    ) -> _Judged:
        from tfoverride.report.preview import preview_report

        assert self.revisions
        reach = reached[root.setup.name]
        if account := self._account_if_unchanged(root, reach):
            selection.find_in(root)
            return _Judged(_NOTHING, account)
        change = self.revisions.pair(root)
        impact, analysis = self.revisions.compare(change)
        found = self._diagnose(analysis, change, view._replace(only_new=True), impact)
        only = selection.find_in(change.new)
        if only is not None:
            only += selection.find_in(change.old) or ()
        report = preview_report(
            Analysis(change.new, impact or NO_IMPACT), found, view, only, change
        )
        if reach is Reach.PERHAPS and not any(module.has_changes for module in report.modules):
            report = _NOTHING
        return self._with_account(report, change, impact)

    def _impact_of(self, change: RootChange) -> Impact | None:
        from tfoverride.compare.root_change import compare_revisions

        assert self.revisions
        return compare_revisions(change, self.revisions.files_for(change.either))

    def _account_if_unchanged(self, root: Configuration, reach: Reach) -> Account | None:
        """That of a root which only a path might tie to the change, and none does."""
        from tfoverride.compare.not_judged import account_without_change

        assert self.revisions
        if reach is Reach.YES or self.revisions.reads_a_changed_file(probe := root.unmasked()):
            return None
        return account_without_change(self.revisions, probe)

    def _with_account(self, report: Report, change: RootChange, impact: Impact | None) -> _Judged:
        from tfoverride.compare.not_judged import account_for

        assert self.revisions
        account = account_for(self.revisions, change, impact)
        return _Judged(report, account, [merge.directory for merge in change.old.merges])

    def _diagnose(
        self,
        analysis: Analysis,
        change: RootChange | None,
        view: View,
        impact: Impact | None = None,
    ) -> list[Diagnostic]:
        """The findings of a root, and those about its change."""
        if change is None or self.revisions is None:
            return diagnose(analysis, view.ignore, view.notes)
        from tfoverride.checks.change import diagnose_change

        return diagnose_change(
            analysis, change, self.revisions.files_for(change.either), impact, view
        )

    def reads_any(self, directory: str, changed: ChangedFiles) -> bool:
        """Whether the analysis of a root looks at one of the changed files, such as a template."""
        self.release_last()
        return changed.touches(self.analyse(directory).configuration.files.looked_at)

    def _since(self, modules: int, scopes: Sequence[Scope], judged: Sequence[_Judged]) -> Since:
        assert self.revisions
        accounts = [each.account for each in judged if each.account]
        listed: list[NotJudged] = []
        for scope in scopes:
            from tfoverride.compare.left_over import all_not_judged

            listed += all_not_judged(self.revisions, scope.top, scope.modules, accounts)
        change = self.revisions.change
        return Since(change.ref, change.commit, modules, tuple(dict.fromkeys(listed)))


def _joined(reports: Sequence[Report], selection: Selection) -> Report:
    report = joined(reports)
    # The block may be in a file that could not be parsed, and then that is the thing to tell.
    if not report.has_errors:
        selection.require_all_found()
    return report
