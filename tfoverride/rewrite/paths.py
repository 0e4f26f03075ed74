"""Relative paths in a module's text, which must follow their targets when the module moves."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tfoverride.module.discover import is_local_source, source_directory
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import parse_config
from tfoverride.rewrite.edits import TextEdit, apply
from tfoverride.rewrite.json import quote
from tfoverride.rewrite.layout import Layout
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item, arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, traversal, walk
from tfoverride.values.text import hcl_quote
from tfoverride.workspace.base import Workspace

# The part of a path up to its last step upwards.
_ASCENT = r"(?:[\w .-]*/)*\.\.(?![^/\"])"
# Whole steps that need no escape in a string.
_PLAIN_STEPS = r"(/[\w .-]+)*(?![^/\"])"
_READS_A_PATH = r"(core::)?(file\w*|templatefile|abspath)"


class Relocation(NamedTuple):
    """One module that moves as `layout` says. `directory` is its real path before the move."""

    workspace: Workspace
    layout: Layout
    directory: str


class _PathText(NamedTuple):
    """Literal text that starts a relative path, and the directory that the path starts from.

    Text that only looks like a path, and that nothing is seen to read, is not certain.
    """

    literal: Expr
    start: str
    is_certain: bool


def repoint(name: str, text: str, grammar: BlockSchema, move: Relocation, notes: list[str]) -> str:
    """Mend local sources and file paths. `notes` gets a note for other text that may be one."""
    if ".." not in text and "source" not in text:
        return text
    items = parse_config(Source(name, text), grammar).items
    changes = dict(_sources(items, move))
    seen = set(changes)
    for argument in arguments_in(items):
        for path in _paths(argument.expr, move):
            # A function's argument comes up twice: with its call, and then as plain text.
            span = path.literal.span
            if span in seen or span.in_file in seen:
                continue
            seen.add(span)
            change = _ascent(path, move.layout)
            if change is None:
                continue
            if path.is_certain:
                steps, new_steps = change
                changes[steps] = new_steps
            else:
                notes.append(f"{span.place}: if this is a relative path, it now leads elsewhere")
    return apply(text, _edits(changes))


def _sources(items: list[Item], move: Relocation) -> Iterator[tuple[Span, str]]:
    """Each local `source`, with the text that it needs after the move."""
    for item in items:
        if not (isinstance(item, Block) and item.type == "module"):
            continue
        argument = item.argument("source")
        old = plain_text(argument.expr) if argument else None
        if not (argument and old and is_local_source(old)):
            continue
        child = source_directory(move.workspace, move.directory, old)
        new = _as_source(move.layout.route_to_module(move.directory, child))
        span = argument.expr.span.in_file
        if os.path.normpath(new) == os.path.normpath(old):
            yield span, span.text
        else:
            yield span, quote(new) if argument.json else hcl_quote(new)


def _as_source(path: str) -> str:
    """The engines take a source for a local path only if it starts with `./` or `../`."""
    if path in (".", ".."):
        return f"{path}/"
    if is_local_source(path) or os.path.isabs(path):
        return path
    return f"./{path}"


def _paths(expr: Expr, move: Relocation) -> Iterator[_PathText]:
    if ".." not in expr.span.text:
        return
    root = move.layout.root
    starts = {"module": move.directory, "root": root, "cwd": root}
    for node in walk(expr):
        if isinstance(node, tree.Template):
            for part, following in pairwise(node.parts):
                match traversal(part), plain_text(following):
                    case ("path", name), str(text) if name in starts and text.startswith("/"):
                        yield _PathText(following, starts[name], is_certain=True)
        elif isinstance(node, tree.Call) and re.fullmatch(_READS_A_PATH, node.name):
            for path in node.arguments[:1]:
                first = path.parts[0] if isinstance(path, tree.Template) and path.parts else path
                beginning = plain_text(first)
                # The engine runs in the root module, so a bare path starts there in any module.
                if beginning and not beginning.startswith("/"):
                    yield _PathText(first, root, is_certain=True)
        elif isinstance(node, tree.Literal) and re.match(r"\.\.(/|$)", plain_text(node) or ""):
            yield _PathText(node, root, is_certain=False)


def _ascent(path: _PathText, layout: Layout) -> tuple[Span, str] | None:
    """The steps upwards in a path, and what they have to become if that differs."""
    literal = path.literal
    source = literal.source
    found = re.compile(rf'"?/?({_ASCENT})').match(source.text, literal.start, literal.end)
    if not found:
        return None
    # The next steps may lead back into a directory that moves.
    rest = re.compile(_PLAIN_STEPS).match(source.text, found.end(), literal.end)
    span = Span(source, found.start(1), (rest or found).end())
    new = layout.route_to_file(path.start, os.path.normpath(os.path.join(path.start, span.text)))
    if os.path.normpath(new) == os.path.normpath(span.text):
        return None
    quoted = quote(new) if source.within or source.is_json else hcl_quote(new)
    # The text goes inside a string, which has its quotes already.
    return span, quoted[1:-1]


def _edits(changes: dict[Span, str]) -> Iterator[TextEdit]:
    """The changes as edits of the file. One inside a JSON template rewrites that whole string."""
    strings: dict[Source, list[TextEdit]] = {}
    for span, text in changes.items():
        if span.source.within:
            strings.setdefault(span.source, []).append(TextEdit(span.start, span.end, text))
        else:
            yield TextEdit(span.start, span.end, text)
    for inner, edits in strings.items():
        assert inner.within
        yield TextEdit(inner.within.start, inner.within.end, quote(apply(inner.text, edits)))
