"""All writing to disk. Whatever goes wrong, a path has its old content or all of its new."""

import os
import shutil
import signal
import stat
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from tfoverride.cli.console import emit
from tfoverride.errors import UsageError
from tfoverride.records import Record
from tfoverride.render.escape import printable
from tfoverride.rewrite.export import Export
from tfoverride.source import encode
from tfoverride.workspace.paths import is_inside

_STAGING = ".tfoverride-"
_ACL = "system.posix_acl_access"
# Ctrl-C, a cancelled CI job and a closed terminal. Windows lacks the last.
_STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Irreplaceable(Exception):
    """A new file in this one's place would lose something. The message says what."""


class ChangedMeanwhile(Exception):
    """A file no longer has the text that its new text was made from."""


class _Staging(Record):
    """A free path to build something at, and the stop signals that came while it was built."""

    path: str
    signals: list[int]

    def stop_if_asked(self) -> None:
        if self.signals:
            raise KeyboardInterrupt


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
    """Build the whole module in a temporary directory, and only then move it to `out`."""
    final = os.path.realpath(out)
    # Missing parents are staged too, so that a failure leaves none of them behind. A directory
    # that exists is filled and not replaced: it may be a mount point, or a shell may be in it.
    existing = final
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    with _staging(existing, f"--out {out}") as staging:
        module = os.path.normpath(os.path.join(staging.path, os.path.relpath(final, existing)))
        _fill(export, module, final, staging)
        _move_entries(staging.path, existing)


def require_replaceable(path: str) -> None:
    """Raises `Irreplaceable` for a file that has another name too."""
    if os.path.islink(path):
        raise Irreplaceable("it is a link, and other modules may share its target")
    with suppress(FileNotFoundError):
        if os.stat(path).st_nlink > 1:
            raise Irreplaceable("it has another hard link, which would keep the old text")


def replace_file(path: str, old: str, new: str) -> None:
    """Give a file new text in one step. Raises `Irreplaceable` or `ChangedMeanwhile`."""
    with _staging(os.path.dirname(os.path.abspath(path)), path) as staging:
        _write(staging.path, new)
        try:
            _copy_identity(path, staging.path)
            staging.stop_if_asked()
            # This comes last, to leave an editor as little time as can be to save unnoticed.
            with open(path, "rb") as file:
                if file.read() != encode(old):
                    raise ChangedMeanwhile
        except FileNotFoundError:
            raise ChangedMeanwhile from None
        os.replace(staging.path, path)


def _copy_identity(original: str, copy: str) -> None:
    """Give `copy` the owner, group, mode and extended attributes of `original`."""
    wanted = os.stat(original)
    given = os.stat(copy)
    if (given.st_uid, given.st_gid) != (wanted.st_uid, wanted.st_gid):
        try:
            os.chown(copy, wanted.st_uid, wanted.st_gid)
        except OSError:
            raise Irreplaceable("a new file cannot be given its owner and group") from None
    attributes = _extended_attributes(original)
    try:
        # A new file may have attributes of its own, such as the directory's default ACL.
        inherited = _extended_attributes(copy)
        for name in inherited.keys() - attributes.keys():
            os.removexattr(copy, name)
        for name, value in attributes.items() - inherited.items():
            os.setxattr(copy, name, value)
    except OSError:
        raise Irreplaceable("a new file cannot be given its extended attributes") from None
    shutil.copymode(original, copy)


def _extended_attributes(path: str) -> dict[str, bytes]:
    """Python offers these on Linux only, and not every file system has them."""
    if sys.platform != "linux":
        return {}
    try:
        names = os.listxattr(path)
    except OSError:
        return {}
    return {name: os.getxattr(path, name) for name in names}


@contextmanager
def _staging(parent: str, shown: str) -> Iterator[_Staging]:
    """A free path on the file system of `parent`, in a directory that only this user can read."""
    try:
        with (
            _deferred_stop_signals() as signals,
            tempfile.TemporaryDirectory(prefix=_STAGING, dir=parent) as directory,
        ):
            yield _Staging(os.path.join(directory, "new"), signals)
    except OSError as problem:
        cause = problem.strerror
        # The name of a temporary file would only puzzle.
        if problem.filename and _STAGING not in str(problem.filename):
            cause = f"{problem.filename}: {cause}"
        raise UsageError(f"{shown}: nothing was written: {cause}") from None


@contextmanager
def _deferred_stop_signals() -> Iterator[list[int]]:
    """Collect the signals that ask us to stop, and stop at the end.

    Left alone they would end the process at once, or interrupt the cleaning up itself.
    """
    received: list[int] = []
    with ExitStack() as restore:
        # Only the main thread may set handlers.
        if threading.current_thread() is threading.main_thread():
            for stop in _STOP_SIGNALS:
                # `nohup` and a shell's `&` ask for a signal to be ignored.
                if signal.getsignal(stop) is not signal.SIG_IGN:
                    previous = signal.signal(stop, lambda number, _: received.append(number))
                    restore.callback(signal.signal, stop, previous)
        yield received
    if received:
        raise KeyboardInterrupt


def _fill(export: Export, directory: str, final: str, staging: _Staging) -> None:
    def prepared(name: str) -> str:
        staging.stop_if_asked()
        path = os.path.normpath(os.path.join(directory, name))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    for name, (text, sources) in export.files.items():
        path = prepared(name)
        if text is None:
            shutil.copyfile(sources[0], path)
        else:
            _write(path, text)
        if sources:
            mode = os.stat(sources[0]).st_mode & 0o777
            for source in sources:
                mode &= ~_barred(os.path.realpath(source), final, os.stat(path).st_gid)
            os.chmod(path, mode)
    for name, target in export.links.items():
        os.symlink(target, prepared(name))
    for name, original in export.directories.items():
        path = prepared(name)
        os.makedirs(path, exist_ok=True)
        # The owner keeps access, without which the directory could not be renamed or removed.
        os.chmod(path, os.stat(original).st_mode & 0o777 | 0o700)
    staging.stop_if_asked()


def _barred(source: str, out: str, group: int) -> int:
    """The permissions to take from a file of this group in `out`, that `source` went into.

    Those lose them who cannot read the source, or enter a directory on the way from `out` to it.
    """
    barred = 0
    needed = stat.S_IROTH
    while not is_inside(out, source):
        found = os.stat(source)
        others_may = found.st_mode & needed
        # With an access control list, these bits are not the group's own.
        is_plain = found.st_gid == group and _ACL not in _extended_attributes(source)
        if not others_may:
            barred |= stat.S_IRWXO
        if not (found.st_mode >> 3 & needed and (is_plain or others_may)):
            barred |= stat.S_IRWXG
        if source == os.path.dirname(source):
            break
        source = os.path.dirname(source)
        needed = stat.S_IXOTH
    return barred


def _move_entries(source: str, destination: str) -> None:
    """Move all that is in one directory to another, or else none of it."""
    with ExitStack() as undo:
        for name in os.listdir(source):
            old = os.path.join(source, name)
            new = os.path.join(destination, name)
            if os.path.lexists(new):
                raise UsageError(f"{new} appeared while tfoverride ran; nothing was written")
            os.rename(old, new)
            undo.callback(os.rename, new, old)
        undo.pop_all()


def _write(path: str, text: str) -> None:
    with open(path, "xb") as file:
        file.write(encode(text))
