"""The settings that call a file function, and which of them a changed file may reach."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.evaluate.loose import instances_of, loose_value
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.records import Record
from tfoverride.roots.changes import ChangedFiles
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import walk

# Every function that reads a file or lists a directory is named like one of these.
READS_FILES = r"(core::)?(template)?file\w*"


class Reader(Record):
    """A setting that calls a file function, in the module at `module_path`."""

    module_path: tuple[str, ...]
    target: Target
    slot: Slot
    entry: Entry

    @property
    def has_value(self) -> bool:
        """False for a block such as `precondition`, which only a comparison evaluates."""
        return self.entry.argument is not None or not self.slot.is_meta

    def evaluate(self, configuration: Configuration) -> list[EvaluatedSetting]:
        """Only this tells which file a computed path names. `looked_at` then has that file."""
        return configuration.after.settings(self.module_path, self.target, self.slot)

    def calls(self, configuration: Configuration) -> Iterator[tuple[tree.Call, BlockInstance]]:
        """Each call of a file function, in each instance of the block."""
        module = configuration.after.call(self.module_path)
        assert module
        instances = instances_of(configuration.after, module, self.target)
        return product(_file_calls(self.entry), instances)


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
            if any(_file_calls(entry)):
                yield Reader(module_path, target, slot, entry)


def _file_calls(entry: Entry) -> Iterator[tree.Call]:
    for argument in arguments_in(entry.items):
        for expr in walk(argument.expr):
            if isinstance(expr, tree.Call) and re.fullmatch(READS_FILES, expr.name):
                yield expr


def may_read(readers: Sequence[Reader], files: ChangedFiles, new: Configuration) -> bool:
    """Whether any of the readers may read a changed file.

    The new revision is enough to tell. Where the old one reads another file, the path has changed,
    and a comparison gets there from whatever changed it.
    """
    for reader in readers if files.paths else ():
        if any(setting.failure and setting.failure.limit for setting in reader.evaluate(new)):
            return True
        for call, instance in () if reader.has_value else reader.calls(new):
            loose_value(new.after, call, instance)
    return files.touches(new.files.looked_at)
