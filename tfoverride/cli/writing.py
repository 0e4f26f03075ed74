"""All writing to disk. Whatever goes wrong, a path has its old content or all of its new."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tfoverride.cli.console import emit
from tfoverride.diagnostics import UsageError
from tfoverride.render.escape import printable
from tfoverride.rewrite.export import Export
from tfoverride.source import encode

_STAGING = ".tfoverride-"


def print_source(text: str) -> None:
    """Exact bytes for a file or a pipe. A terminal would obey a stranger's control characters."""
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))
    emit(text)


def require_empty(out: str) -> None:
    try:
        if os.listdir(out):
            raise UsageError(f"--out {out}: the directory is not empty; name a new one")
    except FileNotFoundError:
        if not out or os.path.islink(out):
            raise UsageError(f"--out {out}: this names no directory") from None
    except OSError as problem:
        raise UsageError(f"--out {out}: {problem.strerror}") from None


def write_export(export: Export, out: str) -> None:
    """Build the whole directory beside `out`, and then give it that name."""
    final = os.path.realpath(out)
    # Missing parents are staged too, so that a failure leaves none of them behind.
    top = final
    while not os.path.exists(os.path.dirname(top)) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    with _staging(top, f"--out {out}") as staged:
        _fill(export, os.path.normpath(os.path.join(staged, os.path.relpath(final, top))))
        if os.path.isdir(top):
            shutil.copymode(top, staged)
            os.rmdir(top)
        os.rename(staged, top)


def replace_file(path: str, text: str) -> None:
    with _staging(os.path.abspath(path), path) as staged:
        _write(staged, text, path)
        os.replace(staged, path)


@contextmanager
def _staging(final: str, shown: str) -> Iterator[str]:
    """A free path on the file system of `final`, in a directory that only this user can read."""
    try:
        with (
            _ending_as_interrupt(),
            tempfile.TemporaryDirectory(prefix=_STAGING, dir=os.path.dirname(final)) as directory,
        ):
            yield os.path.join(directory, "new")
    except OSError as problem:
        name = str(problem.filename or _STAGING)
        cause = problem.strerror if _STAGING in name else f"{name}: {problem.strerror}"
        raise UsageError(f"{shown}: nothing was written: {cause}") from None


@contextmanager
def _ending_as_interrupt() -> Iterator[None]:
    """A cancelled CI job sends SIGTERM, which would otherwise skip the cleaning up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _fill(export: Export, directory: str) -> None:
    def prepared(path: str) -> str:
        path = os.path.normpath(os.path.join(directory, path))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    for path, (text, model) in export.texts.items():
        _write(prepared(path), text, model)
    for path, original in export.copies.items():
        shutil.copy(original, prepared(path))
    for path, target in export.links.items():
        os.symlink(target, prepared(path))
    for path, original in export.directories.items():
        os.makedirs(path := prepared(path), exist_ok=True)
        # The owner keeps access, without which the directory could not be renamed or removed.
        os.chmod(path, os.stat(original).st_mode & 0o777 | 0o700)


def _write(path: str, text: str, model: str | None) -> None:
    with open(path, "xb") as file:
        file.write(encode(text))
    if model:
        shutil.copymode(model, path)
