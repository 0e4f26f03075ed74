"""One module's files, parsed and checked one by one."""

from collections.abc import Hashable
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, UsageError, error
from tfoverride.engines import Engine
from tfoverride.module.discover import FileEntry, Listing, classify
from tfoverride.module.grammar import GRAMMARS, BlockSchema
from tfoverride.module.json_syntax import parse_json_file
from tfoverride.module.validate import file_faults
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Item
from tfoverride.syntax.parser import Parsed, parse_file
from tfoverride.workspace.base import Unreadable, Workspace


class ConfigFile(NamedTuple):
    """`is_whole` is false if part of the file could not be read, so that `items` lacks some."""

    name: str
    source: Source
    is_override: bool
    items: list[Item]
    is_whole: bool


class Module(NamedTuple):
    """`faults` tells which item each error of `errors` refuses, where it refuses one."""

    directory: str
    engine: Engine
    listing: Listing
    files: list[ConfigFile]
    errors: list[Diagnostic]
    faults: dict[Item, Diagnostic]

    @property
    def grammar(self) -> BlockSchema:
        return GRAMMARS[self.engine]

    @property
    def base_files(self) -> list[ConfigFile]:
        return [file for file in self.files if not file.is_override]

    @property
    def override_files(self) -> list[ConfigFile]:
        return [file for file in self.files if file.is_override]


class _CheckedFile(NamedTuple):
    """One file, with all that is wrong in it."""

    file: ConfigFile
    syntax_errors: list[Diagnostic]
    faults: list[tuple[Item, Diagnostic]]


class ParsedFiles:
    """The files that have been parsed lately, so that roots and revisions can share them."""

    def __init__(self) -> None:
        self._recent: dict[Hashable, _CheckedFile] = {}
        self._older: dict[Hashable, _CheckedFile] = {}

    def load(self, workspace: Workspace, entry: FileEntry, engine: Engine) -> _CheckedFile:
        source, unreadable = _read_source(workspace, entry.path)
        if unreadable:
            file = ConfigFile(entry.name, source, entry.is_override, [], is_whole=False)
            return _CheckedFile(file, [unreadable], [])
        key = (engine, entry.name, source.path, source.text)
        if key not in self._recent:
            self._recent[key] = self._older.get(key) or _checked(entry, source, engine)
        return self._recent[key]

    def forget_unused(self) -> None:
        """Keep only the files that were asked for since the last call."""
        self._older = self._recent
        self._recent = {}


def load_module(
    workspace: Workspace, directory: str, engine: Engine, parsed: ParsedFiles
) -> Module:
    """Raises `UsageError` if the directory cannot be listed."""
    try:
        names = set(workspace.file_names(directory))
    except OSError as problem:
        raise UsageError(f"cannot read {directory}: {problem.strerror}") from None
    listing = classify(directory, names, engine)
    files = []
    errors = []
    faults: dict[Item, Diagnostic] = {}
    for entry in listing.files:
        checked = parsed.load(workspace, entry, engine)
        files.append(checked.file)
        errors += checked.syntax_errors
        for item, fault in checked.faults:
            faults.setdefault(item, fault)
            errors.append(fault)
    return Module(directory, engine, listing, files, errors, faults)


def read_config(workspace: Workspace, path: str, shape: BlockSchema) -> tuple[Source, Parsed]:
    """Read and parse a file in the syntax that its name calls for."""
    source, unreadable = _read_source(workspace, path)
    if unreadable:
        return source, Parsed([], [unreadable])
    return source, parse_config(source, shape)


def parse_config(source: Source, shape: BlockSchema) -> Parsed:
    if source.is_json:
        return parse_json_file(source, shape)
    return parse_file(source)


def _read_source(workspace: Workspace, path: str) -> tuple[Source, Diagnostic | None]:
    """The file's text, or else an empty text and the error."""
    shown = workspace.origin(path)
    try:
        return Source.decode(shown, workspace.read(path)), None
    except Unreadable as cause:
        source = Source(shown, "")
        message = f"Failed to read file: {cause}"
        help = "repair it or remove it"
        return source, error("unreadable", message, Span(source, 0, 0), help=help)


def _checked(entry: FileEntry, source: Source, engine: Engine) -> _CheckedFile:
    grammar = GRAMMARS[engine]
    items, errors = parse_config(source, grammar)
    file = ConfigFile(entry.name, source, entry.is_override, items, is_whole=not errors)
    return _CheckedFile(file, errors, list(file_faults(items, grammar)))
