"""What the hooks judge: the commit that is being made, or a range of commits."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.module import discover
from tfoverride.roots.changes import ChangedFiles, Reach, is_hook_input, is_module_input
from tfoverride.roots.prescan import Prescan
from tfoverride.roots.since import Change, merge_base
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import ChangedPaths, Repository
from tfoverride.workspace.paths import shown_path
from tfoverride.workspace.snapshot import Snapshot, index_view, revision_view

# pre-commit splits a list of files that is too long for one command line, never one shorter.
_MAY_BE_SPLIT = 20_000


class Commit(NamedTuple):
    """The files as they will be committed, and the modules that the commit reaches.

    `change` is None outside a repository, and where the commit has nothing to judge.
    """

    prescan: Prescan
    modules: dict[str, Reach]
    change: Change | None = None

    @property
    def changed(self) -> ChangedFiles:
        return ChangedFiles(self.prescan, self.change.paths if self.change else ())


def find_commit(disk: Workspace, files: Sequence[str], since: str | None = None) -> Commit:
    """The commit whose files pre-commit has passed. Outside a repository, that is the disk.

    The change starts at the commit's parent, or at the merge base with `since`.
    """
    passed = [disk.location(file) for file in files if is_hook_input(file)]
    repository = disk.repository(".")
    if repository is None:
        prescan = Prescan(disk)
        directories = {os.path.dirname(path) for path in passed}
        included = _included(prescan, directories, disk.real_path("."))
        return Commit(prescan, {shown_path(directory): Reach.YES for directory in included})

    view, parent, changes = _judged(disk, repository)
    prescan = Prescan(view)
    # pre-commit passes neither deleted files nor templates. What else it leaves out is excluded.
    unpassed = {path for path in changes.written if not is_module_input(path)} | changes.deleted
    paths = frozenset({*passed, *unpassed})
    if not paths:
        return Commit(prescan, {})
    # Any module may call a changed one, so the text of every module is about to be searched.
    configuration_files = _configuration_files(view)
    view.read_ahead(configuration_files)
    own = _included(prescan, _own_modules(configuration_files), repository.root)
    modules = _reached_modules(own, ChangedFiles(prescan, paths))
    if sum(map(len, files)) > _MAY_BE_SPLIT and (later := _later_parts(passed, changes, view)):
        # Each module is judged in the last part that reaches it.
        waiting = _reached_modules(own, ChangedFiles(prescan, {*later, *unpassed}))
        modules = _without(modules, waiting)

    if since is not None:
        parent = merge_base(repository, since)
    old = Prescan(revision_view(disk, repository, parent))
    return Commit(
        prescan, modules, Change(repository, since or "HEAD", parent, old, prescan, paths)
    )


def _judged(disk: Workspace, repository: Repository) -> tuple[Snapshot, str | None, ChangedPaths]:
    """The files to judge, the commit before them, and what differs between the two."""
    start = disk.environment.get("PRE_COMMIT_FROM_REF")
    end = disk.environment.get("PRE_COMMIT_TO_REF")
    if not (start and end):
        head = repository.commit_of("HEAD")
        return index_view(disk, repository), head, repository.staged_changes()
    first = _commit_of(repository, start)
    last = _commit_of(repository, end)
    # A shallow clone may have no merge base. pre-commit then compares the two ends, too.
    parent = repository.merge_base(first, last) or first
    return revision_view(disk, repository, last), parent, repository.changes_between(parent, last)


def _commit_of(repository: Repository, ref: str) -> str:
    commit = repository.commit_of(ref)
    if commit is None:
        raise UsageError(f"pre-commit's range names `{ref}`, which is no commit in this clone")
    return commit


def _included(prescan: Prescan, directories: set[str], top: str) -> list[str]:
    return [each for each in sorted(directories) if not prescan.is_excluded(each, top)]


def _reached_modules(directories: list[str], changed: ChangedFiles) -> dict[str, Reach]:
    reached = {}
    for directory in directories:
        if reach := changed.reach(directory):
            reached[shown_path(directory)] = reach
    return reached


def _configuration_files(view: Snapshot) -> list[str]:
    """Those that the repository itself tracks, which leaves out its submodules."""
    found = []
    for path in view.files:
        name = os.path.basename(path)
        if discover.split_name(name) or name == discover.TERRAGRUNT_FILE:
            found.append(path)
    return found


def _own_modules(configuration_files: list[str]) -> set[str]:
    found = set(map(os.path.dirname, configuration_files))
    skipped = set(discover.SKIPPED_DIRECTORIES)
    return {
        directory for directory in found if skipped.isdisjoint(shown_path(directory).split("/"))
    }


def _without(modules: dict[str, Reach], waiting: dict[str, Reach]) -> dict[str, Reach]:
    return {name: reach for name, reach in modules.items() if waiting.get(name) is not Reach.YES}


def _later_parts(passed: list[str], changes: ChangedPaths, view: Snapshot) -> list[str]:
    """The files that later parts of a split list will bring."""
    # The whole list is the change's files, or with `--all-files` all that git tracks.
    for paths in (changes.written, view.files):
        whole = sorted(filter(is_hook_input, paths), key=os.fsencode)
        if passed and passed[0] in whole:
            start = whole.index(passed[0])
            end = start + len(passed)
            if whole[start:end] == passed:
                return whole[end:]
    return []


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
