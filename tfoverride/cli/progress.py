"""A status line on a terminal's standard error, once a run has lasted a second."""

from __future__ import annotations

import sys
import threading
from types import TracebackType

from tfoverride.render.escape import printable

_WIDTH = 39


class Progress:
    def __init__(self, patience: float = 1.0) -> None:
        self._patience = patience
        self._status = "working"
        self._modules = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def start(self, directory: str) -> str:
        """Note that work on a module begins. Returns `directory`."""
        self._modules += 1
        self._status = f"module {self._modules}: {printable(directory)}"
        return directory

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            self._thread.start()
        return self

    def __exit__(self, kind: object, problem: object, trace: TracebackType | None) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        if self._done.wait(self._patience):
            return
        turn = 0
        while not turn or not self._done.wait(0.2):
            self._draw(f"{'|/-+'[turn % 4]} {self._status}")
            turn += 1
        self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r{line[:_WIDTH]:<{_WIDTH}}\r")
        sys.stderr.flush()
