"""The flow of `--since` and of the hooks: each root goes through the pipeline at two revisions."""

from collections.abc import Callable, Sequence
from functools import cached_property

from tfoverride.checks.new_findings import new_findings
from tfoverride.checks.run import diagnose, require_codes
from tfoverride.checks.since import CHANGE_CHECKS, setting_name
from tfoverride.compare.analysis import Analysis, compare_overrides
from tfoverride.compare.edits import module_edits
from tfoverride.compare.file_readers import file_readers, may_read
from tfoverride.compare.masking import masked_edits
from tfoverride.compare.revisions import compare_revisions
from tfoverride.compare.root_change import RootChange
from tfoverride.compare.sharing import SharedBases
from tfoverride.diagnostics import Diagnostic, Severity, UsageError, errors_in
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module import discover
from tfoverride.module.load import ParsedFiles
from tfoverride.options import Options, View
from tfoverride.pipeline import Pipeline
from tfoverride.report.findings import findings_report, joined
from tfoverride.report.lookup import Selection
from tfoverride.report.model import Report, Since
from tfoverride.roots.changes import ChangedFiles, Reach
from tfoverride.roots.since import Change
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import GitError
from tfoverride.workspace.links import NamedByTarget
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.snapshot import empty_view


class ChangePipeline:
    """One run over the two sides of a change. The arguments are those of `Pipeline`."""

    def __init__(
        self,
        change: Change,
        options: Options,
        patched: str = ".",
        on_root: Callable[[str], object] | None = None,
    ) -> None:
        self._change = change
        self._files = ChangedFiles(change.new, change.paths)
        self._options = options
        self._patched = patched
        # Both sides share the files that the change leaves alone.
        self._parsed = ParsedFiles()
        workspace = NamedByTarget(change.new.workspace, change.repository.root)
        new_options = options._replace(changed_files=change.paths)
        self.new = Pipeline(workspace, new_options, patched, on_root, self._parsed)
        self._shared_bases = SharedBases(change, self.new.load)

    @cached_property
    def old(self) -> Pipeline:
        return self._old_pipeline(self._change.old.workspace)

    @cached_property
    def _old_with_new_settings(self) -> Pipeline:
        return self._old_pipeline(self._change.old_with_new_settings())

    def _old_pipeline(self, view: Workspace) -> Pipeline:
        workspace = NamedByTarget(view, self._change.repository.root)
        options = self._options._replace(is_old_revision=True)
        return Pipeline(workspace, options, self._patched, None, self._parsed)

    def pair(self, new: Configuration) -> RootChange:
        """Load the old revision of a root, and compare the source of the two."""
        directory = new.setup.name
        if not self.old.workspace.is_directory(directory):
            return self._compare_source(self._empty_like(new), new)
        try:
            old = self.old.load(directory)
            problems = errors_in(old.merge_diagnostics)
            if new.options.values:
                problems += old.inputs.errors
        except GitError:
            raise
        except UsageError as problem:
            return self._source_only(new)._replace(old_problem=str(problem))
        change = self._compare_source(old, new)
        if problems:
            first = problems[0]
            return change._replace(old_problem=f"`{first.code}` at {first.at.span.place}")
        return change

    def _source_only(self, new: Configuration) -> RootChange:
        """The edits of a root whose old settings cannot be used, as far as today's tell."""
        try:
            old = self._old_with_new_settings.load(new.setup.name)
        except GitError:
            raise
        except UsageError:
            return RootChange(self._empty_like(new), new)
        return self._compare_source(old, new)

    def check(self, directories: Sequence[str], view: View, only_new: bool) -> Report:
        """The findings of these modules, with those about the change."""
        require_codes(view.ignore)

        def report_on(new: Configuration) -> Report:
            change = self.pair(new)
            analysis = compare_overrides(new, wants_effects=False)
            report = findings_report(new, self._diagnose(change, analysis, view, only_new))
            return report._replace(stopped_early=bool(analysis.impact.gave_up))

        report = joined(self.new.for_each_root(directories, self._change.new, report_on))
        return report._replace(since=self._since(len(directories))) if only_new else report

    def preview_overrides(self, directories: Sequence[str], view: View) -> Report:
        """What the override files of these modules do, with the findings about the change."""
        # The hook that only checks does not pay for importing all that a preview needs.
        from tfoverride.report.preview import preview_report

        require_codes(view.ignore)

        def report_on(new: Configuration) -> Report:
            change = self.pair(new)
            analysis = compare_overrides(new)
            found = self._diagnose(change, analysis, view, only_new=False)
            return preview_report(analysis, found, view, None)

        return joined(self.new.for_each_root(directories, self._change.new, report_on))

    def preview(
        self, directory: str, recursive: bool, view: View, unreadable: list[OSError]
    ) -> Report:
        """What the change does to one module, or to each root below it that it reaches."""
        require_codes(view.ignore)
        workspace = self._change.new.workspace
        if not self._change.old.workspace.is_directory(directory):
            discover.module_directory(workspace, directory)
        top = shown_path(workspace.real_path(directory))
        modules = self._change.modules_below([top], unreadable) if recursive else [top]
        reached = self._reached(modules) if recursive else {top: Reach.YES}
        selection = Selection(view.only)
        called_before: set[str] = set()

        def report_on(change: RootChange) -> Report:
            called_before.update(merge.directory for merge in change.old.merges)
            report = self._change_report(change, view, selection)
            # It calls a file function, and has turned out to read none of the changed files.
            is_unreached = reached.get(change.new.setup.name) is Reach.PERHAPS
            if is_unreached and not any(module.has_changes for module in report.modules):
                return Report((), ())
            return report

        def report_on_existing(new: Configuration) -> Report:
            name = new.setup.name
            if reached.get(name) is Reach.PERHAPS:
                if not (new.has_values and may_read(file_readers(new), self._files, new)):
                    selection.find_in(new)
                    return Report((), ())
                # Its values were worked out with no knowledge of the old revision's secrets.
                new = self.new.load(name, new.root.engine)
            return report_on(self.pair(new))

        existing = [directory for directory in reached if not self._change.deletes(directory)]
        reports = self.new.for_each_root(existing, self._change.new, report_on_existing)
        # A deleted child is told of by the root that called it.
        if deleted := set(reached) - set(existing) - called_before:
            reports += self.old.for_each_root(
                deleted,
                self._change.old,
                lambda old: report_on(self._compare_source(old, self._empty_like(old))),
            )
        report = joined(reports).starting_with(top)
        if reports and not report.has_errors:
            selection.require_all_found()
        return report._replace(since=self._since(len(modules)))

    def edits_hidden_by(self, files: Sequence[str], directories: Sequence[str]) -> list[str]:
        """The names of the edited settings that one of these override files masks."""

        def names_in(new: Configuration) -> list[str]:
            names = []
            for edit in self.pair(new).masked:
                if any(use.entry and use.entry.file in files for use in edit.overridden):
                    names.append(setting_name(edit.target.address, edit.slot))
            return names

        found = self.new.for_each_root(directories, self._change.new, names_in)
        return list(dict.fromkeys(name for names in found for name in names))

    def _reached(self, modules: Sequence[str]) -> dict[str, Reach]:
        # A variable file of the command line applies to every root.
        real_path = self._change.new.workspace.real_path
        for option, text in self._options.inputs:
            if option == "var-file" and real_path(text) in self._change.paths:
                return dict.fromkeys(modules, Reach.YES)
        return self._change.reached(modules)

    def _compare_source(self, old: Configuration, new: Configuration) -> RootChange:
        new.redactor.share_secrets_with(old.redactor)
        modules = module_edits(old, new)
        masked = masked_edits(old, new, modules)
        sharers = [self._shared_bases.sharers(new, edit) for edit in masked]
        return RootChange(old, new, modules, masked, sharers)

    def _change_report(self, change: RootChange, view: View, selection: Selection) -> Report:
        # The hooks do not pay for importing all that a preview of a change needs.
        from tfoverride.report.since import change_report

        change = change._replace(
            absent_submodules=self._change.absent_submodules(change.new.setup.name)
        )
        impact = compare_revisions(change, self._files)
        analysis = compare_overrides(change.new, wants_effects=False)
        if impact:
            # What the change breaks counts, whether or not an override is near.
            found_by_either = [*impact.failures, *analysis.impact.failures]
            failures = list({(each.span, each.kind): each for each in found_by_either}.values())
            gave_up = analysis.impact.gave_up or impact.gave_up
            analysis = Analysis(
                change.new, analysis.impact._replace(failures=failures, gave_up=gave_up)
            )
        found = self._diagnose(change, analysis, view, only_new=True)
        only = selection.find_in(change.new)
        if only is not None:
            only += selection.find_in(change.old) or ()
        return change_report(change, impact, found, view, only)

    def _diagnose(
        self, change: RootChange, analysis: Analysis, view: View, only_new: bool
    ) -> list[Diagnostic]:
        of_change = [found for check in CHANGE_CHECKS for found in check(change)]
        wants_notes = view.notes or change.new.options.fail_on is Severity.NOTE
        if only_new and not wants_notes:
            of_change = [found for found in of_change if found.severity is not Severity.NOTE]
        found = diagnose(analysis, view.ignore, view.notes, of_change)
        standing = set(found) - set(of_change) - set(errors_in(found))
        if not (only_new and standing):
            return found
        had = diagnose(compare_overrides(change.old, wants_effects=False), view.ignore, wants_notes)
        return list(new_findings(change.old, had, change.new, found))

    def _empty_like(self, other: Configuration) -> Configuration:
        """A module with no files, in the place of a root that only the other side has."""
        disk = other.workspace.disk
        view = empty_view(disk, self._change.repository, disk.real_path(other.setup.name))
        options = Options(values=other.options.values, show_secrets=other.options.show_secrets)
        return Pipeline(view, options).load(other.setup.name, other.root.engine)

    def _since(self, modules: int) -> Since:
        return Since(self._change.ref, self._change.commit, modules)
