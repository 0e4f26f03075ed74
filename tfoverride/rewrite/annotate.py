"""The comment above an overridden block that names its override files.

The comment is stored in users' files, so `PREFIX` must never change. It is always one whole line,
which is what lets its removal restore every byte.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tfoverride.merge.model import Merge
from tfoverride.module.load import ConfigFile
from tfoverride.rewrite.edits import TextEdit, apply, line_start, margin_at, newline_of
from tfoverride.source import Source
from tfoverride.syntax.body import Argument, Block, Item

PREFIX = "# tfoverride: overridden by "
_PLAIN_NAME = r"[\w.+@=~-]+"
_LINE = r"(?s)(?>(?:[^\n#/]++|/\*.*?\*/)*)(?:(?:#|//)[^\n]*+)?(?:\n|\Z)"
# Other tools, and tfoverride too, expect such a comment right above the line that it is about.
_DIRECTIVE = r"(?i)[\w-]+[:-] ?(ignore|skip)|nosem"


class FileChange(NamedTuple):
    """One comment to add, update or remove. `item` is what it stands above, if anything."""

    edit: TextEdit
    item: Item | None


class Annotation(NamedTuple):
    file: ConfigFile
    changes: list[FileChange]

    @property
    def text(self) -> str:
        return apply(self.file.source.text, (change.edit for change in self.changes))

    def diff(self) -> Iterator[str]:
        """The comments and what they stand above. Any other line could hold a secret."""
        source = self.file.source
        yield from (f"--- {source.path}", f"+++ {source.path}")
        for (start, end, new), item in self.changes:
            yield f"@@ line {source.line_at(start)} @@"
            for mark, line in (("-", source.text[start:end]), ("+", new)):
                if line:
                    yield mark + line.rstrip("\r\n")
            if isinstance(item, Argument):
                yield f" {margin_at(source.text, item.start)}{item.name} = ..."
            elif item:
                yield f" {margin_at(source.text, item.start)}{item.header.text} {{"


class _Gap(NamedTuple):
    """The whole lines between two items, and the offset of the line on which `item` starts."""

    lines: list[TextEdit]
    end: int | None
    item: Item | None


def overriding_files(merge: Merge, left_out: Collection[str] = ()) -> dict[Item, list[str]]:
    """For each overridden base block or local, its override files in the order they apply."""
    names = {file.source: file.name for file in merge.module.override_files}
    found: dict[Item, list[str]] = {}
    for target in merge.overridden:
        files = dict.fromkeys(names[block.source] for block in target.overrides)
        for base in target.bases:
            if kept := [name for name in files if name not in left_out]:
                found[base.body[0] if base.type == "locals" else base] = kept
    return found


def annotate(file: ConfigFile, wanted: dict[Item, list[str]]) -> Annotation:
    """What gives a native file exactly the comments in `wanted`."""
    text, changes = file.source.text, []
    for lines, end, item in _gaps(file):
        old = [line for line in lines if _is_ours(line)]
        names = item and wanted.get(_subject(item))
        if item and names and end is not None:
            run = _attached(lines)
            offset = next((line.start for line in run if _is_directive(line)), end)
            lead = text[end : item.start]
            comment = lead[: len(lead) - len(lead.lstrip(" \t"))] + _comment(names)
            here = next((line for line in run if line in old and line.start <= offset), None)
            if here:
                old.remove(here)
            start, stop = here[:2] if here else (offset, offset)
            if not here or here.text.rstrip("\r\n") != comment:
                changes.append(FileChange(TextEdit(start, stop, comment + newline_of(text)), item))
        changes += [FileChange(line._replace(text=""), item) for line in old]
    return Annotation(file, sorted(changes, key=lambda change: change.edit[:2]))


def comment_removals(file: ConfigFile) -> list[TextEdit]:
    has_any = PREFIX in file.source.text
    return [change.edit for change in annotate(file, {}).changes] if has_any else []


def _comment(names: list[str]) -> str:
    import json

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
    """Looks between items only, so that text in a heredoc is never taken for a comment."""
    source = file.source
    yield from _between(source, file.items, line_start(source.text, 0), len(source.text))
    for block in file.items:
        if isinstance(block, Block) and block.type in ("locals", "check"):
            yield from _between(source, block.body, block.header.end, block.end)


def _between(source: Source, items: list[Item], start: int, end: int) -> Iterator[_Gap]:
    for item in items:
        yield _gap(source, start, item.start, item)
        start = item.end
    yield _gap(source, start, end, None)


def _gap(source: Source, start: int, end: int, item: Item | None) -> _Gap:
    """A line that holds the start of a `/* */` comment runs on to where that ends."""
    text = source.text
    is_first = start == line_start(text, 0)
    lines = [
        TextEdit(*found.span(), found[0]) for found in re.compile(_LINE).finditer(text, start, end)
    ]
    lines = [line for line in lines if line.text.endswith("\n") or (line.text and item is None)]
    if not (lines or is_first):
        return _Gap([], None, item)
    return _Gap(lines if is_first else lines[1:], lines[-1].end if lines else start, item)
