"""The whole flow: for each root, load, merge, evaluate, compare, check and report."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from tfoverride.checks.run import diagnose, require_codes
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.comparison import NO_IMPACT, Impact
from tfoverride.compare.effects import Action
from tfoverride.diagnostics import Diagnostic
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module import discover
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options, View
from tfoverride.records import Record, replace
from tfoverride.report.findings import findings_report, joined
from tfoverride.report.lookup import Selection
from tfoverride.report.model import Report, Since
from tfoverride.roots import select
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.since import Change
from tfoverride.schedule import Roots, Spread
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from tfoverride.compare.not_judged import Account
    from tfoverride.compare.root_change import RootChange

# Among more modules than this, one is too likely to have a finding.
_FEW_MODULES = 4


class _Compared(Record):
    """The report on one root at two revisions, and the modules that its old one loads."""

    report: Report
    account: Account
    called_before: Sequence[str] = ()


class Pipeline:
    """What the commands do with the `Roots` of one run. It takes the same arguments."""

    def __init__(
        self,
        workspace: Workspace,
        options: Options,
        patched: str = ".",
        change: Change | None = None,
        spread: Spread = map,
        parsed: ParsedFiles | None = None,
    ) -> None:
        parsed = parsed or ParsedFiles()
        self.roots = Roots(workspace, options, patched, change, spread, parsed)
        unmasked = replace(options, show_secrets=True)
        self._unmasked = partial(Pipeline, workspace, unmasked, patched, change, map, parsed)
        self.workspace = self.roots.workspace
        self._loader = self.roots.loader
        self._revisions = self.roots.revisions

    def analyse(self, directory: str) -> Analysis:
        return compare_overrides(self.roots.load(directory))

    def check(self, directories: Sequence[str], view: View) -> Report:
        """The findings of these modules."""
        require_codes(view.ignore)
        if len(directories) <= _FEW_MODULES and not self._loader.options.show_secrets:
            # To find the secrets is a good part of the work, and a clean check shows only the
            # names of files. A report with any more in it is made again.
            report = self._unmasked().check(directories, view)
            if report == Report(report.modules, (), since=report.since):
                return report
        report = joined(self.roots.each(directories, partial(self._check_root, view)))
        return replace(report, since=self._since(len(directories))) if view.only_new else report

    def preview(self, directories: Sequence[str], view: View) -> Report:
        """What the override files of these modules do, with the findings."""
        require_codes(view.ignore)
        selection = Selection(view.only)
        work = partial(self._preview_root, view, selection)
        return _joined(self.roots.each(directories, work, in_process=bool(view.only)), selection)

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
        compare_kept = partial(self.roots.each, kept, work, bool(view.only))
        compared = compare_kept()
        # A deleted child is told of by the root that called it.
        told = set(chain.from_iterable(each.called_before for each in compared))
        told -= {*kept, *counterparts.old_names.values()}
        gone = reached.keys() - told - counterparts.old_names.keys()
        if gone := set(filter(counterparts.gone_environments, gone)):
            secrets = self.roots.secrets
            removed = self.roots.each(gone, work, bool(view.only), counterparts.old)
            # Another root may show what was a secret only in one that is gone.
            compared = (compared if secrets == self.roots.secrets else compare_kept()) + removed
        report = _joined([each.report for each in compared], selection).starting_with(top)
        not_judged = all_not_judged(self._revisions, top, modules, [e.account for e in compared])
        return replace(report, since=replace(self._since(len(modules)), not_judged=not_judged))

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
        change = self.roots.pair(root)
        analysis = compare_overrides(root, wants_effects=wants_effects)
        impact = None
        if self._revisions and change and view.replacements:
            from tfoverride.compare.root_change import compare_revisions, edits_an_override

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
        self.roots.release_last()
        return changed.touches(self.analyse(directory).configuration.files.looked_at)

    def _since(self, modules: int) -> Since:
        assert self._revisions
        return Since(self._revisions.change.ref, self._revisions.change.commit, modules)


def _joined(reports: Sequence[Report], selection: Selection) -> Report:
    report = joined(reports)
    # The block may be in a file that could not be parsed, and then that is the thing to tell.
    if not report.has_errors:
        selection.require_all_found()
    return report
