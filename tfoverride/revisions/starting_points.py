"""Where a comparison of two revisions starts: edited settings, inputs and files."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.impact.starting_points import StartingPoint
from tfoverride.merge.model import Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.revisions.edits import EditedBlock, ModuleEdits, SettingEdit, same_entry
from tfoverride.revisions.inputs import edited_inputs
from tfoverride.revisions.moves import Move, Moves, moves_in, only_follows_moves
from tfoverride.roots.changes import ChangedFiles
from tfoverride.syntax import tree
from tfoverride.syntax.body import arguments_in
from tfoverride.syntax.walk import is_constant, walk
from tfoverride.workspace.base import Unreadable

# Every function that reads a file or lists a directory is named like one of these.
_READS_FILES = r"(core::)?(template)?file\w*"
# A setting that calls one, with the path of its module.
_Reader: TypeAlias = tuple[tuple[str, ...], Target, Slot, Entry]
# What stands between a quote or a slash and the next quote.
_LAST_NAME = r'["/]([^"/]*+)(?=")'


def edited_settings(
    old: Configuration, new: Configuration, modules: Sequence[ModuleEdits], files: ChangedFiles
) -> Iterator[StartingPoint]:
    by_merge = {module.new: module for module in modules}
    calls = list(new.after.root.descendants())
    readers = [(call.path, *reader) for call in calls for reader in _file_readers(call)]
    # Of two starting points for one setting the later counts, so the more telling come last.
    for path, reader, slot, _ in readers:
        # A changed file may hide behind a name that another setting mentions.
        yield StartingPoint(path, reader.address, slot, is_rewritten=False)
    for call in calls:
        if module := by_merge.get(call.merge):
            moves = Moves(_moves(module) if module.blocks else [])
            for block in module.blocks.values():
                if block.address.type != "terraform":
                    yield from _in_block(call.path, block, moves)
    for name, given in edited_inputs(old, new).items():
        address = Address("variable", (name,))
        if target := new.root.targets.get(address):
            at = (given and given.at) or target.first_block.header
            yield StartingPoint((), address, meta_arguments.VALUE, at, is_rewritten=False)
    yield from _readers_of(files, old, new, readers)


def _moves(module: ModuleEdits) -> list[Move]:
    """Those that come with an added or removed `count`, then the `moved` blocks, which win."""
    moves = []
    for block in module.blocks.values():
        count = block.settings.get(meta_arguments.COUNT)
        if count and block.old and block.new and not (count.before and count.after):
            bare = ((block.address, None),)
            first = ((block.address, 0),)
            moves.append(Move(bare, first) if count.after else Move(first, bare))
    return moves + moves_in(module.new)


def _in_block(path: tuple[str, ...], block: EditedBlock, moves: Moves) -> Iterator[StartingPoint]:
    target = block.new or block.old
    assert target
    header = target.first_block.header
    if block.old and block.new:
        yield StartingPoint(path, block.address)
    else:
        yield StartingPoint(path, block.address, at=header)
        # This reaches all its settings, and so those that it had before it was moved.
        yield StartingPoint(path, block.address, meta_arguments.COUNT)
    if block.address.type == "variable" and (type := block.settings.get(meta_arguments.TYPE)):
        # The defaults in the base's type apply even where an override replaces the type.
        written = type.new.before if type.new else None
        if type.old and written and not same_entry(type.old.before, written):
            yield StartingPoint(
                path, block.address, meta_arguments.TYPE, written.at, is_rewritten=False
            )
    for slot, setting in block.settings.items():
        if not setting.is_changed:
            continue
        if only_follows_moves(setting.before, setting.after, moves):
            yield StartingPoint(path, block.address, slot)
        else:
            at = setting.after.at if setting.after else header
            # The diff shows a new block as a whole, and not against the one that it is moved from.
            is_in_diff = bool(block.old and block.new) and not path and _is_plain(setting)
            yield StartingPoint(path, block.address, slot, at, is_in_diff=is_in_diff)


def _is_plain(setting: SettingEdit) -> bool:
    """Whether the diff of its text says all about its value, so that no effect need repeat it."""
    items = [item for entry in (setting.before, setting.after) if entry for item in entry.items]
    return all(is_constant(argument.expr) for argument in arguments_in(items))


def _readers_of(
    files: ChangedFiles, old: Configuration, new: Configuration, readers: Sequence[_Reader]
) -> Iterator[StartingPoint]:
    """The settings that may read one of the changed files."""
    if not readers:
        return
    # Only evaluation tells which file a computed path names.
    for configuration in (old, new):
        for path, target, slot, _ in readers:
            configuration.after.setting(path, target.address, slot)
    looked_at = old.files.looked_at | new.files.looked_at
    for path, target, slot, entry in _blamed(readers, files, looked_at, old, new):
        yield StartingPoint(path, target.address, slot, entry.at, is_rewritten=False)


def _blamed(
    readers: Sequence[_Reader],
    files: ChangedFiles,
    looked_at: Collection[str],
    old: Configuration,
    new: Configuration,
) -> Sequence[_Reader]:
    """The readers that name a changed file, or all of them if one was opened that none names."""
    # A template is not opened while its variables are unknown, so its name counts too.
    by_name: dict[str, list[_Reader]] = {}
    for reader in readers:
        _, _, _, entry = reader
        for name in sorted(_mentioned_names(entry)):
            by_name.setdefault(name, []).append(reader)
    for file in files.among(looked_at):
        if os.path.basename(file) not in by_name and _differs(file, old, new):
            return readers
    blamed = []
    for name, naming in by_name.items():
        if any(_differs(file, old, new) for file in files.named(name)):
            blamed += naming
    return blamed


def _file_readers(call: ModuleCall) -> Iterator[tuple[Target, Slot, Entry]]:
    for target in call.merge.targets.values():
        if any("file" in block.span.text for block in target.bases + target.overrides):
            for slot, entry in target.settings().items():
                if _calls_file_function(entry):
                    yield target, slot, entry


def _calls_file_function(entry: Entry) -> bool:
    for argument in arguments_in(entry.items):
        for expr in walk(argument.expr):
            if isinstance(expr, tree.Call) and re.fullmatch(_READS_FILES, expr.name):
                return True
    return False


def _mentioned_names(entry: Entry) -> set[str]:
    return {name for item in entry.items for name in re.findall(_LAST_NAME, item.span.text)}


def _differs(file: str, old: Configuration, new: Configuration) -> bool:
    """Git also lists a file that was saved again with the same text."""
    try:
        return old.workspace.read(file) != new.workspace.read(file)
    except Unreadable:
        return True
