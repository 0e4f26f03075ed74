"""`tfoverride annotate`"""

from collections.abc import Iterator

import click

from tfoverride.cli import shared
from tfoverride.cli.console import emit, say
from tfoverride.cli.writing import (
    ChangedMeanwhile,
    Irreplaceable,
    replace_file,
    require_replaceable,
)
from tfoverride.diagnostics import UsageError, errors_in
from tfoverride.merge.model import Merge
from tfoverride.module.installed import is_download
from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.render.escape import inert, printable
from tfoverride.rewrite.annotate import Annotation, annotate, overriding_files
from tfoverride.rewrite.annotate_scope import command_scope, hook_scope
from tfoverride.wording import count
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import join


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
    color: str,
) -> int:
    """Name the override files in a comment above each block.

    A file stands for its directory.
    """
    if options.with_files or options.without_files:
        raise UsageError("annotate describes the files that are there: drop --with and --without")
    if hook:
        scope = hook_scope(disk, paths, remove)
    else:
        unreadable: list[OSError] = []
        scope = command_scope(disk, paths, recursive, remove, unreadable)
        shared.warn_unreadable(unreadable)
    for path in scope.untracked:
        say(f"skipped {path}: git does not track it")

    pipeline = Pipeline(scope.workspace, options)
    has_failed = False
    for directory in scope.directories:
        if is_download(disk, directory):
            say(f"skipped {directory}: `init` installed it")
            continue
        configuration = pipeline.load(directory)
        merge = configuration.root
        # Removing needs only files that parse, so that a broken merge cannot keep comments in.
        if errors := errors_in(merge.module.errors if remove else merge.diagnostics):
            shared.show_diagnostics(configuration.redactor, errors, color)
            say(f"skipped {directory}: {count(len(errors), 'error')}")
            has_failed = True
            continue
        for annotation in _annotations(merge, directory, scope.excluded):
            if not _carry_out(annotation, check, diff, remove):
                has_failed = True
    return int(has_failed)


def _annotations(merge: Merge, directory: str, excluded: frozenset[str]) -> Iterator[Annotation]:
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
