"""The ranges of source text that write a secret out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from tfoverride.merge.model import Merge
from tfoverride.merge.project import Project
from tfoverride.module.address import Address
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.secrets.names import Range, is_secret_name, secrets_in_text
from tfoverride.secrets.settings import SecretSettings, inside, is_switch, unread_words
from tfoverride.secrets.unparsed import Hide, called_for, gaps, in_unparsed, words_in
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.json import JsonObject, JsonString
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, is_constant, traversal, walk

_REST = r"(?! ?tfoverride:)[^\r\n]*"
# Each branch starts with a plain character, which makes the search many times faster.
_COMMENT = rf"#{_REST}|/(?<!:/)/{_REST}|/(?<![^\s,(\[{{]/)\*[\s\S]*?(?:\*/|\Z)"


class _File(NamedTuple):
    """`outside` has the ranges that are found without looking at `items`."""

    merge: Merge
    items: Sequence[Item]
    outside: list[Range]


class SecretRanges:
    def __init__(self, project: Project, settings: SecretSettings) -> None:
        self._project = project
        self._settings = settings
        self._files: dict[Source, _File] = {}
        self._found: dict[Item, list[Range]] = {}

    def touching(self, span: Span, root: Merge) -> list[Range]:
        """Sorted and joined. A file of no module is taken to hold values for `root`."""
        source, start, end = span
        if source not in self._files:
            self._files[source] = self._file(source, root)
        merge, items, outside = self._files[source]
        found = _overlap(outside, start, end)
        # The item before may hide a comment at the end of its line.
        first = max(0, bisect_left(items, start, key=attrgetter("end")) - 1)
        for item in items[first : bisect_right(items, end, key=attrgetter("start"))]:
            if item not in self._found:
                self._found[item] = _joined(self._in_top_level(merge, item))
            found += _overlap(self._found[item], start, end)
        return _joined(found)

    def _file(self, source: Source, root: Merge) -> _File:
        found = list(_in_comments(source))
        for merge in (root, *self._project.merges):
            for file in merge.module.files:
                if file.source is source:
                    found += () if file.is_whole else self._in_gaps(merge, source, file.items)
                    return _File(merge, file.items, _joined(found))
        items, errors = parse_config(source, VARIABLE_FILE)
        for start, end in gaps(source, list(items)) if errors else ():
            found += in_unparsed(source, start, end, Hide.KEYS)
        return _File(root, items, _joined(found))

    def _in_gaps(self, merge: Merge, source: Source, items: Sequence[Item]) -> Iterator[Range]:
        secret = self._settings.declared(merge) | self._settings.feeding(merge)
        names = {address.names[-1] for address in secret}
        # A schema, or another broken block, may be what makes a value secret.
        in_doubt = self._project.schemas.is_given or any(
            called_for(words, names) for words in unread_words(merge)
        )
        for start, end in gaps(source, list(items)):
            hide = called_for(words_in(source.text[start:end]), names)
            # Between the blocks of a JSON file that did parse, the keys are types and labels.
            most = Hide.STRINGS if source.is_json and items else Hide.KEYS
            yield from in_unparsed(source, start, end, min(most, max(hide, Hide(in_doubt))))

    def _in_top_level(self, merge: Merge, item: Item) -> Iterator[Range]:
        secret: Iterable[Expr]
        if isinstance(item, Argument):
            address = Address("variable", (item.name,))
            is_plain = address in merge.targets and not self._settings.is_secret(merge, address)
            secret = inside(item.expr) if is_plain else [item.expr]
        elif item.type in merge.module.grammar.blocks:
            secret = self._settings.expressions(merge, item)
        else:
            secret = (argument.expr for argument in arguments_in(item.body))
        names = {argument.expr: argument.name for argument in arguments_in([item])}
        for expr in secret:
            if names.get(expr) == "type" and item.name in ("variable", "output"):
                yield from _in_type(expr)
            elif expr in names and isinstance(expr, tree.Variable):
                # A name alone refers to nothing: it is text that lacks its quotes.
                yield _range(expr)
            else:
                yield from _in_secret(expr)
        for argument in arguments_in([item]):
            yield from _in_strings(argument)
        if isinstance(item, Block) and item.json:
            yield from _in_dropped_json(item)


def _joined(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined


def _overlap(joined: list[Range], start: int, end: int) -> list[Range]:
    first = bisect_right(joined, start, key=itemgetter(1))
    return joined[first : bisect_left(joined, end, key=itemgetter(0))]


def _range(node: tree.Node) -> Range:
    return node.span.in_file[1:]


def _in_secret(expr: Expr) -> Iterator[Range]:
    """What a secret writes out, and the comments in it and after it, which may hold an old one."""
    found = _joined(_literals(expr))
    yield from found
    source, start, end = expr.span.in_file
    if source.is_json:
        return
    comment = re.compile(_COMMENT)
    for stop, resume in (*found, (end, end)):
        yield from (each.span() for each in comment.finditer(source.text, start, stop))
        start = resume
    after = re.compile(rf"[ \t,}}\])]*+({_COMMENT})").match(source.text, end)
    yield from [after.span(1)] if after and found else ()


def _literals(expr: Expr) -> Iterator[Range]:
    """References and function names tell nothing, and so stay."""
    if isinstance(expr, tree.Literal) and expr.value is None:
        return
    if isinstance(expr, tree.Template | tree.Invalid) or is_constant(expr):
        yield _range(expr)
    elif traversal(expr) is None:
        for child in children(expr):
            yield from () if is_switch(child) else _literals(child)


def _in_type(expr: Expr) -> Iterator[Range]:
    """Only the defaults of `optional()` are data."""
    for part in walk(expr):
        if isinstance(part, tree.Call) and part.name == "optional":
            yield from (found for default in part.arguments[1:] for found in _literals(default))


def _in_strings(argument: Argument) -> Iterator[Range]:
    """Secrets that show by their look, in any argument."""
    for expr in walk(argument.expr):
        if isinstance(expr, tree.Literal) and isinstance(expr.value, str):
            if argument.json:
                yield from [_range(expr)] if secrets_in_text(expr.value) else ()
            else:
                found = secrets_in_text(expr.span.text)
                yield from ((expr.start + a, expr.start + b) for a, b in found)
        elif isinstance(expr, tree.Template) and "PRIVATE KEY-----" in expr.span.text:
            yield _range(expr)
        elif isinstance(expr, tree.Invalid) and argument.json:
            text = argument.json.span.text
            if called_for(words_in(text), ()) >= Hide.VALUES or secrets_in_text(text):
                yield _range(argument.json)
            return


def _in_dropped_json(block: Block) -> Iterator[Range]:
    """What is in a block's JSON but not in its body: comments, repeats and misplaced text."""
    if isinstance(block.json, JsonString) and any(map(is_secret_name, block.labels)):
        yield _range(block)
    if not isinstance(block.json, JsonObject):
        return
    kept = {item.start for item in block.body}
    names = {item.name for item in block.body if isinstance(item, Argument)}
    for key, value in block.json.members:
        is_repeat = key.value in names and key.start not in kept
        if is_repeat or (key.value == "//" and secrets_in_text(value.span.text)):
            yield _range(value)
    for item in block.body:
        yield from _in_dropped_json(item) if isinstance(item, Block) else ()


def _in_comments(source: Source) -> Iterator[Range]:
    """A secret that was commented out, up to the end of its line."""
    for comment in () if source.is_json else re.finditer(_COMMENT, source.text):
        offset = comment.start()
        for line in comment[0].split("\n"):
            if found := secrets_in_text(line):
                yield offset + min(found)[0], offset + len(line.rstrip())
            offset += len(line) + 1
