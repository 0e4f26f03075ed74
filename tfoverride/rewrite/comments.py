"""Which argument or block each comment is about, and where it goes when overrides are folded in."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct, field

from tfoverride.module.json_syntax import COMMENT
from tfoverride.module.load import ConfigFile, LoadedModule
from tfoverride.rewrite.edits import is_one_line, starts_line
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.json import JsonArray, JsonNode, JsonObject, JsonString, parse_json
from tfoverride.syntax.walk import walk
from tfoverride.values.text import hcl_quote

_COMMENT = r"(?s)(?:#|//)[^\r\n]*|/\*.*?\*/"
# Other tools, and tfoverride too, expect such a comment right above the line that it is about.
_DIRECTIVE = r"(?i)[\w-]+[:-] ?(ignore|skip)|nosem"
# Checkov reads this as about the whole block, wherever in it the comment stands.
_ABOUT_THE_BLOCK = "checkov:skip"


class Comments(Struct):
    """The comments of one item: on the lines right above it, and on its last line.

    `inside` has those of a block that stand by none of its items.
    """

    above: list[Span] = field(default_factory=list)
    beside: list[Span] = field(default_factory=list)
    inside: list[Span] = field(default_factory=list)


class CommentIndex(dict[Item | Source, Comments]):
    """The comments of every item of some files, at any depth. A file has its own `inside` it."""

    def __init__(self, files: Iterable[ConfigFile]) -> None:
        for file in files:
            if file.source.is_json:
                self[file.source].inside = _json_comments(parse_json(file.source))
            else:
                self._read(file.source, file.items, Span(file.source, 0, len(file.source.text)))

    def __missing__(self, item: Item | Source) -> Comments:
        # Only the merge may have found a JSON property to be a block, so no file lists them all.
        node = item.json if isinstance(item, Block) else None
        return self.setdefault(item, Comments(inside=_json_comments(node)))

    def _read(self, holder: Block | Source, items: Sequence[Item], body: Span) -> None:
        source, start, _ = body.extent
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


class CarriedComments(CommentIndex):
    """The comments to write with each item. With `origins`, one says where the item came from."""

    def __init__(self, module: LoadedModule, origins: bool) -> None:
        super().__init__(module.files)
        self._origins = origins
        # A licence, say, heads every file, and the base has it already.
        common = {each.text for file in module.base_files for each in self._heading(file)}
        for file in module.override_files:
            self._hand_down(file, {each for each in self._heading(file) if each.text in common})

    def _heading(self, file: ConfigFile) -> list[Span]:
        loose = self[file.source].inside
        if not file.items:
            return loose
        first = file.items[0]
        return [each for each in loose if each.start < first.start] + self[first].above

    def _hand_down(self, file: ConfigFile, unwanted: set[Span]) -> None:
        """Give the comments of an override file, and of its `locals` blocks, to what follows.

        The last block also gets those after it. A file with no block keeps its own.
        """
        loose = deque(self[file.source].inside)
        waiting: list[Span] = []
        heir = self[file.source].inside = []
        for block in file.items:
            if not isinstance(block, Block) or block.is_empty_json:
                continue
            while loose and loose[0].start < block.start:
                waiting.append(loose.popleft())
            own = self[block]
            own.above = [each for each in waiting + own.above if each not in unwanted]
            waiting = []
            if block.type != "locals":
                heir = own.above
                continue
            gathered = Comments()
            self.adopt(block, gathered)
            waiting = gathered.above + gathered.inside
            if block.body:
                heir = self[block.body[0]].inside
                heir += waiting
                waiting = []
        heir += _not_ours(each for each in (*waiting, *loose) if each not in unwanted)

    def carry(self, item: Item, replaced: Sequence[Item], origin: Span, root: Comments) -> None:
        """Settle the comments of an item. Those of what it replaces hold only if it restates it."""
        own = self[item]
        old = Comments()
        if replaced and same_meaning(replaced, [item]):
            old = self[replaced[0]]
        else:
            self.rescue(replaced, root)
        above = own.inside + own.above if isinstance(item, Argument) else own.above
        own.above = _joined(old.above, above)
        own.beside = _joined(old.beside, own.beside)
        if self._origins:
            # A line end in a file's name would end the comment.
            place = origin.place if origin.place.isprintable() else hcl_quote(origin.place)
            own.beside.append(_new_comment(place))

    def adopt(self, override: Block, gained: Comments) -> None:
        """Move the comments of an override block to the block that it is merged into."""
        own, self[override] = self[override], Comments()
        gained.above += _not_ours(own.above)
        gained.inside += _not_ours(own.inside)
        if own.beside and not (override.body and is_one_line(override)):
            gained.inside += _not_ours(own.beside)

    def rescue(self, gone: Iterable[Item], root: Comments) -> None:
        """Of the comments of settings that go, keep those that are about more than the setting."""
        for item in gone:
            own = self[item]
            root.inside += [c for c in own.above + own.beside if _ABOUT_THE_BLOCK in c.text]
            # A local holds the comments that were handed down to it.
            if isinstance(item, Argument) and not item.source.is_ordinary:
                root.inside += own.inside


def _not_ours(comments: Iterable[Span]) -> list[Span]:
    """Our own comments are about overrides that are gone."""
    return [each for each in comments if not words_of(each).startswith("tfoverride:")]


def _joined(old: list[Span], new: list[Span]) -> list[Span]:
    """An override that restates a setting may restate its comments too."""
    said = set(map(words_of, old))
    return _not_ours(old + [each for each in new if words_of(each) not in said])


def _json_comments(node: JsonNode | None) -> list[Span]:
    """The `"//"` properties of a file or a block, by line. What is no string is given as JSON."""
    if isinstance(node, JsonArray):
        return [comment for part in node.items for comment in _json_comments(part)]
    lines: list[str] = []
    for value in comment_values(node):
        lines += (value.value if isinstance(value, JsonString) else value.span.text).splitlines()
    return list(map(_new_comment, lines))


def comment_values(node: JsonNode | None) -> Iterator[JsonNode]:
    """What a JSON object has under `"//"`, where an array stands for its elements."""
    for key, value in node.members if isinstance(node, JsonObject) else ():
        if key.value == COMMENT:
            yield from value.items if isinstance(value, JsonArray) else [value]


def _new_comment(text: str) -> Span:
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
