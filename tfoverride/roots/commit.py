"""Which modules a commit touches, from the file names that pre-commit passes and from git."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from tfoverride.module import discover, git
from tfoverride.roots.prescan import reached_directories

_INPUT_SUFFIXES = (".tfvars", ".tfvars.json")
# pre-commit splits a list of files that is too long for one command line, never one shorter.
_MAY_BE_SPLIT = 20_000


class Scope(NamedTuple):
    """`absent` has the real paths of the override files that the commit will not hold."""

    directories: list[str]
    absent: frozenset[str] = frozenset()

    @property
    def untracked(self) -> list[str]:
        return sorted(map(discover.shown_path, self.absent))


def commit_scope(files: Sequence[str]) -> Scope:
    passed = [git.real_location(file) for file in files if _matters(file)]
    root = git.repository_root(".")
    if root is None:
        return Scope(_shown({os.path.dirname(path) for path in passed}))
    touched = _directories(passed + _changed(root, "D"))
    tracked = git.tracked_files(root) if touched else None
    if tracked is None:
        return Scope(_shown(touched))
    if sum(map(len, files)) > _MAY_BE_SPLIT and (later := _still_to_come(root, passed, tracked)):
        touched = _directories(passed) - _directories(later)
    # A module with overrides also depends on the modules that it calls and the files it links to.
    overridden = _directories([p for p in tracked if discover.is_override(os.path.basename(p))])
    reach = {directory: reached_directories(directory) for directory in overridden | touched}
    chosen = {directory for directory in reach if reach[directory] & touched}
    inside = {d for directory in chosen for d in reach[directory] if git.repository_root(d) == root}
    present = (os.path.join(d, name) for d in inside for name in discover.file_names(d))
    absent = (p for p in present if discover.is_override(os.path.basename(p)) and p not in tracked)
    return Scope(_shown(chosen), frozenset(absent))


def _matters(path: str) -> bool:
    name = os.path.basename(path)
    return discover.split_name(name) is not None or name.endswith(_INPUT_SUFFIXES)


def _directories(paths: list[str]) -> set[str]:
    return {os.path.dirname(path) for path in paths}


def _shown(directories: set[str]) -> list[str]:
    return sorted(discover.shown_path(d) for d in directories if os.path.isdir(d))


def _changed(root: str, kinds: str) -> list[str]:
    """The staged files with a status in `kinds`. A rename counts as a deletion and an addition."""
    start, end = (os.environ.get(f"PRE_COMMIT_{name}_REF") for name in ("FROM", "TO"))
    revisions = ["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"]
    options = ["--name-only", "-z", "--no-renames", "--no-ext-diff", f"--diff-filter={kinds}"]
    return list(filter(_matters, git.ask_git(root, "diff", *options, *revisions) or ()))


def _still_to_come(root: str, passed: list[str], tracked: frozenset[str]) -> list[str]:
    """The files of the later parts of a split list. Their directories wait for those parts."""
    for whole in (_changed(root, "ACMT"), sorted(filter(_matters, tracked), key=os.fsencode)):
        start = whole.index(passed[0]) if passed and passed[0] in whole else 0
        if passed and whole[start : start + len(passed)] == passed:
            return whole[start + len(passed) :]
    return []
