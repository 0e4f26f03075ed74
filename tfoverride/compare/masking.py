"""Edits that change nothing, because an override that was not edited replaces them.

For each, this finds the parts that are lost, and the other modules that share the edited file.
"""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from tfoverride.compare.edits import (
    EditedBlock,
    ModuleEdits,
    SettingEdit,
    edited_inputs,
    same_entry,
)
from tfoverride.errors import UsageError
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.configuration import Configuration
from tfoverride.facts.users import CutOff, Use
from tfoverride.merge.model import Cascade, Merge, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module import discover
from tfoverride.module.address import Address
from tfoverride.records import Record
from tfoverride.roots.since import Change
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.parts import Part, Path, parts
from tfoverride.syntax.walk import plain_text, unwrap
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import shown_path

_CONSTRUCTORS = ("optional", "object", "list", "set", "map")


class _Written(Record):
    """A part with its meaning. In a type, an optional attribute may have a default."""

    part: Part
    meaning: Hashable
    default: Hashable = None


class PartEdit(Record):
    """One part in the old base and in the new one. Repeated blocks repeat a part."""

    path: tuple[str, ...]
    old: list[Part]
    new: list[Part]


def hidden_part_edits(
    old: Entry | None,
    new: Entry | None,
    override: Entry,
    redactors: tuple[Redactor, Redactor],
    is_type: bool,
) -> tuple[list[PartEdit], Span | None]:
    """What differs from `old` to `new` and is not so in `override`, and where the first edit is.

    The parts of a variable's type are its attributes.
    """
    old_redactor, new_redactor = redactors
    before = _written(old, old_redactor, is_type)
    after = _written(new, new_redactor, is_type)
    had, has, kept = map(_by_path, (before, after, _written(override, new_redactor, is_type)))
    if not (before and after) and any(each.default for each in (*before, *after)):
        # A type that comes or goes whole takes its `optional()` defaults along, and those apply.
        return [], None
    edits = []
    for path in {**has, **had}:
        was, now, stays = (side.get(path, []) for side in (had, has, kept))
        is_hidden = _meanings(now) not in (_meanings(was), _meanings(stays))
        if is_hidden and not _still_fills(path, was, now, kept):
            edits.append(PartEdit(path, [each.part for each in was], [each.part for each in now]))
    # A block that is added or removed stands for all that is in it.
    paths = {edit.path for edit in edits if not (edit.old and edit.new)}
    edits = [edit for edit in edits if paths.isdisjoint(_ancestors(edit.path))]
    return edits, _first_edit(before, after, {edit.path for edit in edits})


def _first_edit(before: list[_Written], after: list[_Written], edited: set[Path]) -> Span | None:
    """The first edited part in source order or, if that is gone, the part that held it."""
    wanted = edited.union(*map(_ancestors, edited))
    old, new = ([each for each in side if each.part.path in wanted] for side in (before, after))
    holders: dict[Path, Span] = {}
    for was, now in zip_longest(old, new):
        if now and was and (now.part.path, now.meaning) == (was.part.path, was.meaning):
            holders[now.part.path] = now.part.name
        elif now and now.part.path in edited:
            return now.part.name
        else:
            return holders.get((was or now).part.path[:-1])
    return None


def _still_fills(
    path: Path, was: list[_Written], now: list[_Written], kept: Collection[Path]
) -> bool:
    """Whether this edits a default of a type. It applies even where an override has another type.

    The value is then converted to that type, which drops the attributes that it lacks.
    """
    if {each.default for each in was} - {None} == {each.default for each in now} - {None}:
        return False
    objects = {path[:-1] for path in kept if len(path) > 1}
    return all(step in kept for step in (*_ancestors(path), path) if step[:-1] in objects)


def _meanings(written: Sequence[_Written]) -> list[Hashable]:
    return [each.meaning for each in written]


def _ancestors(path: Path) -> list[Path]:
    return [path[:length] for length in range(1, len(path))]


