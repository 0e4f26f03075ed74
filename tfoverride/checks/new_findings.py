"""Which findings a change brings, and which the old revision already had."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.failures import FailureKind
from tfoverride.merge.model import Merge
from tfoverride.source import Source


def new_findings(
    old: Configuration, had: Iterable[Diagnostic], new: Configuration, has: Iterable[Diagnostic]
) -> Iterator[Diagnostic]:
    """Every error and limit of `has`, and each other finding that `had` has no match for.

    Two findings match if their codes, blocks, settings and lost names do, on whatever lines.
    """
    old_subjects = _Subjects(old)
    new_subjects = _Subjects(new)
    unmatched = Counter(map(old_subjects.identity, had))
    for found in has:
        identity = new_subjects.identity(found)
        # What the change brings past a limit has not been checked, however old the limit is.
        always_counts = found.severity is Severity.ERROR or found.code == FailureKind.LIMIT
        if not always_counts and unmatched[identity]:
            unmatched[identity] -= 1
        else:
            yield found


class _Extent(NamedTuple):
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

    def identity(self, found: Diagnostic) -> Hashable:
        source, start, _ = found.at.span.in_file
        merge = self._merges.get(source)
        if merge and merge not in self._indexed:
            self._index(merge)
        subject = _subject_at(self._settings.get(source, []), start)
        subject = subject or _subject_at(self._blocks.get(source, []), start)
        return found.code, subject or source.path, frozenset(found.lost)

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
