"""`tfoverride annotate`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.diagnostics import UsageError, errors_in
from tfoverride.module import discover
from tfoverride.options import Options
from tfoverride.render.escape import inert, printable
from tfoverride.roots import select
from tfoverride.wording import count
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.paths import join

if TYPE_CHECKING:
    from tfoverride.evaluate.configuration import Configuration
    from tfoverride.rewrite.annotate import Annotation


@click.command("annotate", cls=shared.Command)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit with 1 if a file would change."
)
@click.option("--diff", is_flag=True, help="Write nothing, and show the changes.")
@click.option("--remove", is_flag=True, help="Take all such comments out.")
@shared.recursive_option
def command(
    paths: tuple[str, ...],
    check: bool,
    diff: bool,
    remove: bool,
    recursive: bool,
    disk: Workspace,
    options: Options,
    color: str,
) -> int:
    """Name the override files in a comment above each block.

    A file stands for its directory.
    """
    from tfoverride.cli.writing import replace_file
    from tfoverride.pipeline import Pipeline

    if options.with_files or options.without_files:
        raise UsageError("annotate describes the files that are there: drop --with and --without")
    pipeline = Pipeline(disk, options)
    status = 0
    for directory in _modules(disk, paths, recursive):
        configuration = pipeline.load(directory)
        # Removing needs only files that parse, so that a broken merge cannot keep comments in.
        found = configuration.root.module.errors if remove else configuration.root.diagnostics
        if errors := errors_in(found):
            shared.show_diagnostics(configuration.redactor, errors, color)
            say(f"skipped {directory}: {count(len(errors), 'error')}")
            status = 1
            continue
        for annotation in _annotations(configuration, remove):
            path, changes = annotation.file.source.path, count(len(annotation.changes), "comment")
            if diff:
                emit("".join(f"{inert(printable(line))}\n" for line in annotation.diff()))
            elif check:
                say(f"{path}: {changes} out of date")
            else:
                replace_file(path, annotation.text)
                say(f"{path}: {changes} {'removed' if remove else 'brought up to date'}")
            status |= check
    return status


def _modules(disk: Workspace, paths: Sequence[str], recursive: bool) -> list[str]:
    """Those with an override file, or with a comment that may be left over from one."""
    unreadable: list[OSError] = []
    found = {}
    for top in select.directories_of(disk, paths):
        alone = [(top, disk.file_names(top))]
        for directory, names in (
            discover.walk_modules(disk, top, unreadable) if recursive else alone
        ):
            files = (join(directory, name) for name in filter(discover.split_name, names))
            found[directory] = any(map(discover.is_override, names)) or any(
                _has_comment(disk, file) for file in files
            )
    shared.warn_unreadable(unreadable)
    return [directory for directory, is_involved in found.items() if is_involved]


def _has_comment(disk: Workspace, path: str) -> bool:
    from tfoverride.rewrite.annotate import PREFIX

    with suppress(Unreadable):
        return PREFIX.encode() in disk.read(path)
    return False


def _annotations(configuration: Configuration, remove: bool) -> Iterator[Annotation]:
    from tfoverride.rewrite.annotate import annotate, overriding_files

    wanted = {} if remove else overriding_files(configuration.root, _untracked(configuration))
    for file in configuration.root.module.base_files:
        path = file.source.path
        if file.source.is_json:
            if any(item.source is file.source for item in wanted):
                say(f"skipped {path}: JSON has no comments")
        elif (annotation := annotate(file, wanted)).changes:
            if configuration.workspace.is_link(path):
                say(f"skipped {path}: it is a link, and other modules may share its target")
            else:
                yield annotation


def _untracked(configuration: Configuration) -> list[str]:
    """A comment about one of these would be false in every other clone."""
    files = configuration.root.module.override_files
    untracked = [file for file in files if configuration.workspace.is_untracked(file.source.path)]
    for file in untracked:
        say(f"skipped {file.source.path}: git does not track it")
    return [file.name for file in untracked]
