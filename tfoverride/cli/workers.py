"""Worker processes, which share the roots of a large run among the processor's cores.

They only ever save time. Whatever a worker does not deliver, for any reason, the pipeline works
out itself, so an error comes from the same root and in the same words as it does without them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from tfoverride.cli.progress import Progress
from tfoverride.workspace.cores import cores_for_forks

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

_Result = TypeVar("_Result")

# With fewer roots than this for each worker, starting them takes longer than they save.
_LEAST_ROOTS_EACH = 10
_MOST_WORKERS = 8


class Workers:
    """Does the work on many roots at once, and tells `progress` of each."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def __call__(self, work: Callable[[str], _Result], roots: Sequence[str]) -> dict[str, _Result]:
        """The results that the workers deliver, by root. A small run gets none."""
        count = min(cores_for_forks(), len(roots) // _LEAST_ROOTS_EACH, _MOST_WORKERS)
        if count < 2:
            return {}
        workers: dict[Connection, BaseProcess] = {}
        try:
            # A fork must not copy a lock that the spinner's thread holds. If the system has no
            # more processes to give, those that did start do the work.
            with self._progress.paused(), suppress(OSError):
                for _ in range(count):
                    _start_worker(work, workers)
            return self._hand_out(roots, list(workers))
        finally:
            for connection, process in workers.items():
                process.kill()
                process.join()
                connection.close()

    def _hand_out(self, roots: Sequence[str], idle: list[Connection]) -> dict[str, _Result]:
        """Give each worker a new root as it finishes one. The first failure ends that."""
        from multiprocessing.connection import wait

        results: dict[str, _Result] = {}
        waiting = list(reversed(roots))
        busy: dict[Connection, str] = {}
        with suppress(EOFError, OSError):
            while busy or (waiting and idle):
                while waiting and idle:
                    connection = idle.pop()
                    busy[connection] = self._progress.start(waiting.pop())
                    connection.send(busy[connection])
                ready = wait(list(busy))
                idle = [connection for connection in busy if connection in ready]
                for connection in idle:
                    results[busy.pop(connection)] = connection.recv()
        return results


def _start_worker(work: Callable[[str], object], workers: dict[Connection, BaseProcess]) -> None:
    """Fork a worker, and enter it in `workers` under our end of its pipe."""
    # Only a large run pays for these imports.
    import multiprocessing
    import signal

    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(work, theirs, [ours, *workers]))
    # Ctrl-C reaches every process of the job. The worker inherits this block, and we end it.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        process.start()
        workers[ours] = process
    finally:
        theirs.close()
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _serve(
    work: Callable[[str], object], connection: Connection, parents_ends: list[Connection]
) -> None:
    # With these closed, the pipe ends when the parent does, even if that is killed.
    for end in parents_ends:
        end.close()
    # The parent meets any failure again, and reports it. A traceback here could show a secret.
    with suppress(Exception):
        while True:
            connection.send(work(connection.recv()))
