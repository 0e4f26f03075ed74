"""From `FILE:LINE` to the block or the setting that is written there."""

import os
import re
from typing import NamedTuple

from tfoverride.diagnostics import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.module import discover
from tfoverride.report.lookup import Found, all_blocks
from tfoverride.source import Source
from tfoverride.syntax.body import Item

_FILE_AND_LINE = r"(.+?):(\d{1,9})(?::\d+)?:?"
_TERRAGRUNT_SUFFIX = ".hcl"


class FileLine(NamedTuple):
    """A place that is typed instead of an address."""

    path: str
    line: int


def file_line(text: str) -> FileLine | None:
    """`FILE:LINE`, with or without a column, as the reports print it."""
    found = re.fullmatch(_FILE_AND_LINE, text)
    if found is None:
        return None
    path = found[1]
    if discover.split_name(os.path.basename(path)) or path.endswith(_TERRAGRUNT_SUFFIX):
        return FileLine(path, int(found[2]))
    return None


def reads_file(configuration: Configuration, path: str) -> bool:
    """Whether a file is one of the root's or of a child's, or is what generates one."""
    location = configuration.workspace.disk.location
    return any(location(source.path) == location(path) for source in _sources(configuration))


def _sources(configuration: Configuration) -> list[Source]:
    return [file.source for merge in configuration.merges for file in merge.module.files]


def _line_as_read(configuration: Configuration, place: FileLine) -> tuple[Source, int]:
    """Where the engine reads the line. That of a `generate` block is in the generated file."""
    location = configuration.workspace.disk.location
    wanted = location(place.path)
    for source in _sources(configuration):
        if source.generated:
            for number, written in enumerate(source.generated.lines, 1):
                if written.line == place.line and location(written.source.path) == wanted:
                    return source, number
        elif location(source.path) == wanted:
            return source, place.line
    engine = configuration.root.engine.title
    if place.path.endswith(_TERRAGRUNT_SUFFIX):
        raise UsageError(
            f"{place.path}:{place.line} generates nothing that {engine} reads for "
            f"{configuration.setup.name}; name a line in the `contents` of a `generate` block, "
            "and for an included file give the unit's directory after it"
        )
    raise UsageError(f"{engine} reads no block of {place.path} for {configuration.setup.name}")


def find_at(configuration: Configuration, place: FileLine) -> Found:
    """The setting that is written on a line, or else the block around that."""
    source, line = _line_as_read(configuration, place)

    def is_on_line(item: Item) -> bool:
        if item.source is not source:
            return False
        first = source.line_at(min(item.start, item.header.start))
        return first <= line <= source.line_at(item.end - 1)

    for found in all_blocks(configuration, every_call=False):
        target = found.target
        block = next(filter(is_on_line, (*target.bases, *target.overrides)), None)
        if block is None:
            continue
        if target.address.type == "locals" or block.header.line == line:
            return found
        for cascade in target.cascades.values():
            if any(is_on_line(item) for each in cascade.decisions for item in each.entry.items):
                return found._replace(setting=tuple(cascade.name.split(".")))
        return found
    raise UsageError(f"{place.path}:{place.line} is in no block that has an address")
