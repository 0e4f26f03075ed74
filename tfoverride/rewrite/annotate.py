"""The comment above an overridden block that names its override files.

The comment is stored in users' files, so `PREFIX` must never change. It is always one whole line,
which is what lets its removal restore every byte.
"""

import json
import re
from collections.abc import Iterator, Mapping

from tfoverride.merge.model import Merge
from tfoverride.module.load import ConfigFile
from tfoverride.records import Record
from tfoverride.rewrite.comments import CommentIndex, first_directive
from tfoverride.rewrite.edits import (
    TextEdit,
    apply,
    is_one_line,
    line_start,
    margin_at,
    newline_of,
    next_line,
    starts_line,
)
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block, Item

PREFIX = "# tfoverride: overridden by "
_PLAIN_NAME = r"[\w.+@=~-]+"


class Annotation(Record):
    """The changes that bring the comments of one file up to date, each with the item below it."""

    source: Source
    changes: dict[TextEdit, Item | None]

    @property
    def text(self) -> str:
        return apply(self.source.text, self.changes)

    def diff(self) -> Iterator[str]:
        """The comments and what they stand above. Any other line could hold a secret."""
        source = self.source
        yield from (f"--- {source.path}", f"+++ {source.path}")
        for start, end, new in sorted(self.changes):
            yield f"@@ line {source.line_at(start)} @@"
            if old := source.text[start:end]:
                yield "-" + old.rstrip("\r\n")
            if new:
                yield "+" + new.rstrip("\r\n")
            item = self.changes[TextEdit(start, end, new)]
            if isinstance(item, Argument):
                yield f" {margin_at(source.text, item.start)}{item.name} = ..."
            elif item:
                yield f" {margin_at(source.text, item.start)}{item.header.text} {{"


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


def annotate(file: ConfigFile, wanted: Mapping[Item, list[str]]) -> Annotation:
    """What gives a native file exactly the comments in `wanted`."""
    text = file.source.text
    comments = CommentIndex([file])
    holders = [i for i in file.items if isinstance(i, Block) and i.type in ("locals", "check")]
    loose = comments[file.source].inside + [c for each in holders for c in comments[each].inside]
    changes: dict[TextEdit, Item | None] = dict.fromkeys(map(_removal, filter(_is_ours, loose)))
    for item in (*file.items, *(item for holder in holders for item in holder.body)):
        above = comments[item].above
        stale = list(filter(_is_ours, above))
        # The comment may stand no lower than this.
        lowest = first_directive([each for each in above if each not in stale], item)
        if (names := wanted.get(_subject(item))) and starts_line(text, lowest):
            line = margin_at(text, lowest) + _comment(names)
            start = line_start(text, lowest)
            place = TextEdit(start, start)
            if stale and stale[0].start < lowest:
                place = _removal(stale.pop(0))
            if text[place.start : place.end].rstrip("\r\n") != line:
                changes[place._replace(text=line + newline_of(text))] = item
        changes |= dict.fromkeys(map(_removal, stale), item)
    return Annotation(file.source, changes)


def _comment(names: list[str]) -> str:
    quoted = (name if re.fullmatch(_PLAIN_NAME, name) else json.dumps(name) for name in names)
    return PREFIX + ", ".join(quoted)


def _is_ours(comment: Span) -> bool:
    return comment.text.startswith(PREFIX) and starts_line(comment.source.text, comment.start)


def _removal(comment: Span) -> TextEdit:
    text = comment.source.text
    return TextEdit(line_start(text, comment.start), next_line(text, comment.end) or comment.end)


def _subject(item: Item) -> Item:
    """The comment for the local in a one-line `locals` block stands above that block."""
    if isinstance(item, Block) and item.type == "locals" and item.body and is_one_line(item):
        return item.body[0]
    return item
