"""The two revisions that `--since` compares, and the modules that their difference reaches."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tfoverride.errors import UsageError
from tfoverride.module import discover
from tfoverride.records import Record, replace
from tfoverride.roots.changes import ChangedFiles
from tfoverride.roots.prescan import SETTINGS_FILE, Prescan
from tfoverride.roots.select import modules_below
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import GitError
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, shown_path
from tfoverride.workspace.repository import Repository
from tfoverride.workspace.snapshot import changed_since, revision_view, working_view


class NotJudged(Record, order=True):
    """A changed file whose effect on the infrastructure is not worked out, and why."""

    file: str
    reason: str
    fix: str = ""


class Change(Record):
    """Two views of one repository, and the locations of the files in which they may differ.

    `commit` is the old side, or None before the first commit. `ref` is the user's name for it.
    """

    repository: Repository
    ref: str
    commit: str | None
    old: Prescan
    new: Prescan
    paths: frozenset[str]

    def with_overrides(self, directories: Iterable[str]) -> list[str]:
        """Those modules that an override may touch on either side."""
        changed = ChangedFiles(self.new, self.paths)
        found = []
        for directory in directories:
            real = self.new.workspace.real_path(directory)
            # The old side is slower to read, and the same wherever the change does not reach.
            if self.new.is_involved(real):
                found.append(directory)
            elif changed.reach(real):
                with despite_old_settings():
                    if self.old.is_involved(real):
                        found.append(directory)
        return found

    def with_local_files(self, paths: Sequence[str]) -> "Change":
        """This change, with some files of the disk added to both its sides."""
        disk = self.new.workspace.disk
        laid = {disk.location(path): LaidFile(disk, path) for path in paths}
        old = Prescan(Overlay(self.old.workspace, laid))
        return replace(self, old=old, new=Prescan(Overlay(self.new.workspace, laid)))

    def old_with_new_settings(self) -> Workspace:
        """The old side, for when its own settings are wrong."""
        new = self.new.workspace
        changed = [path for path in self.paths if os.path.basename(path) == SETTINGS_FILE]
        laid = {path: LaidFile(new, path) for path in changed if new.is_file(path)}
        return Overlay(self.old.workspace, laid, removed=changed)

    def deletes(self, directory: str) -> bool:
        """Whether a module is gone. Its directory may remain, with other files in it."""
        real = self.new.workspace.real_path(directory)
        if not self.new.has_directory(real):
            return True
        return not self.new.has_module(real) and self.old.has_module(real)

    def modules_below(self, tops: Sequence[str], unreadable: list[OSError]) -> list[str]:
        """The modules of either side at or below one of `tops`."""
        new = self.new.workspace
        found = _modules_below(self.new, tops, unreadable)
        has_stack = any(os.path.basename(path) == discover.STACK_FILE for path in self.paths)
        if has_stack or any(self.new.is_generated(new.real_path(each)) for each in found):
            # Any file that a stack reads may have changed which units it generates.
            with despite_old_settings():
                found += _modules_below(self.old, tops, [])
            return list(dict.fromkeys(found))
        # Otherwise a module that only the old side has is one whose files have changed.
        skipped = set(discover.SKIPPED_DIRECTORIES)
        for top in map(new.real_path, tops):
            for directory in sorted({os.path.dirname(path) for path in self.paths}):
                steps = directory.removeprefix(top).split(os.sep)
                is_below = is_inside(directory, top) and skipped.isdisjoint(steps)
                was_module = is_below and self.old.has_module(directory)
                # It is today's settings that say what is left out.
                if was_module and not self.new.is_excluded(directory, top):
                    found.append(shown_path(directory))
        return list(dict.fromkeys(found))


def _modules_below(side: Prescan, tops: Sequence[str], unreadable: list[OSError]) -> list[str]:
    there = [top for top in tops if side.has_directory(side.workspace.real_path(top))]
    return modules_below(side.workspace, there, unreadable, side)


@contextmanager
def despite_old_settings() -> Iterator[None]:
    """A mistake in the old revision's settings must not fail the change that mends it."""
    try:
        yield
    except GitError:
        raise
    except UsageError:
        pass


def find_change(disk: Workspace, directory: str, ref: str) -> Change:
    """From the merge base of `ref` and `HEAD` to the working tree that holds `directory`."""
    repository = disk.repository(directory)
    if repository is None:
        raise UsageError(
            f"--since compares with a git commit, and {directory} is in no git repository; "
            "run it in a clone, or leave the option out"
        )
    commit = merge_base(repository, ref)
    old = revision_view(disk, repository, commit)
    new = working_view(disk, repository)
    paths = frozenset(changed_since(old))
    searched = Prescan(new, files_without=repository.files_without)
    return Change(repository, ref, commit, Prescan(old), searched, paths)


def merge_base(repository: Repository, ref: str) -> str | None:
    """The commit at which `HEAD` left `ref`, or None if there is no commit yet."""
    if not ref or ref.startswith("-"):
        raise UsageError(
            f"--since takes a branch, a tag or a commit, such as main, and not `{ref}`"
        )
    head = repository.commit_of("HEAD")
    if ref == "HEAD":
        return head
    commit = repository.commit_of(ref)
    if commit is None:
        raise UsageError(f"--since {ref}: {_why_unknown(repository, ref)}")
    if head is None:
        return None
    base = repository.merge_base(commit, head)
    if base is not None:
        return base
    if repository.is_shallow:
        raise UsageError(
            f"--since {ref}: this shallow clone does not go back to where HEAD left {ref}; "
            "run `git fetch --unshallow`"
        )
    raise UsageError(
        f"--since {ref}: it shares no history with HEAD; name a branch that this one came from"
    )


def _why_unknown(repository: Repository, ref: str) -> str:
    if repository.commit_of(f"origin/{ref}"):
        return f"git knows no such commit; did you mean `origin/{ref}`?"
    if repository.is_shallow:
        fetch = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        return f"this shallow clone has no such commit; run `{fetch}`"
    return "git knows no such commit; `git branch -a` lists the branches, and `git fetch` gets more"
