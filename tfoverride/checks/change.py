"""The findings of a root at two revisions: those about the change, and those that it brings."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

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
from tfoverride.module.address import address_of
from tfoverride.module.grammar import ESCAPE
from tfoverride.module.load import ConfigFile
from tfoverride.options import View
from tfoverride.roots.changes import ChangedFiles
from tfoverride.source import Source
from tfoverride.syntax.body import Block, Item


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
    files = {
        f.source: (merge, f) for merge in (*old.merges, *new.merges) for f in merge.module.files
    }
    unmatched: dict[Hashable, list[tuple[str, ...]]] = {}
    for found in had:
        unmatched.setdefault(_subject(found, files), []).append(found.lost)
    for found in has:
        # What the change brings past a limit has not been checked, however old the limit is.
        always_counts = found.severity is Severity.ERROR or found.code == FailureKind.LIMIT
        earlier = [] if always_counts else unmatched.get(_subject(found, files), [])
        match = next((lost for lost in earlier if _loses_no_more(found.lost, lost)), None)
        if match is None:
            yield found
        else:
            earlier.remove(match)


def _loses_no_more(now: Sequence[str], before: Sequence[str]) -> bool:
    # Masked names all look the same, so they count by their number.
    return Counter(now) <= Counter(before)


def _subject(found: Diagnostic, files: Mapping[Source, tuple[Merge, ConfigFile]]) -> Hashable:
    """The code of a finding, and the block and the setting that it points into."""
    source, offset, _ = found.at.span.in_file.extent
    if source not in files:
        return found.code, source.path
    merge, file = files[source]
    item = _item_at(file.items, offset)
    if not isinstance(item, Block):
        return found.code, source.path
    subject: list[Hashable] = [found.code, merge.directory, address_of(item)]
    grammar = merge.module.grammar.blocks.get(item.type)
    while grammar and isinstance(item, Block) and (item := _item_at(item.body, offset)):
        if item.name != ESCAPE:
            subject.append(item.name)
        inner = grammar.blocks.get(item.name)
        grammar = inner if inner and inner.merges else None
    return tuple(subject)


def _item_at(items: Sequence[Item], offset: int) -> Item | None:
    position = bisect_right(items, offset, key=lambda item: item.end)
    item = items[position] if position < len(items) else None
    # In JSON, a block starts after the key that names it.
    return item if item and min(item.header.start, item.start) <= offset else None
