"""The findings of a root at two revisions: those about the change, and those that it brings."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from tfoverride.checks.definition import Check, Sides
from tfoverride.checks.run import OF_CHANGE, diagnose, files_for_sides, run_checks
from tfoverride.compare.analysis import Analysis, compare_overrides, has_guards
from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import EditedBlock
from tfoverride.compare.root_change import RootChange, compare_revisions
from tfoverride.diagnostics import Diagnostic, Severity, errors_in
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.failures import FailureKind
from tfoverride.evaluate.meta_arguments import SOURCE, VERSION
from tfoverride.merge.model import Merge
from tfoverride.options import View
from tfoverride.records import Record
from tfoverride.roots.changes import ChangedFiles
from tfoverride.source import Source


def diagnose_change(
    analysis: Analysis, change: RootChange, files: ChangedFiles, impact: Impact | None, view: View
) -> list[Diagnostic]:
    """`analysis` is that of the new revision. `impact` is the change's, if it is worked out."""
    wants_notes = view.notes or change.new.options.fail_on is Severity.NOTE

    def is_wanted(check: Check[object]) -> bool:
        # The hooks print the notes about a change.
        return wants_notes or not view.only_new or check.severity is not Severity.NOTE

    of_change = list(run_checks(OF_CHANGE, change, is_wanted))
    # No plan is ever made of a root that is deleted.
    if change.has_values and change.new.root.module.files:
        if impact is None and (wants_notes or _may_be_refused(change)):
            impact = compare_revisions(change, files)
        sides = Sides(change.old.after, change.new.after, impact.effects if impact else (), True)
        of_change += run_checks(files_for_sides(sides, change.new), sides, is_wanted)
    found = diagnose(analysis, view.ignore, view.notes, of_change)
    standing = set(found) - set(of_change) - set(errors_in(found))
    if not (view.only_new and standing):
        return found
    had = diagnose(compare_overrides(change.old, wants_effects=False), view.ignore, wants_notes)
    brought = _new_findings(change.old, had, change.new, [d for d in found if d not in of_change])
    wanted = {*brought, *of_change}
    return [each for each in found if each in wanted]


def _may_be_refused(change: RootChange) -> bool:
    """Whether the change may destroy what a guard protects, or take a provider away."""
    blocks = (block for module in change.modules for block in module.blocks.values())
    if has_guards(change.old) or has_guards(change.new) or any(map(_may_hold_provider, blocks)):
        return True
    # An edit of any value may take a key out of a provider's `for_each`.
    providers = (each for merge in change.old.merges for each in merge.of_type("provider"))
    return any(each.argument("for_each") for each in providers)


def _may_hold_provider(block: EditedBlock) -> bool:
    """Whether it is a provider or a module that goes, or a call of another module than before."""
    is_swapped = any(
        block.settings[s].is_changed for s in block.settings.keys() & (SOURCE, VERSION)
    )
    return block.address.type in ("provider", "module") and (block.new is None or is_swapped)


def _new_findings(
    old: Configuration, had: Iterable[Diagnostic], new: Configuration, has: Iterable[Diagnostic]
) -> Iterator[Diagnostic]:
    """Every error and limit of `has`, and each other finding that `had` has no match for.

    Two findings match if their codes, blocks and settings do, on whatever lines, and the new one
    loses no name that the old one did not.
    """
    old_subjects = _Subjects(old)
    new_subjects = _Subjects(new)
    unmatched: dict[Hashable, list[tuple[str, ...]]] = {}
    for found in had:
        unmatched.setdefault(old_subjects.key_of(found), []).append(found.lost)
    for found in has:
        # What the change brings past a limit has not been checked, however old the limit is.
        always_counts = found.severity is Severity.ERROR or found.code == FailureKind.LIMIT
        earlier = [] if always_counts else unmatched.get(new_subjects.key_of(found), [])
        match = next((lost for lost in earlier if _loses_no_more(found.lost, lost)), None)
        if match is None:
            yield found
        else:
            earlier.remove(match)


def _loses_no_more(now: Sequence[str], before: Sequence[str]) -> bool:
    # Masked names all look the same, so they count by their number.
    return Counter(now) <= Counter(before)


class _Extent(Record):
    """A range of a file, and the block or the setting that is written there."""

    start: int
    end: int
    subject: Hashable


class _Subjects:
    """Finds the block and the setting that a finding points into."""

    def __init__(self, configuration: Configuration) -> None:
        self._merges = {
            file.source: merge for merge in configuration.merges for file in merge.module.files
        }
        self._settings: dict[Source, list[_Extent]] = {}
        self._blocks: dict[Source, list[_Extent]] = {}
        self._indexed: set[Merge] = set()

    def key_of(self, found: Diagnostic) -> Hashable:
        source, start, _ = found.at.span.in_file.extent
        merge = self._merges.get(source)
        if merge and merge not in self._indexed:
            self._index(merge)
        subject = _subject_at(self._settings.get(source, []), start)
        subject = subject or _subject_at(self._blocks.get(source, []), start)
        return found.code, subject or source.path

    def _index(self, merge: Merge) -> None:
        self._indexed.add(merge)
        for target in (*merge.targets.values(), *merge.unmatched_blocks):
            name = (merge.directory, target.address)
            for block in target.bases + target.overrides:
                extent = _Extent(min(block.header.start, block.start), block.end, name)
                self._blocks.setdefault(block.source, []).append(extent)
            for slot, cascade in target.cascades.items():
                for decision in cascade.decisions:
                    for item in decision.entry.items:
                        extent = _Extent(min(item.header.start, item.start), item.end, (name, slot))
                        self._settings.setdefault(item.source, []).append(extent)
        for file in merge.module.files:
            for extents in (self._blocks, self._settings):
                extents.get(file.source, []).sort(key=lambda extent: extent.start)


def _subject_at(extents: list[_Extent], offset: int) -> Hashable:
    position = bisect_right(extents, offset, key=lambda extent: extent.start)
    if position and offset < extents[position - 1].end:
        return extents[position - 1].subject
    return None
