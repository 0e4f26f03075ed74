"""`tfoverride annotate`"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.cli.writing import (
    ChangedMeanwhile,
    Irreplaceable,
    replace_file,
    require_replaceable,
)
from tfoverride.diagnostics import errors_in
from tfoverride.errors import UsageError
from tfoverride.merge.model import Merge
from tfoverride.module import discover
from tfoverride.module.resolver import is_download
from tfoverride.options import Options
from tfoverride.render.escape import inert, printable
from tfoverride.rewrite.annotate import PREFIX, Annotation, annotate, overriding_files
from tfoverride.roots import select
from tfoverride.roots.commit import find_commit
from tfoverride.roots.pre_commit import exclude_patterns
from tfoverride.roots.prescan import Prescan
from tfoverride.schedule import Roots
from tfoverride.wording import count
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.overlay import Overlay
from tfoverride.workspace.paths import join, shown_path
from tfoverride.workspace.repository import Repository

_HOOK_ID = "tfoverride-annotate"


@click.command("annotate", cls=shared.Command)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change."
)
@click.option("--diff", is_flag=True, help="Write nothing, and show the changes.")
@click.option("--remove", is_flag=True, help="Take all such comments out.")
@click.option("--hook", is_flag=True, hidden=True, help="The paths come from pre-commit.")
@shared.recursive_option
def command(
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    remove: bool,
    hook: bool,
    recursive: bool,
    disk: Workspace,
    options: Options,
) -> int:
    """Name the override files in a comment above each block.

    A file stands for its directory.
    """
    if options.with_files or options.without_files:
        raise UsageError("annotate describes the files that are there: drop --with and --without")
    repository = disk.repository(".") if hook else None
    excluded: set[str] = set()
    if repository:
        directories = _touched_modules(disk, repository, paths)
        excluded = _excluded_from_hook(disk, _files(disk, directories))
    else:
        directories = select.directories_of(disk, paths)
        if recursive and not hook:
            unreadable: list[OSError] = []
            directories = select.modules_below(disk, directories, unreadable, as_written=True)
            shared.warn_unreadable(unreadable)
    unread = _unread(disk, _files(disk, directories), remove, is_commit=bool(repository))
    workspace = Overlay(disk, {}, list(map(disk.location, unread)))

    roots = Roots(workspace, options)
    has_failed = False
    for directory in directories:
        if not any(_is_involved(workspace, path) for path in _files(workspace, [directory])):
            continue
        if is_download(disk, directory):
            say(f"skipped {directory}: `init` installed it")
            continue
        configuration = roots.load(directory)
        merge = configuration.root
        # Removing needs only files that parse, so that a broken merge cannot keep comments in.
        if errors := errors_in(merge.module.errors if remove else merge.diagnostics):
            shared.show_diagnostics(configuration.redactor, errors)
            say(f"skipped {directory}: {count(len(errors), 'error')}")
            has_failed = True
            continue
        for annotation in _annotations(merge, directory, excluded):
            if not _carry_out(annotation, check, diff, remove):
                has_failed = True
    return int(has_failed)


def _touched_modules(disk: Workspace, repository: Repository, paths: Sequence[str]) -> list[str]:
    """The modules that a commit touches.

    pre-commit passes only files. A directory comes from the hook's `args`, and then the modules
    below it are taken instead.
    """
    if tops := list(filter(disk.is_directory, paths)):
        files = _files(disk, select.modules_below(disk, tops, [], as_written=True))
        # The files of a submodule are not in this index.
        touched = [path for path in files if disk.location(path) in repository.index]
    else:
        changed = find_commit(disk, paths).changed.paths
        touched = sorted(path for path in changed if discover.split_name(os.path.basename(path)))
    excluded = _excluded_from_hook(disk, touched)
    parents = (os.path.dirname(disk.location(path)) for path in touched if path not in excluded)
    prescan = Prescan(disk)
    return [
        shown_path(parent)
        for parent in dict.fromkeys(parents)
        # A module may have been deleted whole.
        if disk.is_directory(parent) and not prescan.is_excluded(parent, repository.root)
    ]


def _excluded_from_hook(disk: Workspace, paths: list[str]) -> set[str]:
    """Those of the files that the hook may read, but must not change."""
    patterns = exclude_patterns(disk, _HOOK_ID)
    return {
        path
        for path, name in zip(paths, map(shown_path, paths), strict=True)
        # prek runs a hook for each project of a repository, in that project's directory.
        if name.startswith("../") or any(pattern.search(name) for pattern in patterns)
    }


def _files(workspace: Workspace, directories: Sequence[str]) -> list[str]:
    """The configuration files of these modules."""
    return [
        join(directory, name)
        for directory in directories
        for name in sorted(filter(discover.split_name, workspace.file_names(directory)))
    ]


def _unread(disk: Workspace, paths: list[str], remove: bool, is_commit: bool) -> Iterator[str]:
    """The files to do without. A comment about one that git lacks would be false in any clone."""
    for path in paths:
        if not discover.is_override(os.path.basename(path)):
            if is_commit and disk.is_untracked(path):
                yield path
        elif remove:
            # Taking comments out needs only the base files, so no override file can prevent it.
            yield path
        elif disk.is_untracked(path):
            say(f"skipped {path}: git does not track it")
            yield path


def _is_involved(workspace: Workspace, path: str) -> bool:
    """Whether it is an override file, or has a comment that may be left over from one."""
    with suppress(Unreadable):
        return discover.is_override(os.path.basename(path)) or PREFIX.encode() in workspace.read(
            path
        )
    return False


def _annotations(merge: Merge, directory: str, excluded: Collection[str]) -> Iterator[Annotation]:
    wanted = overriding_files(merge)
    for file in merge.module.base_files:
        # A file from elsewhere, or a generated one, is not overridden for all who use it.
        is_own = file.source.path == join(directory, file.name)
        if not is_own or file.source.path in excluded:
            continue
        if file.source.is_json:
            if any(item.source is file.source for item in wanted):
                say(f"skipped {file.source.path}: JSON has no comments")
        elif (annotation := annotate(file, wanted)).changes:
            yield annotation


def _carry_out(annotation: Annotation, check: bool, diff: bool, remove: bool) -> bool:
    """Show or write the changes to one file. Returns whether the run may still succeed."""
    source = annotation.source
    comments = count(len(annotation.changes), "comment")
    try:
        require_replaceable(source.path)
        if diff:
            emit("".join(f"{inert(printable(line))}\n" for line in annotation.diff()))
        elif check:
            say(f"{source.path}: {comments} out of date")
        else:
            replace_file(source.path, source.text, annotation.text)
            say(f"{source.path}: {comments} {'removed' if remove else 'brought up to date'}")
    except Irreplaceable as reason:
        say(f"skipped {source.path}: {reason}")
        return True
    except ChangedMeanwhile:
        say(f"skipped {source.path}: it changed while annotate ran; run it again")
        return False
    return not check
