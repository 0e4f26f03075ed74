"""What a merge commit is compared with: the files as the branches alone would have left them.

The one who merges is making none of the branches' edits. So the old side has those already.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from tfoverride.alignment import changed_runs
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.roots.changes import is_hook_input
from tfoverride.source import Source
from tfoverride.workspace.base import Unreadable
from tfoverride.workspace.git import Mode
from tfoverride.workspace.repository import GitEntry
from tfoverride.workspace.snapshot import Snapshot, differing


class _Hunk(NamedTuple):
    """Some lines of a merged file, from `start` on, and what a parent has in their place."""

    start: int
    new: tuple[str, ...]
    old: tuple[str, ...]


def with_branches(
    merged: Snapshot, parent: str, branches: Sequence[str]
) -> tuple[dict[str, GitEntry], dict[str, str]]:
    """The files of `parent` with the edits of `branches`, and the text of those that both edit."""
    repository = merged.tracked_by
    listings = [repository.files_of(commit) for commit in (parent, *branches)]
    files = dict(listings[0])
    edited_by_both = set()
    for branch, theirs in zip(branches, listings[1:], strict=True):
        base = repository.files_of(repository.merge_base(parent, branch))
        for path in differing(base, theirs):
            if files.get(path) != base.get(path):
                edited_by_both.add(path)
            if entry := (merged.files if path in edited_by_both else theirs).get(path):
                files[path] = entry
            else:
                files.pop(path, None)
    parents = [Snapshot(merged.disk, repository, listing) for listing in listings]
    return files, dict(_without_own_edits(merged, parents, sorted(edited_by_both)))


def _without_own_edits(
    merged: Snapshot, parents: Sequence[Snapshot], paths: Sequence[str]
) -> Iterator[tuple[str, str]]:
    for path in filter(is_hook_input, paths):
        if not all(_is_regular(view.files, path) for view in (merged, *parents)):
            continue
        with suppress(Unreadable):
            lines, *earlier = (v.source(path).text.splitlines(True) for v in (merged, *parents))
            for start, new, old in sorted(_own_hunks(lines, earlier), reverse=True):
                lines[start : start + len(new)] = old
            text = "".join(lines)
            # An edit may be only half undone, if its other half is next to one of a branch.
            if not parse_config(Source(path, text), VARIABLE_FILE).errors:
                yield path, text


def _is_regular(files: Mapping[str, GitEntry], path: str) -> bool:
    return path in files and files[path].mode is Mode.FILE


def _own_hunks(merged: list[str], parents: list[list[str]]) -> Iterator[_Hunk]:
    """The edits that no branch can have made, since they change what all the parents have alike."""
    against_each = [set(_hunks(parent, merged)) for parent in parents]
    every = set[_Hunk]().union(*against_each)
    added = {line.strip() for hunk in every for line in hunk.new}
    removed = {line.strip() for hunk in every for line in hunk.old}
    # To undo one end of a move would make up an edit.
    moved = {line for line in added & removed if re.search(r"\w", line)}
    for hunk in every.intersection(*against_each):
        if moved.isdisjoint(line.strip() for line in hunk.new + hunk.old):
            yield hunk


def _hunks(parent: list[str], merged: list[str]) -> Iterator[_Hunk]:
    for old, new in changed_runs(parent, merged):
        if len(old) == len(new):
            # Line by line, so that an edit is told from a branch's in the next line.
            yield from (_Hunk(n, (merged[n],), (parent[o],)) for o, n in zip(old, new, strict=True))
        else:
            lines = merged[new.start : new.stop], parent[old.start : old.stop]
            yield _Hunk(new.start, *map(tuple, lines))