def _by_path(written: list[_Written]) -> dict[tuple[str, ...], list[_Written]]:
    found: dict[tuple[str, ...], list[_Written]] = {}
    for each in written:
        found.setdefault(each.part.path, []).append(each)
    return found


def _written(entry: Entry | None, redactor: Redactor, is_type: bool) -> list[_Written]:
    if entry is None:
        return []
    if is_type and (argument := entry.argument):
        return list(_in_type((argument.name,), argument.header, argument.expr))
    return [_Written(part, part.meaning) for part in parts(entry.items, redactor.secret_ranges)]


def _in_type(path: tuple[str, ...], name: Span, expr: tree.Expr) -> Iterator[_Written]:
    constructors = []
    default = None
    inner = unwrap(expr)
    while isinstance(inner, tree.Call) and inner.name in _CONSTRUCTORS and inner.arguments:
        constructors.append(inner.name)
        if inner.name == "optional" and len(inner.arguments) > 1:
            default = expression_meaning(inner.arguments[1])
        inner = unwrap(inner.arguments[0])
    if not isinstance(inner, tree.ObjectExpr):
        yield _Written(Part(path, name, expr), expression_meaning(expr), default)
        return
    yield _Written(Part(path, name, None), (*constructors, default), default)
    for key, value in inner.items:
        yield from _in_type((*path, plain_text(key) or ""), key.span, value)


class MaskedEdit(Record):
    """An edit at `at`, of one setting, and the overridden settings that keep it from any effect.

    An override that replaces the setting itself makes it `is_direct`. Otherwise the setting
    gives a value to a variable or a local that only those settings would use.
    """

    merge: Merge
    target: Target
    slot: Slot
    at: Span
    overridden: Sequence[Use]
    is_direct: bool
    old: Entry | None = None
    new: Entry | None = None
    parts: Sequence[PartEdit] = ()


def masked_edits(
    old: Configuration, new: Configuration, modules: Sequence[ModuleEdits]
) -> list[MaskedEdit]:
    if not (old.has_overrides and new.has_overrides):
        return []
    return list(_Search(old, new, modules).run())


class _Search:
    def __init__(
        self, old: Configuration, new: Configuration, modules: Sequence[ModuleEdits]
    ) -> None:
        self._old = old
        self._new = new
        self._modules = {module.new: module for module in modules}
        self._cut_off = CutOff(new.project)

    def run(self) -> Iterator[MaskedEdit]:
        for module in self._modules.values():
            for block in module.blocks.values():
                yield from self._in_block(module.new, block)
        for name, given in edited_inputs(self._old, self._new).items():
            target = self._new.root.targets.get(Address("variable", (name,)))
            if target and given and given.at:
                slot = meta_arguments.VALUE
                uses = self._cut_off.by(self._new.root, target, slot)
                if self._are_unedited(uses):
                    yield MaskedEdit(self._new.root, target, slot, given.at, uses, is_direct=False)

    def _in_block(self, merge: Merge, block: EditedBlock) -> Iterator[MaskedEdit]:
        if block.old is None or block.new is None:
            return
        for slot, setting in block.settings.items():
            if not setting.is_changed:
                yield from self._under_override(Use(merge, block.new, slot), setting)
            elif setting.after:
                uses = self._cut_off.by(merge, block.new, slot)
                if self._are_unedited(uses):
                    at = setting.after.at
                    yield MaskedEdit(merge, block.new, slot, at, uses, is_direct=False)

    def _under_override(self, use: Use, setting: SettingEdit) -> Iterator[MaskedEdit]:
        override = setting.after
        if not (setting.old and setting.new and setting.before and override):
            return
        if not (setting.before.layer and override.layer):
            return
        is_type = use.target.address.type == "variable" and use.slot == meta_arguments.TYPE
        for old, new in _losers(setting.old, setting.new):
            if same_entry(old, new) or same_entry(new, override):
                continue
            redactors = (self._old.redactor, self._new.redactor)
            parts, at = hidden_part_edits(old, new, override, redactors, is_type)
            if parts:
                at = at or (new.at if new else use.target.first_block.header)
                yield MaskedEdit(use.merge, use.target, use.slot, at, [use], True, old, new, parts)

    def _are_unedited(self, uses: Sequence[Use]) -> bool:
        """Whether there are any, and each has in effect what it had at the old revision."""
        for use in uses:
            if use.merge not in self._modules:
                return False
            block = self._modules[use.merge].blocks.get(use.target.address)
            if block and block.settings[use.slot].is_changed:
                return False
        return bool(uses)


