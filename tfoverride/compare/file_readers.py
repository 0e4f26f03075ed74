"""The settings that call a file function, and which of them a changed file may reach."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.roots.changes import ChangedFiles
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import walk

# Every function that reads a file or lists a directory is named like one of these.
READS_FILES = r"(core::)?(template)?file\w*"
# What stands between a quote or a slash and the next quote.
_LAST_NAME = r'["/]([^"/]*+)(?=")'


class Reader(NamedTuple):
    """A setting that calls a file function, in the module at `module_path`."""

    module_path: tuple[str, ...]
    target: Target
    slot: Slot
    entry: Entry

    @property
    def mentioned_names(self) -> set[str]:
        """A template is not opened while its variables are unknown, so its name counts too."""
        items = self.entry.items
        return {name for item in items for name in re.findall(_LAST_NAME, item.span.text)}

    @property
    def has_value(self) -> bool:
        """False for a block such as `precondition`, which only a comparison evaluates."""
        return self.entry.argument is not None or not self.slot.is_meta

    def evaluate(self, configuration: Configuration) -> list[EvaluatedSetting]:
        """Only this tells which file a computed path names. `looked_at` then has that file."""
        call = configuration.after.call(self.module_path)
        target = call.merge.targets.get(self.target.address) if call else None
        if target is None:
            return []
        return configuration.after.settings(self.module_path, target, self.slot)


def file_readers(configuration: Configuration) -> list[Reader]:
    """Those of the root and of each module that it calls."""
    readers: list[Reader] = []
    for call in configuration.after.root.descendants():
        for target in call.merge.targets.values():
            readers += _readers_in(call.path, target)
    return readers


def _readers_in(module_path: tuple[str, ...], target: Target) -> Iterator[Reader]:
    if any("file" in block.span.text for block in target.bases + target.overrides):
        for slot, entry in target.settings().items():
            if _calls_file_function(entry):
                yield Reader(module_path, target, slot, entry)


def _calls_file_function(entry: Entry) -> bool:
    return any(any(map(is_file_call, walk(each.expr))) for each in arguments_in(entry.items))


def is_file_call(expr: tree.Expr) -> bool:
    return isinstance(expr, tree.Call) and re.fullmatch(READS_FILES, expr.name) is not None


def may_read(readers: Sequence[Reader], files: ChangedFiles, new: Configuration) -> bool:
    """Whether any of the readers may read a changed file.

    The new revision is enough to tell. Where the old one reads another file, the path has changed,
    and a comparison gets there from whatever changed it.
    """
    for reader in readers if files.paths else ():
        if any(map(files.named, reader.mentioned_names)):
            return True
        if any(setting.failure and setting.failure.limit for setting in reader.evaluate(new)):
            return True
    return files.touches(new.files.looked_at)


def blamed(
    readers: Sequence[Reader], files: ChangedFiles, old: Configuration, new: Configuration
) -> Sequence[Reader]:
    """The readers that name a changed file, or all of them if one was opened that none names."""
    by_name: dict[str, list[Reader]] = {}
    for reader in readers:
        reader.evaluate(old)
        reader.evaluate(new)
        for name in sorted(reader.mentioned_names):
            by_name.setdefault(name, []).append(reader)
    for file in files.among(old.files.looked_at | new.files.looked_at):
        if os.path.basename(file) not in by_name:
            return readers
    found = []
    for name, naming in by_name.items():
        if files.named(name):
            found += naming
    return found
