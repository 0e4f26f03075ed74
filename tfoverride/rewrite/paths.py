"""Where files go when a module is written to another directory, and the paths that lead to them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count

from tfoverride.merge.model import Merge
from tfoverride.module import discover
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.module.load import parse_config
from tfoverride.rewrite.edits import TextEdit, apply
from tfoverride.rewrite.json import quote
from tfoverride.source import Source, Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Block, Item, arguments_in
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, plain_text, traversal, unwrap, walk
from tfoverride.values.text import hcl_quote
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import PATH_WORDS, glob_escaped, segments

_STATE = r".*\.tfstate(\..*)?"
# The part of a path up to its last step upwards.
_ASCENT = r"(?:[\w .-]*/)*\.\.(?![^/\"])"
# Whole steps that need no escape in a string.
_PLAIN_STEPS = r"(/[\w .-]+)*(?![^/\"])"
_READS_A_PATH = r"(core::)?(file\w*|templatefile|abspath)"


def is_never_copied(name: str) -> bool:
    """Whether a name is that of state, of a download directory or of git's own."""
    return name in discover.SKIPPED_DIRECTORIES or re.fullmatch(_STATE, name) is not None


class Layout:
    """The new path of everything that is copied. All paths are real.

    The root module goes to `out` with all that is below it. A module from outside goes below
    `outside_modules`, and brings only the modules and files that are added here.
    """

    def __init__(self, workspace: Workspace, root: str, out: str) -> None:
        self._workspace = workspace
        self.root = root
        self.out = out
        self.modules: set[str] = set()
        self.outside_files: set[str] = set()
        # What lies below one of these directories keeps its position there.
        self._anchors = {root: out}
        name = "outside_modules"
        while name in workspace.entries(root):
            name += "_"
        self._outside_directory = os.path.join(out, name)

    def add_module(self, directory: str) -> None:
        """Add a directory before any module that lies inside it."""
        self.modules.add(directory)
        if self.anchor_of(directory) is None:
            name = os.path.basename(directory) or "module"
            names = chain([name], (f"{name}-{number}" for number in count(2)))
            paths = (os.path.join(self._outside_directory, name) for name in names)
            # Some file systems ignore case.
            taken = {path.lower() for path in self._anchors.values()}
            self._anchors[directory] = next(path for path in paths if path.lower() not in taken)

    def anchor_of(self, path: str) -> str | None:
        """The nearest directory at or above `path` that has been given a new path, if any."""
        while path not in self._anchors:
            path, name = os.path.split(path)
            if not name or is_never_copied(name):
                return None
        return path

    def destination(self, path: str) -> str:
        """Where the copy of `path` would be. It must have an anchor."""
        anchor = self.anchor_of(path)
        assert anchor
        return os.path.normpath(os.path.join(self._anchors[anchor], os.path.relpath(path, anchor)))

    def name_in_out(self, path: str) -> str:
        return os.path.relpath(self.destination(path), self.out)

    def route(self, start: str, path: str, is_module: bool = False) -> str:
        """The way from the copy of the directory `start` to a path, or to its whole copy."""
        copied = self.modules if is_module else self.outside_files
        if path in copied or self.anchor_of(path) == self.root:
            path = self.destination(path)
        with suppress(ValueError):  # It is on another Windows drive.
            path = os.path.relpath(path, self.destination(start))
        return path.replace(os.sep, "/")

    def repoint(self, file: Source, merge: Merge, notes: list[str]) -> str:
        """A module's file with its local sources, and the paths that it writes out, mended.

        `notes` gets a note for other text that may be a part of such a path.
        """
        if ".." not in file.text and "source" not in file.text:
            return file.text
        directory = self._workspace.real_path(merge.directory)
        items = parse_config(file, merge.module.grammar).items
        changes = dict(self._sources(items, directory))
        climbing = [each.expr for each in arguments_in(items) if ".." in each.expr.span.text]
        nodes = [
            node for expr in climbing if expr.span.in_file not in changes for node in walk(expr)
        ]
        starts = dict(start for node in nodes for start in self._path_starts(node, directory))
        starts |= dict.fromkeys(self._given_to_providers(items), self.root)
        for literal, start in starts.items():
            changes.update(self._ascent(literal, start))
        is_beside = os.path.dirname(self.out) == os.path.dirname(self.root)
        if not (is_beside and self.anchor_of(directory) == self.root):
            for node in nodes:
                is_unexplained = isinstance(node, tree.Literal) and node not in starts
                if is_unexplained and ".." in segments(plain_text(node) or ""):
                    place = node.span.place
                    notes.append(f"{place}: if this is a relative path, it now leads elsewhere")
        return apply(file.text, _edits(changes))

    def _sources(self, items: Sequence[Item], directory: str) -> Iterator[tuple[Span, str]]:
        """Each local `source`, with the text that it needs after the move."""
        calls = (item for item in items if isinstance(item, Block) and item.type == "module")
        for argument in filter(None, (call.argument("source") for call in calls)):
            old = plain_text(argument.expr) or ""
            if not discover.is_local_source(old):
                continue
            child = discover.source_directory(self._workspace, directory, old)
            new = _as_source(self.route(directory, child, is_module=True))
            span = argument.expr.span.in_file
            is_same = os.path.normpath(new) == os.path.normpath(old)
            yield span, span.text if is_same else _quoted(new, span)

    def _given_to_providers(self, items: Sequence[Item]) -> Iterator[Expr]:
        """The strings that are a path both by their argument's name and by what they lead to."""
        blocks = [item for item in items if item.name in (*RESOURCE_TYPES, "provider")]
        for argument in arguments_in(blocks):
            text = plain_text(argument.expr) or ""
            is_path = text.startswith("..") and argument.name.endswith(PATH_WORDS)
            if is_path and self._workspace.exists(os.path.join(self.root, text)):
                yield unwrap(argument.expr)

    def _path_starts(self, node: Expr, directory: str) -> Iterator[tuple[Expr, str]]:
        """Each text that is certainly a relative path, with the directory that it starts from."""
        starts = {"module": directory, "root": self.root, "cwd": self.root}
        for _, name, following in _after_path_objects(node):
            if name in starts and following and (plain_text(following[0]) or "").startswith("/"):
                yield following[0], starts[name]
        if isinstance(node, tree.Call) and re.fullmatch(_READS_A_PATH, node.name):
            for path in node.arguments[:1]:
                first = path.parts[0] if isinstance(path, tree.Template) and path.parts else path
                # The engine runs in the root module, so a bare path starts there in any module.
                if not (plain_text(first) or "/").startswith("/"):
                    yield first, self.root

    def _ascent(self, literal: Expr, start: str) -> dict[Span, str]:
        """The steps upwards in a path, and what they have to become if that differs."""
        source = literal.source
        # The next steps may lead back into a directory that moves.
        pattern = re.compile(rf'"?/?({_ASCENT}(?:{_PLAIN_STEPS})?)')
        if found := pattern.match(source.text, literal.start, literal.end):
            span = Span(source, *found.span(1))
            new = self.route(start, os.path.normpath(os.path.join(start, span.text)))
            if os.path.normpath(new) != os.path.normpath(span.text):
                # The text goes inside a string, which has its quotes already.
                return {span: _quoted(new, span)[1:-1]}
        return {}


