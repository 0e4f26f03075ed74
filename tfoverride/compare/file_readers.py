"""The settings that call a file function, and which of them a changed file may reach."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting
from tfoverride.evaluate.loose import loose_value
from tfoverride.facts.moves import InstancePath
from tfoverride.facts.references import calls_in
from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import Record, remembered
from tfoverride.roots.changes import ChangedFiles, is_module_input
from tfoverride.syntax import tree
from tfoverride.syntax.walk import plain_text, unwrap
from tfoverride.values.identity import difference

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
        decoders = calls_in(self.entry, _DECODES_OTHER_FILES)
        decoded = {unwrap(argument) for call in decoders for argument in call.arguments}
        calls = (call for call in calls_in(self.entry, _READS_FILES) if call not in decoded)
        return not all(map(_names_other_files, calls))

    def evaluate(self, side: Evaluation) -> dict[InstancePath, EvaluatedSetting]:
        """Only this tells which file a computed path names. `looked_at` then has that file."""
        instances = self._instances(side) if self.has_value else []
        return {instance.path: instance.setting(self.slot) for instance in instances}

    def calls(self, side: Evaluation) -> Iterator[tuple[tree.Call, BlockInstance]]:
        """Each call of a file function, in each instance of the block."""
        return product(calls_in(self.entry, _READS_FILES), self._instances(side))

    def may_differ(self, old: Configuration, new: Configuration) -> bool:
        """Whether its value may differ. A changed file reaches few of a large root's readers."""
        was, now = self.evaluate(old.after), self.evaluate(new.after)
        if not self.has_value or was.keys() != now.keys():
            return True
        return any(
            was[path].failure or setting.failure or difference(was[path].value, setting.value)
            for path, setting in now.items()
        )

    def _instances(self, side: Evaluation) -> list[BlockInstance]:
        """Those of its block, as a comparison has them: one stands for any that are unknown."""
        modules = [side.root_instance]
        for name in self.module_path:
            calls = filter(None, (module.find(Address("module", (name,))) for module in modules))
            modules = [
                each.entered for call in calls for each in call.each_instance if each.entered
            ]
        blocks = filter(None, (module.find(self.target.address) for module in modules))
        if self.slot in meta_arguments.REPETITION:
            return [block.unexpanded for block in blocks]
        return [instance for block in blocks for instance in block.each_instance]


def file_readers(side: Evaluation) -> list[Reader]:
    """Those of the root and of each module that it calls."""
    calls = side.root.descendants()
    return [Reader(call.path, *found) for call in calls for found in _readers_in(call.merge)]


@remembered
def _readers_in(merge: Merge) -> list[tuple[Target, Slot, Entry]]:
    return [
        (target, slot, entry)
        for target in merge.targets.values()
        if any("file" in block.span.text for block in target.bases + target.overrides)
        for slot, entry in target.settings().items()
        if any(calls_in(entry, _READS_FILES))
    ]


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
        settings = reader.evaluate(new.after).values()
        if any(each.failure and each.failure.limit for each in settings):
            return True
        for call, instance in () if reader.has_value else reader.calls(new.after):
            loose_value(new.after, call, instance)
    return files.touches(new.files.looked_at)
