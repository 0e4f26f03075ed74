"""Shares the roots of a large run among the processor's cores."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from tfoverride.cli.progress import Progress
from tfoverride.workspace.disk import Disk

_Result = TypeVar("_Result")

_MOST_WORKERS = 8
# With more roots than this for each worker, one root that runs alone costs little.
_MANY_EACH = 16

# In a worker, what it does with a root. A fork inherits that, with all that the run has read.
_work: Callable[[str], Any]


def spread(
    disk: Disk,
    progress: Progress,
    work: Callable[[str], _Result],
    roots: Sequence[str],
    least_each: int = 4,
) -> Iterator[_Result]:
    """`map(work, roots)`, with progress shown. Workers only ever save time.

    What one does not deliver is worked out here, so an error is the same as without them.
    With fewer than `least_each` roots for each worker, starting them takes longer than they save.
    """
    count = min(_cores_for_forks(), len(roots) // least_each, _MOST_WORKERS)
    if count > 1 and len(roots) > _MANY_EACH * count:
        # The workers inherit what the first root imports and compiles.
        yield work(progress.start(roots[0]))
        roots = roots[1:]
    # What is loaded by now lasts, so the collection after each root need not go through it.
    gc.freeze()
    if count < 2:
        yield from map(work, map(progress.start, roots))
        return
    # Only a large run pays for these imports.
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # A fork must share no git process, nor copy a lock that the spinner's thread holds.
    disk.close()
    pool = None
    futures = {}
    # The system may have no more processes or semaphores to give.
    with progress.paused(), suppress(OSError, NotImplementedError, BrokenExecutor):
        pool = ProcessPoolExecutor(count, get_context("fork"), _start_worker, (work,))
        futures = {root: pool.submit(_work_on, root) for root in roots}
    try:
        for root in map(progress.start, roots):
            future = futures.get(root)
            yield future.result() if future and not future.exception() else work(root)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _cores_for_forks() -> int:
    """Only on Linux is it safe to make any."""
    if sys.platform != "linux":
        return 0
    return len(os.sched_getaffinity(0))


def _start_worker(work: Callable[[str], object]) -> None:
    global _work
    _work = work
    # Ctrl-C reaches every process of the job, and must end a worker with no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """The pool would leave a worker waiting for ever once the command is killed."""
    from multiprocessing import parent_process

    parent = parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _work_on(root: str) -> Any:
    return _work(root)
