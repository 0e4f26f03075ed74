"""One module's files, parsed and checked one by one."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeVar

from tfoverride.diagnostics import Diagnostic, Severity, error
from tfoverride.engines import Engine
from tfoverride.errors import UsageError
from tfoverride.module.discover import FileEntry, Listing, classify
from tfoverride.module.grammar import GRAMMARS, BlockSchema
from tfoverride.module.ignore_comments import IgnoreComment, ignore_comments
from tfoverride.module.json_syntax import parse_json_file
from tfoverride.module.validate import ItemError, UnknownItem, check_file
from tfoverride.records import Record, Subject
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Block, Item
from tfoverride.syntax.equivalence import forget_comparisons
from tfoverride.syntax.parser import Parsed, parse_file
from tfoverride.workspace.base import Unreadable, Workspace
from tfoverride.workspace.working_copy import MissingFile

_Made = TypeVar("_Made")
# Neighbouring roots call the same modules, but seldom all of them.
_ROOTS_KEPT = 8


class ConfigFile(Record):
    """One file, with all that is wrong in it. Roots and revisions share it.

    `read_errors` are about the parts that could not be read or parsed, which `items` lacks.
    """

    name: str
    source: Source
    is_override: bool
    items: Sequence[Item]
    read_errors: tuple[Diagnostic, ...] = ()
    item_errors: tuple[ItemError, ...] = ()
    unknown_items: tuple[UnknownItem, ...] = ()
    ignore_comments: tuple[IgnoreComment, ...] = ()

    @property
    def is_whole(self) -> bool:
        return not self.read_errors


class LoadedModule(Subject):
    """The files of one directory as one engine reads them, before any merge.

    Reports call it `name`, which is another directory where a patch or a unit is laid over it.
    """

    name: str
    directory: str
    engine: Engine
    listing: Listing
    files: tuple[ConfigFile, ...]

    @property
    def grammar(self) -> BlockSchema:
        return GRAMMARS[self.engine]

    @cached_property
    def base_files(self) -> list[ConfigFile]:
        return [file for file in self.files if not file.is_override]

    @cached_property
    def override_files(self) -> list[ConfigFile]:
        return [file for file in self.files if file.is_override]

    @cached_property
    def base_blocks(self) -> list[Block]:
        """The top-level blocks of the ordinary files, in the engine's order."""
        return [item for file in self.base_files for item in file.items if isinstance(item, Block)]

    @cached_property
    def broken_base_files(self) -> tuple[ConfigFile, ...]:
        return tuple(file for file in self.base_files if not file.is_whole)

    @property
    def unavailable(self) -> list[Diagnostic]:
        """The notes about the parts of a Terragrunt unit that cannot be had."""
        missing = [file.source for file in self.files if isinstance(file.source, MissingFile)]
        return [each.cause for each in missing if each.cause.severity is Severity.NOTE]

    @property
    def errors(self) -> list[Diagnostic]:
        errors: list[Diagnostic] = []
        for file in self.files:
            errors += file.read_errors
            errors += [found.diagnostic for found in file.item_errors]
        return errors

    @cached_property
    def item_errors(self) -> Mapping[Span, Diagnostic]:
        """The first error of each item that the engine refuses, by the item's span."""
        errors: dict[Span, Diagnostic] = {}
        for file in self.files:
            for item, diagnostic in file.item_errors:
                errors.setdefault(item.span, diagnostic)
        return MappingProxyType(errors)

    @cached_property
    def unknown_block_types(self) -> frozenset[str]:
        """The top-level blocks of a newer engine, to which expressions may refer."""
        unknown = (found for file in self.files for found in file.unknown_items)
        return frozenset(found.item.name for found in unknown if not found.path)

    def comments_about(self, span: Span, code: str) -> list[IgnoreComment]:
        """The `tfoverride:ignore` comments for `code` that cover the start of `span`."""
        span = span.in_file
        on_line = self._ignore_comments.get((span.source.path, span.line, code), ())
        return [each for each in on_line if each.about.start <= span.start <= each.about.end]

    @cached_property
    def _ignore_comments(self) -> dict[tuple[str, int, str], list[IgnoreComment]]:
        by_line: dict[tuple[str, int, str], list[IgnoreComment]] = {}
        for file in self.files:
            for each in file.ignore_comments:
                for line in range(each.about.line, file.source.line_at(each.about.end) + 1):
                    by_line.setdefault((file.source.path, line, each.code), []).append(each)
        return by_line

    @cached_property
    def has_language_block(self) -> bool:
        return any(block.type == "language" for block in self.base_blocks)


class ParsedFiles:
    """The files that the last few roots have parsed, so that roots and revisions can share them."""

    def __init__(self) -> None:
        # One table for each root, the current one's first.
        self._by_root: deque[dict[Hashable, Any]] = deque([{}], _ROOTS_KEPT)

    def load(self, workspace: Workspace, entry: FileEntry, engine: Engine) -> ConfigFile:
        source, unreadable = _read_source(workspace, entry.path)
        if unreadable:
            return ConfigFile(entry.name, source, entry.is_override, (), (unreadable,))
        key = (engine, entry.name, source.path, source.text)
        return self.shared(key, lambda: _checked(entry, source, engine))

    def shared(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """What is made of some files, and is kept for as long as they are."""
        kept = next((table for table in self._by_root if key in table), None)
        made: _Made = kept[key] if kept else make()
        self._by_root[0][key] = made
        return made

    def forget_unused(self) -> None:
        """Start on another root, and let go of what none of the last few has asked for."""
        self._by_root.appendleft({})
        forget_comparisons()


def load_module(
    workspace: Workspace, directory: str, engine: Engine, parsed: ParsedFiles
) -> LoadedModule:
    """Raises `UsageError` if the directory cannot be listed."""
    try:
        names = set(workspace.file_names(directory))
    except OSError as problem:
        raise UsageError(f"cannot read {directory}: {problem.strerror}") from None
    listing = classify(directory, names, engine)
    files = tuple(parsed.load(workspace, entry, engine) for entry in listing.files)
    return LoadedModule(workspace.origin(directory), directory, engine, listing, files)


def read_config(workspace: Workspace, path: str, grammar: BlockSchema) -> tuple[Source, Parsed]:
    """Read and parse a file in the syntax that its name calls for."""
    source, unreadable = _read_source(workspace, path)
    if unreadable:
        return source, Parsed([], [unreadable])
    return source, parse_config(source, grammar)


def parse_config(source: Source, grammar: BlockSchema) -> Parsed:
    if source.is_json:
        return parse_json_file(source, grammar)
    return parse_file(source)


def _read_source(workspace: Workspace, path: str) -> tuple[Source, Diagnostic | None]:
    """The file's text, or else an empty text and the cause."""
    try:
        source = workspace.source(path)
    except Unreadable as cause:
        source = Source(workspace.origin(path), "")
        message = f"Failed to read file: {cause}"
        help = "repair it or remove it"
        return source, error("unreadable", message, Span(source, 0, 0), help=help)
    if isinstance(source, MissingFile):
        return source, source.cause
    return source, None


def _checked(entry: FileEntry, source: Source, engine: Engine) -> ConfigFile:
    source = Source(
        source.path, source.text, is_ordinary=not entry.is_override, generated=source.generated
    )
    items, read_errors = parse_config(source, GRAMMARS[engine])
    item_errors, unknown = check_file(items, engine, entry.is_override)
    return ConfigFile(
        entry.name,
        source,
        entry.is_override,
        tuple(items),
        tuple(read_errors),
        item_errors,
        unknown,
        ignore_comments(source, items),
    )
