"""Which argument or block each comment of a file is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tfoverride.module.json_syntax import COMMENT
from tfoverride.module.load import ConfigFile
from tfoverride.rewrite.edits import is_one_line, starts_line
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.json import JsonArray, JsonObject, JsonString
from tfoverride.syntax.walk import walk

_COMMENT = r"(?s)(?:#|//)[^\r\n]*|/\*.*?\*/"
# Other tools, and tfoverride too, expect such a comment right above the line that it is about.
_DIRECTIVE = r"(?i)[\w-]+[:-] ?(ignore|skip)|nosem"


@dataclass
class Comments:
    """The comments of one item: on the lines right above it, and on its last line.

    `inside` has those of a block that stand by none of its items.
    """

    above: list[Span] = field(default_factory=list)
    beside: list[Span] = field(default_factory=list)
    inside: list[Span] = field(default_factory=list)


class CommentIndex(defaultdict[Item | Source, Comments]):
    """The comments of every item of some files, at any depth. A file has its own `inside` it."""

    def __init__(self, files: Iterable[ConfigFile] = ()) -> None:
        super().__init__(Comments)
        for file in files:
            if file.source.is_json:
                self._read_json(file.items)
            else:
                self._read(file.source, file.items, Span(file.source, 0, len(file.source.text)))

    def _read(self, holder: Block | Source, items: Sequence[Item], body: Span) -> None:
        source, start, _ = body
        previous = None
        for item in [*items, None]:
            end = item.start if item else body.end
            found = _comments_between(source, start, end)
            while previous and found and "\n" not in source.text[start : found[0].start]:
                start = found[0].end
                self[previous].beside.append(found.pop(0))
            while item and found and _leads_to(found[-1], end):
                end = found[-1].start
                self[item].above.insert(0, found.pop())
            self[holder].inside += found
            if isinstance(item, Block):
                self._read(item, item.body, Span(source, item.header.end, item.end))
            elif item:
                self[item].inside += _comments_between(source, item.name_end, item.expr.start)
            previous = item
            start = item.end if item else end
        for block in items:
            # What stands on the line of a short block is about its only argument.
            if isinstance(block, Block) and block.body and is_one_line(block):
                self[block.body[0]].beside[:0] = self[block].inside
                self[block.body[0]].beside += self[block].beside
                self[block].inside = []

    def _read_json(self, items: Sequence[Item]) -> None:
        for block in items:
            if isinstance(block, Block) and isinstance(block.json, JsonObject):
                self._read_json(block.body)
                values = [value for key, value in block.json.members if key.value == COMMENT]
                for value in values:
                    for text in value.items if isinstance(value, JsonArray) else [value]:
                        if isinstance(text, JsonString):
                            self[block].inside += map(new_comment, text.value.splitlines())

    def within(self, item: Item) -> Iterator[Span]:
        """Every comment of a native item, even in the middle of its expressions."""
        yield from self[item].above
        start = item.start if isinstance(item, Argument) else item.header.end
        nodes = [node for argument in arguments_in([item]) for node in walk(argument.expr)]
        strings = [(node.start, node.end) for node in nodes if isinstance(node, tree.Literal)]
        for string_start, string_end in [*sorted(strings), (item.end, item.end)]:
            yield from _comments_between(item.source, start, string_start)
            start = string_end
        yield from self[item].beside


def new_comment(text: str) -> Span:
    comment = f"# {text}".rstrip()
    return Span(Source("", comment), 0, len(comment))


def words_of(comment: Span) -> str:
    """A comment without its marks."""
    return re.sub(r"^(#|//|/\*)|\*/$", "", comment.text).strip()


def first_directive(above: list[Span], item: Item) -> int:
    """Where the text starts that a new comment must not part from the item's first line."""
    text = item.source.text
    for comment in above:
        if re.search(_DIRECTIVE, comment.text) or "\n" not in text[comment.end : item.start]:
            return comment.start
    return item.start


def _comments_between(source: Source, start: int, end: int) -> list[Span]:
    """The range must hold no string."""
    found = re.compile(_COMMENT).finditer(source.text, start, end)
    return [Span(source, *each.span()) for each in found]


def _leads_to(comment: Span, offset: int) -> bool:
    """Whether a comment starts its line, and no blank line parts it from `offset`."""
    text = comment.source.text
    return starts_line(text, comment.start) and text.count("\n", comment.end, offset) <= 1
