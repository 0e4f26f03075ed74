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


class FileLine(NamedTuple):
    """A place that is typed instead of an address."""

    path: str
    line: int


def file_line(text: str) -> FileLine | None:
    """`FILE:LINE`, with or without a column, as the reports print it."""
    found = re.fullmatch(_FILE_AND_LINE, text)
    if found and discover.split_name(os.path.basename(found[1])):
        return FileLine(found[1], int(found[2]))
    return None


def reads_file(configuration: Configuration, path: str) -> bool:
    """Whether a file is one of the root's or of a child's."""
    return _source_at(configuration, path) is not None


def _source_at(configuration: Configuration, path: str) -> Source | None:
    location = configuration.workspace.disk.location
    wanted = location(path)
    for merge in dict.fromkeys(
        found.merge for found in all_blocks(configuration, every_call=False)
    ):
        for file in merge.module.files:
            if location(file.source.path) == wanted:
                return file.source
    return None


def find_at(configuration: Configuration, place: FileLine) -> Found:
    """The setting that is written on a line, or else the block around that."""
    source = _source_at(configuration, place.path)
    if source is None:
        engine = configuration.root.engine.title
        raise UsageError(f"{engine} reads no block of {place.path} for {configuration.setup.name}")

    def is_on_line(item: Item) -> bool:
        if item.source is not source:
            return False
        first = source.line_at(min(item.start, item.header.start))
        return first <= place.line <= source.line_at(item.end - 1)

    for found in all_blocks(configuration, every_call=False):
        target = found.target
        block = next(filter(is_on_line, (*target.bases, *target.overrides)), None)
        if block is None:
            continue
        if target.address.type == "locals" or block.header.line == place.line:
            return found
        for cascade in target.cascades.values():
            if any(is_on_line(item) for each in cascade.decisions for item in each.entry.items):
                return found._replace(setting=tuple(cascade.name.split(".")))
        return found
    raise UsageError(f"{place.path}:{place.line} is in no block that has an address")
