"""Relative paths in a module's text, which must follow their targets when the module moves."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tfoverride.module.discover import is_local_source, source_directory
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.json_syntax import parse_json_file
from tfoverride.rewrite.edits import Edit, apply
from tfoverride.rewrite.json_values import quote
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item, arguments_in
from tfoverride.syntax.parser import parse_file
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, traversal, walk
from tfoverride.values.text import hcl_quote
from tfoverride.workspace.base import Workspace

# The part of a path up to its last step upwards.
_ASCENT = r"(?:[\w .-]*/)*\.\.(?![^/\"])"
_READS_A_PATH = r"(core::)?(file\w*|templatefile|abspath)"


class Move(NamedTuple):
    """The real paths of a module and of the root module, before they move.

    `route` gives the way from one such path to another, after the move.
    """

    workspace: Workspace
    directory: str
    root: str
    route: Callable[[str, str], str]


def repoint(name: str, text: str, grammar: BlockSchema, move: Move, unsure: list[str]) -> str:
    """Mend local sources and file paths. `unsure` gets the places of other paths that leave."""
    if ".." not in text and "source" not in text:
        return text
    source = Source(name, text)
    items = (parse_json_file(source, grammar) if source.is_json else parse_file(source)).items
    changes = dict(_sources(items, move))
    mended = set(changes)
    for argument in arguments_in(items):
        for literal, start, is_known in _paths(argument.expr, move):
            if literal.span in mended or literal.span.in_file in mended:
                continue
            mended.add(literal.span)
            if change := _ascent(literal, start, move):
                if is_known:
                    changes[change[0]] = change[1]
                else:
                    unsure.append(literal.span.place)
    return apply(text, _edits(changes))


def _sources(items: list[Item], move: Move) -> Iterator[tuple[Span, str]]:
    calls = (item for item in items if isinstance(item, Block) and item.type == "module")
    for argument in filter(None, (call.argument("source") for call in calls)):
        old = plain_text(argument.expr)
        if old and is_local_source(old):
            child = source_directory(move.workspace, move.directory, old)
            new = move.route(move.directory, child)
            span = argument.expr.span.in_file
            if os.path.normpath(new) == os.path.normpath(old):
                yield span, span.text
            else:
                new = f"{new}/" if new in (".", "..") else new
                new = new if is_local_source(new) or os.path.isabs(new) else f"./{new}"
                yield span, quote(new) if argument.json else hcl_quote(new)


def _paths(expr: Expr, move: Move) -> Iterator[tuple[Expr, str, bool]]:
    """Text that starts a path, the directory that it starts from, and whether that is certain."""
    starts = {"module": move.directory, "root": move.root, "cwd": move.root}
    for node in walk(expr) if ".." in expr.span.text else ():
        if isinstance(node, tree.Template):
            for part, following in pairwise(node.parts):
                match traversal(part), plain_text(following):
                    case ("path", name), str(text) if name in starts and text.startswith("/"):
                        yield following, starts[name], True
        elif isinstance(node, tree.Call) and re.fullmatch(_READS_A_PATH, node.name):
            for path in node.arguments[:1]:
                first = path.parts[0] if isinstance(path, tree.Template) and path.parts else path
                if not (plain_text(first) or "/").startswith("/"):
                    yield first, move.root, True
        elif isinstance(node, tree.Literal) and re.match(r"\.\.(/|$)", plain_text(node) or ""):
            yield node, move.root, False


def _ascent(literal: Expr, start: str, move: Move) -> tuple[Span, str] | None:
    """The steps upwards in `literal`, and what they have to become if that differs."""
    source = literal.source
    found = re.compile(rf'"?/?({_ASCENT})').match(source.text, literal.start, literal.end)
    if not found:
        return None
    # The next steps may lead back into a directory that moves.
    rest = re.compile(r"(/[\w .-]+)*(?![^/\"])").match(source.text, found.end(), literal.end)
    span = Span(source, found.start(1), (rest or found).end())
    new = move.route(start, os.path.normpath(os.path.join(start, span.text)))
    if os.path.normpath(new) == os.path.normpath(span.text):
        return None
    return span, (quote if source.within or source.is_json else hcl_quote)(new)[1:-1]


def _edits(changes: dict[Span, str]) -> Iterator[Edit]:
    """A change inside a JSON template rewrites that whole string."""
    strings: dict[Source, list[Edit]] = {}
    for span, text in changes.items():
        if span.source.within:
            strings.setdefault(span.source, []).append(Edit(span.start, span.end, text))
        else:
            yield Edit(span.start, span.end, text)
    for inner, edits in strings.items():
        assert inner.within
        yield Edit(inner.within.start, inner.within.end, quote(apply(inner.text, edits)))