def path_patterns(expr: Expr) -> Iterator[tuple[Expr, tuple[str, ...] | None]]:
    """Each use of `path.module`, with a glob for the files that it can lead to. None is for all."""
    explained: set[Expr] = set()
    for node in walk(expr):
        for use, name, following in _after_path_objects(node):
            if name == "module":
                explained.update(walk(use))
                texts = map(plain_text, following)
                glob = "".join("*" if text is None else glob_escaped(text) for text in texts)
                is_bounded = glob.startswith("/") and glob.strip("/*.")
                yield use, segments(re.sub(r"\*+", "*", glob)) if is_bounded else None
        if isinstance(node, tree.Call) and node.name == "fileset" and node.arguments:
            # The evaluation finds what matches.
            explained.update(walk(node.arguments[0]))
        elif traversal(node) == ("path", "module") and node not in explained:
            yield node, None


def _after_path_objects(node: Expr) -> Iterator[tuple[Expr, str, Sequence[Expr]]]:
    """Each `path.NAME` in a template, with that name and the parts that follow it."""
    parts = node.parts if isinstance(node, tree.Template) else ()
    for position, part in enumerate(parts):
        is_absolute = isinstance(part, tree.Call) and part.name == "abspath"
        for inner in children(part) if is_absolute else [part]:
            match traversal(inner):
                case ("path", name):
                    yield part, name, parts[position + 1 :]


def _quoted(text: str, at: Span) -> str:
    return quote(text) if at.in_file.source.is_json else hcl_quote(text)


def _as_source(path: str) -> str:
    """The engines take a source for a local path only if it starts with `./` or `../`."""
    if path in (".", ".."):
        return f"{path}/"
    if discover.is_local_source(path) or os.path.isabs(path):
        return path
    return f"./{path}"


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
