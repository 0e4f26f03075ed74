"""The comment above an overridden block that names its override files.

The comment is stored in users' files, so `PREFIX` must never change. It is always one whole line,
which is what lets its removal restore every byte.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.merge.model import Merge
from tfoverride.module.load import ConfigFile
from tfoverride.rewrite.edits import TextEdit, apply, line_start, margin_at, newline_of
from tfoverride.source import Source
from tfoverride.syntax.body import Argument, Block, Item

PREFIX = "# tfoverride: overridden by "
_PLAIN_NAME = r"[\w.+@=~-]+"
# One line. If a `/* */` comment starts on it, it runs on to the line where that ends.
_LINE = r"(?s)(?>(?:[^\n#/]++|/\*.*?\*/)*)(?:(?:#|//)[^\n]*+)?(?:\n|\Z)"
# Other tools, and tfoverride too, expect such a comment right above the line that it is about.
_DIRECTIVE = r"(?i)[\w-]+[:-] ?(ignore|skip)|nosem"


class CommentChange(NamedTuple):
    """One comment to add, update or remove. `item` is what it stands above, if anything."""

    edit: TextEdit
    item: Item | None


class Annotation(NamedTuple):
    """The changes that bring the comments of one file up to date."""

    file: ConfigFile
    changes: list[CommentChange]

    @property
    def text(self) -> str:
        return apply(self.file.source.text, (change.edit for change in self.changes))

    def diff(self) -> Iterator[str]:
        """The comments and what they stand above. Any other line could hold a secret."""
        source = self.file.source
        yield from (f"--- {source.path}", f"+++ {source.path}")
        for (start, end, new), item in self.changes:
            yield f"@@ line {source.line_at(start)} @@"
            if old := source.text[start:end]:
                yield "-" + old.rstrip("\r\n")
            if new:
                yield "+" + new.rstrip("\r\n")
            if isinstance(item, Argument):
                yield f" {margin_at(source.text, item.start)}{item.name} = ..."
            elif item:
                yield f" {margin_at(source.text, item.start)}{item.header.text} {{"


class _Gap(NamedTuple):
    """The whole lines between two items, each with its offsets.

    `item` is the one below them, or None at the end of a body. `end` is where its line starts,
    or None if it shares that line with what comes before.
    """

    lines: list[TextEdit]
    end: int | None
    item: Item | None


def overriding_files(merge: Merge) -> dict[Item, list[str]]:
    """For each overridden base block or local, its override files in the order they apply."""
    names = {file.source: file.name for file in merge.module.override_files}
    found: dict[Item, list[str]] = {}
    for target in merge.overridden:
        files = dict.fromkeys(names[block.source] for block in target.overrides)
        for base in target.bases:
            # The base of a local is a `locals` block that holds only that local.
            item = base.body[0] if base.type == "locals" else base
            found[item] = list(files)
    return found


def annotate(file: ConfigFile, wanted: dict[Item, list[str]]) -> Annotation:
    """What gives a native file exactly the comments in `wanted`."""
    changes = []
    for gap in _gaps(file):
        edits = _gap_edits(gap, wanted)
        changes += [CommentChange(edit, gap.item) for edit in edits]
    changes.sort(key=lambda change: (change.edit.start, change.edit.end))
    return Annotation(file, changes)


def _gap_edits(gap: _Gap, wanted: dict[Item, list[str]]) -> Iterator[TextEdit]:
    """Write the comment that the item below the gap is due, and remove all our others."""
    stale = [line for line in gap.lines if _is_ours(line)]
    if gap.item and gap.end is not None and (names := wanted.get(_subject(gap.item))):
        text = gap.item.source.text
        before_item = text[gap.end : gap.item.start]
        margin = before_item.removesuffix(before_item.lstrip(" \t"))
        comment = margin + _comment(names)
        attached = _attached(gap.lines)
        # The comment may stand no lower than this.
        lowest = next((line.start for line in attached if _is_directive(line)), gap.end)
        current = next((line for line in attached if line in stale and line.start <= lowest), None)
        if current is None:
            yield TextEdit(lowest, lowest, comment + newline_of(text))
        else:
            stale.remove(current)
            if current.text.rstrip("\r\n") != comment:
                yield current._replace(text=comment + newline_of(text))
    for line in stale:
        yield line._replace(text="")


def comment_removals(file: ConfigFile) -> list[TextEdit]:
    if PREFIX not in file.source.text:
        return []
    return [change.edit for change in annotate(file, {}).changes]


def _comment(names: list[str]) -> str:
    quoted = (name if re.fullmatch(_PLAIN_NAME, name) else json.dumps(name) for name in names)
    return PREFIX + ", ".join(quoted)


def _is_ours(line: TextEdit) -> bool:
    return line.text.lstrip(" \t").startswith(PREFIX)


def _is_directive(line: TextEdit) -> bool:
    return not _is_ours(line) and re.search(_DIRECTIVE, line.text) is not None


def _attached(lines: list[TextEdit]) -> list[TextEdit]:
    """The comments right above the item, with no blank line between."""
    blank = [position for position, line in enumerate(lines) if not line.text.strip()]
    return lines[blank[-1] + 1 :] if blank else lines


def _subject(item: Item) -> Item:
    """The comment for the local in a one-line `locals` block stands above that block."""
    if isinstance(item, Block) and item.type == "locals" and item.body:
        first = item.body[0]
        if _gap(item.source, item.header.end, first.start, first).end is None:
            return first
    return item


def _gaps(file: ConfigFile) -> Iterator[_Gap]:
    """Where our comments can be: between items only, so a heredoc's text is never one."""
    source = file.source
    yield from _between(source, file.items, line_start(source.text, 0), len(source.text))
    for block in file.items:
        if isinstance(block, Block) and block.type in ("locals", "check"):
            yield from _between(source, block.body, block.header.end, block.end)


def _between(source: Source, items: Sequence[Item], start: int, end: int) -> Iterator[_Gap]:
    for item in items:
        yield _gap(source, start, item.start, item)
        start = item.end
    yield _gap(source, start, end, None)


def _gap(source: Source, start: int, end: int, item: Item | None) -> _Gap:
    text = source.text
    lines = []
    for found in re.compile(_LINE).finditer(text, start, end):
        # The start of an item's own line is no whole line, but the last line of a file is.
        if found[0].endswith("\n") or (found[0] and item is None):
            lines.append(TextEdit(found.start(), found.end(), found[0]))
    if start == line_start(text, 0):
        return _Gap(lines, lines[-1].end if lines else start, item)
    if not lines:
        return _Gap([], None, item)
    # The first is the rest of the line on which the item above ends.
    return _Gap(lines[1:], lines[-1].end, item)
