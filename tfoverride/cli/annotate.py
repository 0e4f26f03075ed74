"""`tfoverride annotate`"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.diagnostics import UsageError, errors_in
from tfoverride.module import discover
from tfoverride.module.files import Unreadable, read_bytes
from tfoverride.options import Options
from tfoverride.render.escape import inert, printable
from tfoverride.roots import select
from tfoverride.wording import count

if TYPE_CHECKING:
    from tfoverride.analysis.core import Analysis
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
    options: Options,
    color: str,
) -> int:
    """Name the override files in a comment above each block.

    A file stands for its directory.
    """
    from tfoverride.analysis.core import Batch
    from tfoverride.cli.writing import replace_file

    if options.with_files or options.without_files:
        raise UsageError("annotate describes the files that are there: drop --with and --without")
    batch, status = Batch(options), 0
    for directory in _modules(paths, recursive):
        analysis = batch.analyse(directory)
        # Removing needs only files that parse, so that a broken merge cannot keep comments in.
        found = analysis.merge.module.errors if remove else analysis.merge.diagnostics
        if errors := errors_in(found):
            shared.show_diagnostics(analysis, errors, color)
            say(f"skipped {directory}: {count(len(errors), 'error')}")
            status = 1
            continue
        for annotation in _annotations(analysis, remove):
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


def _modules(paths: Sequence[str], recursive: bool) -> list[str]:
    """Those with an override file, or with a comment that may be left over from one."""
    unreadable: list[OSError] = []
    found = {}
    for top in select.directories_of(paths):
        alone = [(top, discover.file_names(top))]
        for directory, names in discover.walk_modules(top, unreadable) if recursive else alone:
            files = (discover.join(directory, name) for name in filter(discover.split_name, names))
            found[directory] = any(map(discover.is_override, names)) or any(
                map(_has_comment, files)
            )
    shared.warn_unreadable(unreadable)
    return [directory for directory, is_involved in found.items() if is_involved]


def _has_comment(path: str) -> bool:
    from tfoverride.rewrite.annotate import PREFIX

    with suppress(Unreadable):
        return PREFIX.encode() in read_bytes(path)
    return False


def _annotations(analysis: Analysis, remove: bool) -> Iterator[Annotation]:
    from tfoverride.rewrite.annotate import annotate, overriding_files

    wanted = {} if remove else overriding_files(analysis.merge, _untracked(analysis))
    for file in analysis.merge.module.base_files:
        path = file.source.path
        if file.source.is_json:
            if any(item.source is file.source for item in wanted):
                say(f"skipped {path}: JSON has no comments")
        elif (annotation := annotate(file, wanted)).changes:
            if os.path.islink(path):
                say(f"skipped {path}: it is a link, and other modules may share its target")
            else:
                yield annotation


def _untracked(analysis: Analysis) -> list[str]:
    """A comment about one of these would be false in every other clone."""
    untracked = analysis.untracked_overrides(analysis.merge)
    for file in untracked:
        say(f"skipped {file.source.path}: git does not track it")
    return [file.name for file in untracked]
