"""What the hooks judge: the commit that is being made, or a range of commits."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.records import Record
from tfoverride.roots.changes import ChangedFiles, Reach, is_hook_input, is_module_input
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.since import Change, merge_base
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.overlay import Unsaved
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.repository import GitEntry, Repository
from tfoverride.workspace.snapshot import Snapshot, differing

_Files = Mapping[str, GitEntry]


class Commit(Record):
    """The files as they will be committed, and the modules that the commit reaches.

    `change` is None outside a repository, and where the commit has nothing to judge.
    """

    prescan: Prescan
    modules: dict[str, Reach]
    change: Change | None = None

    @property
    def changed(self) -> ChangedFiles:
        return ChangedFiles(self.prescan, self.change.paths if self.change else ())


class _Range(NamedTuple):
    """The commit before the change, its last one, and the other branches that it merges.

    `parent` is None before the first commit. `last` is None for the index.
    """

    parent: str | None
    last: str | None
    merged: Sequence[str] = ()


def find_commit(disk: Workspace, files: Sequence[str], since: str | None = None) -> Commit:
    """The commit whose files pre-commit has passed. Outside a repository, that is the disk.

    The change starts at the commit's parent, or at the merge base with `since`.
    """
    passed = {disk.location(file) for file in files if is_hook_input(file)}
    repository = disk.repository(".")
    if repository is None:
        prescan = Prescan(disk)
        included = _included(prescan, set(map(os.path.dirname, passed)), disk.real_path("."))
        return Commit(prescan, {shown_path(directory): Reach.YES for directory in included})

    parent, last, merged = _range(disk.environment, repository)
    before: _Files = repository.files_of(parent)
    after = repository.files_of(last) if last else repository.index
    view = Snapshot(disk, repository, after)
    prescan = Prescan(view, files_without=view.files_without)
    # pre-commit passes no template, and nothing that the disk lacks. What else it leaves out, the
    # user has excluded.
    paths = frozenset(passed).union(
        path
        for path in differing(before, after)
        if not (is_module_input(path) and path in after and disk.exists(path))
        or path not in repository.index
    )
    if not paths:
        return Commit(prescan, {})
    changed = ChangedFiles(prescan, paths)
    modules = {}
    for directory in _included(prescan, _modules(after, repository), repository.root):
        if reach := changed.reach(directory):
            modules[shown_path(directory)] = reach

    if since is not None:
        parent = merge_base(repository, since)
        before = repository.files_of(parent)
    texts: dict[str, str] = {}
    if parent and merged:
        # Only a merge pays for importing this, and the parser with it.
        from tfoverride.roots.git_merge import with_branches

        before, texts = with_branches(view, parent, merged)
    old_view = Snapshot(disk, repository, _with_renames(before, after))
    old = Prescan(Unsaved(old_view, texts) if texts else old_view)
    change = Change(repository, since or "HEAD", parent, old, prescan, paths)
    return Commit(prescan, modules, change)


def _range(environment: Mapping[str, str], repository: Repository) -> _Range:
    start = environment.get("PRE_COMMIT_FROM_REF")
    end = environment.get("PRE_COMMIT_TO_REF")
    if start and end:
        first = _commit_of(repository, start)
        last = _commit_of(repository, end)
        # A shallow clone may have no merge base. pre-commit then compares the two ends, too.
        parent = repository.merge_base(first, last) or first
        remote = environment.get("PRE_COMMIT_REMOTE_NAME")
        published = repository.published_parents(first, last, remote) if remote else []
        return _Range(parent, last, [commit for commit in published if commit != parent])
    # A push of a whole history has no range, and its branch need not be the one checked out.
    if pushed := environment.get("PRE_COMMIT_LOCAL_BRANCH"):
        return _Range(None, _commit_of(repository, pushed))
    # A merge with no conflict runs its hook before it writes `MERGE_HEAD`, but sets these.
    named = [name.removeprefix("GITHEAD_") for name in environment if name.startswith("GITHEAD_")]
    return _Range(repository.commit_of("HEAD"), None, repository.merge_heads() or named)


def _commit_of(repository: Repository, ref: str) -> str:
    commit = repository.commit_of(ref)
    if commit is None:
        raise UsageError(f"pre-commit's range names `{ref}`, which is no commit in this clone")
    return commit


def _with_renames(before: _Files, after: _Files) -> _Files:
    """`before`, in which each directory that the change renames has its new name too.

    A new directory comes from the vanished one with which it shares the most unedited files.
    """
    gone: dict[tuple[str, GitEntry], list[str]] = {}
    names: dict[str, list[str]] = {}
    for path in sorted(before.keys() - after.keys()):
        directory, name = os.path.split(path)
        gone.setdefault((name, before[path]), []).append(directory)
        names.setdefault(directory, []).append(name)
    if not gone:
        return before
    kept = {os.path.dirname(path) for path in before.keys() & after.keys() if is_module_input(path)}
    votes: dict[str, Counter[str]] = {}
    for path in after.keys() - before.keys():
        directory, name = os.path.split(path)
        if directory not in kept and is_module_input(name):
            origins = gone.get((name, after[path]), ())
            votes.setdefault(directory, Counter()).update(set(origins) - kept)
    files = dict(before)
    for directory, shared in votes.items():
        # Of look-alikes, such as the environments of one stack, take the one of the same name.
        ending = os.sep + os.path.basename(directory)
        same_name = [each for each in shared if each.endswith(ending)]
        if origin := max(same_name or sorted(shared), key=shared.__getitem__, default=None):
            for name in names[origin]:
                files.setdefault(os.path.join(directory, name), before[os.path.join(origin, name)])
    return files


def _included(prescan: Prescan, directories: set[str], top: str) -> list[str]:
    included = [each for each in sorted(directories) if not prescan.is_excluded(each, top)]
    return list(map(prescan.workspace.real_path, prescan.with_stacks_expanded(included)))


def _modules(files: _Files, repository: Repository) -> set[str]:
    """The directories of the repository's own modules, which leaves out its submodules."""
    found = set()
    for path in files:
        directory, _, name = path.rpartition(os.sep)
        if discover.split_name(name) or name in (*discover.UNIT_FILES, discover.STACK_FILE):
            found.add(directory)
    skipped = set(discover.SKIPPED_DIRECTORIES)
    top = repository.root
    return {each for each in found if skipped.isdisjoint(each.removeprefix(top).split(os.sep))}


def left_out_overrides(commit: Commit) -> list[str]:
    """The override files that the reached modules have on this machine, and the commit has not."""
    judged = commit.prescan.workspace
    on_disk = Prescan(judged.disk)
    found = set()
    for directory in commit.modules:
        for module in commit.prescan.family(judged.real_path(directory)):
            for name in filter(discover.is_override, on_disk.names(module)):
                path = os.path.join(module, name)
                if name not in commit.prescan.names(module) and judged.disk.is_untracked(path):
                    found.add(shown_path(path))
    return sorted(found)
