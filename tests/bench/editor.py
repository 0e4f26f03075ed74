"""The language server: the wait from an edit to its hints, and its memory over many edits."""

import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median

from tests.editor.client import Client

HEADER = """
| Row | What is measured | Figure | Target |
| --- | --- | ---: | --- |"""
EDITS_PER_ROUND = 5
MANY_EDITS = 1000
FIRST_EDITS = 100


@contextmanager
def editing(directory):
    """Open a module's `main.tf`. Gives the server's process, and a function that times an edit."""
    path = directory.resolve() / "main.tf"
    text = path.read_text(encoding="utf-8")
    command = [sys.executable, "-m", "tfoverride", "lsp"]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        client = Client(process.stdout, process.stdin)
        client.start(path.parent)
        client.open(path)
        first_line = client.hints(path)[0][0]

        def edit(number):
            start = time.perf_counter()
            client.edit(path, f"locals {{ edit = {number} }}\n{text}")
            hints = client.hints(path)
            assert hints[0][0] == first_line + 1 and not client.messages
            return (time.perf_counter() - start) * 1000

        yield process, edit
    finally:
        process.kill()
        process.wait()


def latency(directory, rounds):
    """The median, in milliseconds by the clock."""
    with editing(directory) as (_, edit):
        return median(map(edit, range(rounds * EDITS_PER_ROUND)))


def memory(directory):
    """Resident megabytes after the first few edits, and after them all."""
    sizes = []
    with editing(directory) as (process, edit):
        for number in range(1, MANY_EDITS + 1):
            edit(number)
            if number in (FIRST_EDITS, MANY_EDITS):
                sizes.append(_resident_megabytes(process.pid))
    return sizes


def _resident_megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000
