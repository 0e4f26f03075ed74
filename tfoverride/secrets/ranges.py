"""The ranges of source text that write a secret out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from tfoverride.facts.texts import is_text, known_text
from tfoverride.merge.model import Merge
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import parse_config
from tfoverride.secrets.arguments import JudgedArgument, ModuleArguments
from tfoverride.secrets.expressions import (
    Secret,
    is_harmless,
    is_switch,
    strings_in,
    written_out,
)
from tfoverride.secrets.known import KnownSecrets
from tfoverride.secrets.names import Secrecy, guess
from tfoverride.secrets.text import Range, may_hold_a_secret, secrets_in_text
from tfoverride.secrets.unparsed import (
    Hide,
    called_for,
    gaps,
    in_unparsed,
    unread_words,
    words_in,
)
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, arguments_in
from tfoverride.syntax.json import JsonObject, JsonString
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import walk
from tfoverride.values.ranges import GAP

# The rest of a line, unless the comment is one of our own directives.
_REST = r"(?! ?tfoverride:)[^\r\n]*"
# `#...`, `//...` and `/*...*/`. Strings are not skipped, so a `//` after a colon is taken for a
# URL, and a `/*` after a word for a glob. Each branch starts with a plain character, which makes
# the search many times faster.
_COMMENT = rf"#{_REST}|/(?<!:/)/{_REST}|/(?<![^\s,(\[{{]/)\*[\s\S]*?(?:\*/|\Z)"
# Comments with only white space between them.
_RUN_OF_COMMENTS = rf"(?:{_COMMENT})(?:\s*+(?:{_COMMENT}))*"
# What starts each line of a run: `#`, `//`, or the `*` that lines up a long comment.
_LINE_MARKER = r"(?m)^[ \t]*+(?:#++|//++|/?\*++(?=\s))"
# A comment that follows on the same line, perhaps after closing brackets.
_FOLLOWING_COMMENT = rf"[ \t,}}\])]*+({_COMMENT})"
# Text that is as long as an escape, and reads as it does.
_SAME_LENGTH = {r"\n": "\r\n", r"\r": "\r\r", r"\t": " \t"}
_START, _END = attrgetter("start"), attrgetter("end")


class _File(NamedTuple):
    """A file of the module `merge`. `outside` has its secrets that lie in none of its `items`."""

    merge: Merge
    items: Sequence[Item]
    outside: list[Range]


class SecretRanges:
    """Finds the secrets in the files of some revisions, only as far as they are asked for."""

    def __init__(self, known: KnownSecrets) -> None:
        self._known = known
        self._schemas = known.revisions[0].project.schemas
        self._files: dict[Source, _File] = {}
        self._found: dict[Item, list[Range]] = {}

    def touching(self, span: Span) -> list[Range]:
        """Sorted and joined. A file of no module is taken to hold values for the root."""
        source, start, end = span.extent
        if source not in self._files:
            self._files[source] = self._file(source)
        merge, items, outside = self._files[source]
        found = _overlapping(outside, start, end) if outside else []
        # The item before may hide a comment at the end of its line.
        first = max(0, bisect_left(items, start, key=_END) - 1)
        last = bisect_right(items, end, key=_START)
        for item in items[first:last]:
            if item not in self._found:
                self._found[item] = _joined(self._in_top_level(merge, item))
            if in_item := self._found[item]:
                found += _overlapping(in_item, start, end)
        return found and _joined(found)

    def _file(self, source: Source) -> _File:
        found = [] if source.is_json else list(_in_comments(source))
        if source.path in self._known.private and not source.is_json:
            found += _comments(source, 0, len(source.text))
        if source.generated:
            found += source.generated.secrets
        for revision in self._known.revisions:
            for merge in (revision.root, *revision.project.merges):
                for file in merge.module.files:
                    if file.source is not source:
                        continue
                    if not file.is_whole:
                        found += self._in_gaps(merge, source, file.items)
                    return _File(merge, file.items, _joined(found))
        items, errors = parse_config(source, VARIABLE_FILE)
        if errors:
            for start, end in gaps(source, items):
                found += in_unparsed(source, start, end, Hide.KEYS)
        return _File(self._known.revisions[0].root, items, _joined(found))

    def _in_gaps(self, merge: Merge, source: Source, items: Sequence[Item]) -> Iterator[Range]:
        names = self._known.flows.secret_names(merge.directory)
        # A schema, or another broken block, may be what makes a value secret.
        is_in_doubt = self._schemas.is_given or any(
            called_for(words, names, self._schemas) for words in unread_words(merge)
        )
        for start, end in gaps(source, items):
            hide = called_for(words_in(source.text[start:end]), names, self._schemas)
            if source.path in self._known.private:
                hide = Hide.KEYS
            elif is_in_doubt:
                hide = max(hide, Hide.STRINGS)
            # Between the blocks of a JSON file that did parse, the keys are types and labels.
            if source.is_json and items:
                hide = min(hide, Hide.STRINGS)
            yield from in_unparsed(source, start, end, hide)

    def _in_top_level(self, merge: Merge, item: Item) -> Iterator[Range]:
        module = self._known.module(merge)
        has_type = isinstance(item, Block) and item.type in ("variable", "output")
        for judged in module.in_item(item):
            argument = judged.argument
            for expr, secrecy in self._secrets(module, judged, is_given=argument is item):
                if has_type and argument.name == "type":
                    yield from _in_type(expr, secrecy)
                elif expr is argument.expr and isinstance(expr, tree.Variable):
                    # A name alone refers to nothing: it is text that lacks its quotes.
                    yield _range(expr)
                else:
                    yield from _in_secret(expr, secrecy)
        for argument in arguments_in([item]):
            if argument.json and _is_invalid_and_may_be_secret(argument):
                yield _range(argument.json)
            for string in strings_in(argument.expr):
                yield from self._in_string(string)
        if isinstance(item, Block) and item.json:
            yield from _in_dropped_json(item)

    def _in_string(self, string: Expr) -> Iterator[Range]:
        """Secrets that show by their look, and strings that are secret elsewhere."""
        if found := secrets_in_text(known_text(string)):
            yield from _as_spelt(string, len(found))
        for part in filter(is_text, _parts(string)):
            text = known_text(part)
            if not secrets_in_text(text) and self._known.is_in(text):
                yield _range(part)

    def _secrets(
        self, module: ModuleArguments, judged: JudgedArgument, is_given: bool
    ) -> Iterator[tuple[Expr, Secrecy]]:
        """The secret expressions of an argument. `is_given` says that a variable file has it."""
        key = judged.key
        expr = judged.argument.expr
        modules = self._known.flows.modules
        if modules.is_declared(key):
            yield expr, Secrecy.DECLARED
            return

        def written(secret: Secret) -> Iterator[Expr]:
            whole = (each.expr for each in modules.origins(judged).of(secret) if not each.path)
            return (each for each in whole if not is_harmless(each, Secrecy.LIKELY))

        secrets = list(module.secrets_in(judged))
        if self._known.feeds_a_secret(key):
            paths = self._known.paths(key, lambda path: any(written(Secret(expr, path))))
            secrets += [Secret(expr, path) for path in paths]
        if expr.source.path in self._known.private and not isinstance(expr, tree.Variable):
            secrets += [] if is_switch(expr) else [Secret(expr, secrecy=Secrecy.DECLARED)]
        # Nothing says that the value for a variable which is not declared is safe to show.
        if is_given and not modules.has(key):
            secrets.append(Secret(expr))
        for secret in secrets:
            if secret.secrecy is not Secrecy.LIKELY and not secret.path:
                yield secret.expr, secret.secrecy
            if secret.secrecy >= Secrecy.LIKELY:
                yield from ((each, Secrecy.LIKELY) for each in written(secret))


def _joined(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end:
            joined.append((start, end))
    return joined


def _overlapping(joined: list[Range], start: int, end: int) -> list[Range]:
    first = bisect_right(joined, start, key=itemgetter(1))
    last = bisect_left(joined, end, key=itemgetter(0))
    return joined[first:last]


def _range(node: tree.Node) -> Range:
    span = node.span.in_file
    return span.start, span.end


def _in_secret(expr: Expr, secrecy: Secrecy) -> Iterator[Range]:
    """What a secret writes out, and the comments in it and after it, which may hold an old one."""
    literals = _joined(map(_range, written_out(expr, secrecy)))
    yield from literals
    source, start, end = expr.span.in_file.extent
    if source.is_json or not literals:
        return
    for literal_start, literal_end in literals:
        yield from _comments(source, start, literal_start)
        start = literal_end
    yield from _comments(source, start, end)
    if following := re.compile(_FOLLOWING_COMMENT).match(source.text, end):
        yield following.span(1)


def _comments(source: Source, start: int, end: int) -> list[Range]:
    return [match.span() for match in re.compile(_COMMENT).finditer(source.text, start, end)]


def _in_comments(source: Source) -> Iterator[Range]:
    """Each runs to the end of its line. Comments in a row are read as one text, as a key is."""
    for run in re.finditer(_RUN_OF_COMMENTS, source.text):
        text = re.sub(_LINE_MARKER, lambda marker: " " * len(marker[0]), run[0]) + "\n"
        for start, end in secrets_in_text(text):
            rest_of_line = text[end : text.find("\n", end)]
            yield run.start() + start, run.start() + end + len(rest_of_line.rstrip())


def _in_type(expr: Expr, secrecy: Secrecy) -> Iterator[Range]:
    """Only the defaults of `optional()` are data."""
    for node in walk(expr):
        if isinstance(node, tree.Call) and node.name == "optional":
            for default in node.arguments[1:]:
                if secrecy is Secrecy.DECLARED or not is_harmless(default, secrecy):
                    yield from map(_range, written_out(default, secrecy))


def _as_spelt(string: Expr, secrets: int) -> list[Range]:
    """Where the source has the secrets of a string. It differs in its escapes and its indent."""
    spelt, offsets = ("", []) if string.source.is_json else _spelling(string)
    in_source = secrets_in_text(spelt)
    written = [at for start, end in in_source for at in offsets[start:end] if at >= 0]
    # A template in JSON is masked with the whole string that it was decoded from.
    if len(in_source) < secrets or (written and string.source.within):
        return [_range(string)]
    return [(at, at + 1) for at in written]


def _parts(string: Expr) -> Sequence[Expr]:
    return string.parts if isinstance(string, tree.Template) else [string]


def _spelling(string: Expr) -> tuple[str, list[int]]:
    """A string's source with a `GAP` for each interpolation, and each character's offset or -1."""
    spelt = ""
    offsets: list[int] = []
    for part in _parts(string):
        piece = GAP
        if is_text(part):
            start, end = _between_delimiters(part) if part is string else (part.start, part.end)
            piece = string.source.text[start:end]
            offsets += range(start, end)
            # A heredoc has no escapes, and so keeps all its backslashes.
            if piece.count("\\") > known_text(part).count("\\"):
                piece = re.sub(r"\\.", lambda escape: _SAME_LENGTH.get(escape[0], escape[0]), piece)
            # The span of a line of text leaves out its line end.
            if known_text(part).endswith("\n") and not piece.endswith("\n"):
                piece += "\n"
        spelt += piece
        offsets += [-1] * (len(spelt) - len(offsets))
    return spelt, offsets


def _between_delimiters(literal: Expr) -> Range:
    source, start, end = literal.span.extent
    if source.text.startswith('"', start) and not known_text(literal).startswith(literal.span.text):
        return start + 1, end - 1
    if source.text.startswith("<<", start):
        return source.text.find("\n", start, end) + 1, source.text.rfind("\n", start, end)
    return start, end


def _is_invalid_and_may_be_secret(argument: Argument) -> bool:
    """JSON that the engines refuse has no tree to find its secrets in."""
    if not (argument.json and tree.Invalid in map(type, walk(argument.expr))):
        return False
    text = argument.json.span.text
    return may_hold_a_secret(text) or "ephemeral" in text


def _in_dropped_json(block: Block) -> Iterator[Range]:
    """What is in a block's JSON but not in its body: comments, repeats and misplaced text."""
    if isinstance(block.json, JsonString) and any(map(guess, block.labels)):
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
        if isinstance(item, Block):
            yield from _in_dropped_json(item)
