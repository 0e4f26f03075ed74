"""The diff of one file, as `git apply` reads it."""

import os
import re
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from typing import NamedTuple

from tfoverride.alignment import equal_items
from tfoverride.workspace.git import Mode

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
    for hunk in _LineMatcher(old, new).get_grouped_opcodes():
        _, old_start, _, new_start, _ = hunk[0]
        _, _, old_end, _, new_end = hunk[-1]
        yield f"@@ -{_range(old_start, old_end)} +{_range(new_start, new_end)} @@\n"
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                yield from (" " + line for line in old[old_start:old_end])
            else:
                yield from ("-" + line for line in old[old_start:old_end])
                yield from ("+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


class _LineMatcher(SequenceMatcher[str]):
    """difflib's grouping into hunks, over the matches of `equal_items`.

    difflib's own matching takes time that grows with the square of the number of changes.
    """

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        runs: list[Match] = []
        for old_position, new_position in equal_items(self._old, self._new):
            if runs:
                last = runs[-1]
                if (last.a + last.size, last.b + last.size) == (old_position, new_position):
                    runs[-1] = last._replace(size=last.size + 1)
                    continue
            runs.append(Match(old_position, new_position, 1))
        # difflib ends the list with an empty match.
        return [*runs, Match(len(self._old), len(self._new), 0)]


def _quoted(path: str) -> str:
    """A path with an unusual character goes in quotes, with octal escapes as in C."""
    data = os.fsencode(path)
    if re.fullmatch(_PLAIN_PATH, data):
        return path
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), data)
    return f'"{escaped.decode()}"'
