"""One module's files, parsed and checked one by one."""

from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.engines import Engine
from tfoverride.module.discover import FileEntry, Listing
from tfoverride.module.files import Unreadable, read_bytes
from tfoverride.module.grammar import GRAMMARS, BlockSchema
from tfoverride.module.json_syntax import parse_json_file
from tfoverride.module.validate import file_faults
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Item
from tfoverride.syntax.parser import Parsed, parse_file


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


def load_module(directory: str, listing: Listing, engine: Engine) -> Module:
    module = Module(directory, engine, listing, [], [], {})
    for entry in listing.files:
        module.files.append(_load_file(entry, module))
    return module


def read_config(path: str, shape: BlockSchema) -> tuple[Source, Parsed]:
    """Read and parse a file in the syntax that its name calls for."""
    try:
        source = Source.decode(path, read_bytes(path))
    except Unreadable as cause:
        source = Source(path, "")
        message = f"Failed to read file: {cause}"
        problem = error("unreadable", message, Span(source, 0, 0), help="repair it or remove it")
        return source, Parsed([], [problem])
    return source, parse_config(source, shape)


def parse_config(source: Source, shape: BlockSchema) -> Parsed:
    if source.is_json:
        return parse_json_file(source, shape)
    return parse_file(source)


def _load_file(entry: FileEntry, module: Module) -> ConfigFile:
    source, (items, errors) = read_config(entry.path, module.grammar)
    module.errors.extend(errors)
    for item, fault in file_faults(items, module.grammar):
        module.faults.setdefault(item, fault)
        module.errors.append(fault)
    return ConfigFile(entry.name, source, entry.is_override, items, is_whole=not errors)
