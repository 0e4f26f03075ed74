"""The diff of one file, as `git apply` reads it."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from typing import NamedTuple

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
    for hunk in _PatienceMatcher(old, new).get_grouped_opcodes():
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


class _PatienceMatcher(SequenceMatcher[str]):
    """Matches the lines that each side has only once, and then the stretches between those.

    difflib alone takes time that grows with the square of the number of changes.
    """

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        old_start = new_start = 0
        for old_end, new_end in [*_anchors(self._old, self._new), (len(self._old), len(self._new))]:
            # A stretch starts with its anchor, which difflib then matches like any other line.
            stretch = SequenceMatcher(
                None, self._old[old_start:old_end], self._new[new_start:new_end]
            )
            for a, b, size in stretch.get_matching_blocks()[:-1]:
                _append(blocks, Match(old_start + a, new_start + b, size))
            old_start = old_end
            new_start = new_end
        # difflib ends the list with an empty match.
        return [*blocks, Match(old_start, new_start, 0)]


def _append(blocks: list[Match], block: Match) -> None:
    """Matches that touch must be one, or a hunk would get too much context or too little."""
    if blocks:
        last = blocks[-1]
        if (last.a + last.size, last.b + last.size) == (block.a, block.b):
            blocks[-1] = last._replace(size=last.size + block.size)
            return
    blocks.append(block)


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The old and new position of lines that each side has once: the most that keep their order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    new_positions = {line: position for position, line in enumerate(new)}
    # Patience sorting: `tops[n]` is the lowest end of an ascending run of n + 1 pairs.
    tops: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int]] = {}
    for position, line in enumerate(old):
        if old_counts[line] == new_counts[line] == 1:
            pair = (position, new_positions[line])
            pile = bisect_left(tops, pair[1], key=lambda top: top[1])
            if pile > 0:
                previous[pair] = tops[pile - 1]
            tops[pile : pile + 1] = [pair]
    run = tops[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def _quoted(path: str) -> str:
    """A path with an unusual character goes in quotes, with octal escapes as in C."""
    data = os.fsencode(path)
    if re.fullmatch(_PLAIN_PATH, data):
        return path
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), data)
    return f'"{escaped.decode()}"'