def _losers(old: Cascade, new: Cascade) -> Iterator[tuple[Entry | None, Entry | None]]:
    """What the base wrote at each revision, and then what each shadowed override did."""
    yield old.before, new.before
    earlier = {decision.entry.file: decision.entry for decision in old.shadowed}
    for decision in new.shadowed:
        if decision.entry.file in earlier:
            yield earlier[decision.entry.file], decision.entry


class Sharers(Record):
    """The other modules that have an edited file, by whether the edit has an effect there."""

    reached: list[str]
    missed: list[str]


class SharedBases:
    """The links, patches and units of one repository, looked for only once an edit is masked.

    `load` reads a root at the new revision.
    """

    def __init__(self, change: Change, load: Callable[[str], Configuration]) -> None:
        self._change = change
        self._prescan = change.new
        self._load = load
        self._verdicts: dict[tuple[str, Address, Slot], bool] = {}

    def sharers(self, root: Configuration, edit: MaskedEdit) -> Sharers:
        file = self._prescan.workspace.real_path(edit.at.in_file.source.path)
        sharers = Sharers([], [])
        for directory in self._holders.get(file, ()):
            shown = shown_path(directory)
            if shown == edit.merge.module.name:
                continue
            key = (directory, edit.target.address, edit.slot)
            if key not in self._verdicts:
                self._verdicts[key] = self._is_masked_in(root, directory, edit)
            if self._verdicts[key]:
                sharers.missed.append(shown)
            else:
                sharers.reached.append(shown)
        return sharers

    def _is_masked_in(self, root: Configuration, directory: str, edit: MaskedEdit) -> bool:
        if not self._prescan.is_involved(directory):
            return False
        # A patch or a unit has a view of the files that is all its own.
        if root.setup.assembly or self._prescan.assembly(directory):
            other = self._load(shown_path(directory))
            project = other.project
            merge = other.root
        else:
            project = root.project
            merge = project.merge(shown_path(directory))
        target = merge.targets.get(edit.target.address)
        if target is None:
            return False
        entry = target.entry(edit.slot)
        is_overridden = entry is not None and entry.layer > 0
        return is_overridden or bool(CutOff(project).by(merge, target, edit.slot))

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """For each shared file, its own directory and the modules that take it from there."""
        workspace = self._prescan.workspace
        top = self._change.repository.root
        holders: dict[str, list[str]] = {}
        for directory, _ in discover.walk_modules(workspace, top, []):
            real = workspace.real_path(directory)
            for file in self._borrowed_files(real):
                holders.setdefault(file, [os.path.dirname(file)]).append(real)
        return holders

    def _borrowed_files(self, directory: str) -> Iterator[str]:
        """The targets of a module's links, and the files of any module that it is laid over."""
        real_path = self._prescan.workspace.real_path
        for name in filter(discover.split_name, self._prescan.link_names(directory)):
            yield real_path(os.path.join(directory, name))
        try:
            assembly = self._prescan.assembly(directory)
        except GitError:
            raise
        except UsageError:
            # A mistake in another module's settings is for that module's own run to tell.
            return
        if assembly and assembly.workspace.base != directory:
            base = assembly.workspace.base
            own_names = self._prescan.names(directory)
            for name in filter(discover.split_name, self._prescan.names(base)):
                if name not in own_names:
                    yield real_path(os.path.join(base, name))
