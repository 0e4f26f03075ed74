"""A status line on a terminal's standard error, once a run has lasted a second."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from tfoverride.render.escape import inert, printable

_SECONDS_BETWEEN_UPDATES = 0.1


class Progress:
    """A spinner that names the module being worked on, for as long as its `with` block lasts."""

    def __init__(self, patience: float = 1.0) -> None:
        self._patience = patience
        self._status = "working"
        self._modules = 0
        self._done = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, directory: str) -> str:
        """Note that work on a module begins. Returns `directory`."""
        self._modules += 1
        self._status = inert(f"module {self._modules}: {printable(directory)}")
        return directory

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._done.clear()
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()
        return self

    def __exit__(self, *problem: object) -> None:
        self._done.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """A block during which the spinner has no thread."""
        self.__exit__()
        yield
        self.__enter__()

    def _show(self) -> None:
        if self._done.wait(self._patience):
            return
        # Most runs are over by now, and so never pay for these imports.
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        console = Console(stderr=True)
        spinner = Spinner("line")
        # Left to itself, `Live` would start another thread and take over both streams.
        live = Live(
            spinner,
            console=console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        with live:
            # A run that is killed could not show the cursor again.
            console.show_cursor(True)
            while not self._done.wait(_SECONDS_BETWEEN_UPDATES):
                spinner.update(text=Text(self._status))
                live.refresh()
