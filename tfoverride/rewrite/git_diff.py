"""The diff of one file, as `git apply` reads it."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfoverride.alignment import changed_runs
from tfoverride.workspace.git import Mode

_CONTEXT = 3
_NO_FILE = "/dev/null"
_NO_NEWLINE = "\n\\ No newline at end of file\n"
# Git ends a line at LF only. A CR is part of the line's text.
_LINE = r"[^\n]*\n|[^\n]+"
_PLAIN_PATH = rb"[\w./+@=~-]+"


class FileChange(NamedTuple):
    """The text of a file before and after, or None where there is no file.

    The text of a symbolic link is its target.
    """

    path: str
    old: str | None
    new: str | None
    mode: Mode = Mode.FILE


def git_diff(change: FileChange, top: str) -> str:
    """The diff, with its path given from the directory `top`."""
    path = os.path.relpath(change.path, top).replace(os.sep, "/")
    old_name = _quoted(f"a/{path}")
    new_name = _quoted(f"b/{path}")
    lines = [f"diff --git {old_name} {new_name}\n"]
    if change.old is None:
        lines.append(f"new file mode {change.mode}\n")
        old_name = _NO_FILE
    if change.new is None:
        lines.append(f"deleted file mode {change.mode}\n")
        new_name = _NO_FILE
    old_lines = re.findall(_LINE, change.old or "")
    new_lines = re.findall(_LINE, change.new or "")
    # For a file that is empty, the lines so far say it all.
    if old_lines or new_lines:
        lines += [f"--- {old_name}\n", f"+++ {new_name}\n", *_hunks(old_lines, new_lines)]
    return "".join(line if line.endswith("\n") else line + _NO_NEWLINE for line in lines)


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """difflib would take time that grows with the square of the number of changes."""
    hunks: list[list[tuple[range, range]]] = []
    for gone, added in changed_runs(old, new):
        if not hunks or gone.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((gone, added))
    for runs in hunks:
        (first_gone, first_added), (last_gone, last_added) = runs[0], runs[-1]
        before = min(_CONTEXT, first_gone.start)
        after = min(_CONTEXT, len(old) - last_gone.stop)
        old_range = _range(first_gone.start - before, last_gone.stop + after)
        yield f"@@ -{old_range} +{_range(first_added.start - before, last_added.stop + after)} @@\n"
        position = first_gone.start - before
        for gone, added in runs:
            yield from (" " + line for line in old[position : gone.start])
            yield from ("-" + old[number] for number in gone)
            yield from ("+" + new[number] for number in added)
            position = gone.stop
        yield from (" " + line for line in old[position : position + after])


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


def _quoted(path: str) -> str:
    """A path with an unusual character goes in quotes, with octal escapes as in C."""
    data = os.fsencode(path)
    if re.fullmatch(_PLAIN_PATH, data):
        return path
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), data)
    return f'"{escaped.decode()}"'
