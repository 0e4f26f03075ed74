"""The settings that call a file function, and which of them a changed file may reach."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.evaluate.loose import instances_of, loose_value
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.records import Record, remembered
from tfoverride.roots.changes import ChangedFiles, is_module_input
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import plain_text, unwrap, walk

# Every function that reads a file or lists a directory is named like one of these.
_READS_FILES = r"(core::)?(template)?file\w*"
FILE_CALL = rf"{_READS_FILES}\s*\("
_DECODES_OTHER_FILES = "yamldecode|csvdecode"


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

    @property
    def may_read_configuration(self) -> bool:
        """Whether a path or a pattern may lead to a `.tf` file, for all that its text says."""
        decoders = _calls_in(self.entry, _DECODES_OTHER_FILES)
        decoded = {unwrap(argument) for call in decoders for argument in call.arguments}
        return not all(
            call in decoded or _names_other_files(call) for call in _calls_in(self.entry)
        )

    def evaluate(self, configuration: Configuration) -> list[EvaluatedSetting]:
        """Only this tells which file a computed path names. `looked_at` then has that file."""
        return configuration.after.settings(self.module_path, self.target, self.slot)

    def calls(self, configuration: Configuration) -> Iterator[tuple[tree.Call, BlockInstance]]:
        """Each call of a file function, in each instance of the block."""
        module = configuration.after.call(self.module_path)
        assert module
        instances = instances_of(configuration.after, module, self.target)
        return product(_calls_in(self.entry), instances)


def file_readers(configuration: Configuration) -> list[Reader]:
    """Those of the root and of each module that it calls."""
    calls = configuration.after.root.descendants()
    return [Reader(call.path, *found) for call in calls for found in _readers_in(call.merge)]


@remembered
def _readers_in(merge: Merge) -> list[tuple[Target, Slot, Entry]]:
    return [
        (target, slot, entry)
        for target in merge.targets.values()
        if any("file" in block.span.text for block in target.bases + target.overrides)
        for slot, entry in target.settings().items()
        if any(_calls_in(entry))
    ]


def _calls_in(entry: Entry, name: str = _READS_FILES) -> Iterator[tree.Call]:
    for argument in arguments_in(entry.items):
        for expr in walk(argument.expr):
            if isinstance(expr, tree.Call) and re.fullmatch(name, expr.name):
                yield expr


def _names_other_files(call: tree.Call) -> bool:
    """Whether its path is written with an extension, and one that configuration does not have."""
    if not call.arguments:
        return False
    path = unwrap(call.arguments[-1 if call.name.endswith("fileset") else 0])
    end = plain_text(path.parts[-1] if isinstance(path, tree.Template) and path.parts else path)
    extension = re.search(r"\.\w+(\.json)?$", end or "")
    return extension is not None and not is_module_input(f"any{extension[0]}")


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
