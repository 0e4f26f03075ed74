"""The changed files that one root reads, and the edits whose effects are not worked out."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import edited_inputs, has_unread_unit, is_edited
from tfoverride.compare.effects import Action
from tfoverride.compare.file_readers import FILE_CALL
from tfoverride.compare.named_files import is_document, named_files, read_with_other_values
from tfoverride.compare.revisions import Revisions
from tfoverride.compare.root_change import RootChange
from tfoverride.compare.state import (
    NEW_STATE,
    STATE_OF_UNIT,
    backend_of,
    names_its_store,
    state_address,
    state_warning,
    written_address,
)
from tfoverride.compare.unplanned import behind_values, files_behind, unplanned_values
from tfoverride.errors import UsageError
from tfoverride.evaluate.calls import UnreadModule
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.inputs import DEFAULT_WORKSPACE
from tfoverride.facts.providers import source_of
from tfoverride.merge.model import Merge, Side
from tfoverride.merge.slots import Entry
from tfoverride.merge.sources import requirement_part
from tfoverride.module import discover
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.providers.addresses import short_source
from tfoverride.providers.lock_file import LockFile
from tfoverride.providers.versions import allows
from tfoverride.records import Record
from tfoverride.roots.changes import has_known_kind
from tfoverride.roots.prescan import SETTINGS_FILE
from tfoverride.roots.select import is_automatic
from tfoverride.roots.since import Change, NotJudged
from tfoverride.syntax.walk import plain_text

OTHER_PLAN = "and what that version plans is not worked out"
_NOT_WORKED_OUT = "and what that does is not worked out"
_WORKED_OUT_IN_A_UNIT = (
    r"(inputs|values|dependency|dependencies|remote_state|catalog)(\..*)?|(terraform\.)?source"
    r"|terraform\.(extra_arguments\..*_var_files|(include_in|exclude_from)_copy)"
)


class Account(Record):
    """The changed files that one root reads, and those among them whose effect is not known."""

    read: Collection[str] = ()
    not_judged: Sequence[NotJudged] = ()
    # These count only if no root reads them, in any environment.
    unless_read: Sequence[NotJudged] = ()


def account_for(revisions: Revisions, root: RootChange, impact: Impact | None) -> Account:
    accountant = _Accountant(revisions.change, root)
    not_judged = list(accountant.not_judged(impact, _nameable(revisions, root.new)))
    unless_read = _with_other_inputs(revisions, root.new)
    return Account(accountant.read | accountant.opened, not_judged, unless_read)


def account_without_change(revisions: Revisions, root: Configuration) -> Account:
    """That of a root which reads no changed file, and is not compared."""
    if not root.has_values:
        return account_for(revisions, RootChange(root, root), None)
    named = named_files(root, _nameable(revisions, root))
    return Account((), named, _with_other_inputs(revisions, root))


def _nameable(revisions: Revisions, root: Configuration) -> list[str]:
    """The changed files of no known kind that a root's paths could lead to."""
    return [path for path in revisions.paths.of(root.setup.name) if not has_known_kind(path)]


def _with_other_inputs(revisions: Revisions, root: Configuration) -> list[NotJudged]:
    """What a root could name in an environment that we do not know of."""
    environment = root.setup.environment
    is_named = environment and not environment.is_inferred
    if is_named or not (root.has_values and (files := _nameable(revisions, root))):
        return []
    if environment is None:
        return read_with_other_values(root, files)
    return named_files(revisions.new.load(root.setup.name).unmasked(), files)


class _Accountant:
    def __init__(self, change: Change, root: RootChange) -> None:
        self._change = change
        self._root = root
        self._old = root.old
        self._new = root.new
        self.read = change.paths & {*_files_of(root.old), *_files_of(root.new)}

    def not_judged(self, impact: Impact | None, nameable: Collection[str]) -> Iterator[NotJudged]:
        root = self._root
        nameable = [file for file in nameable if file not in self.read]
        data_files = [file for file in nameable if not is_document(file)]
        yield from self._unit_settings()
        if root.why_unknown:
            # An included file may be edited only in what this unit does not use.
            differs = root.unit_edits or any(module.blocks for module in root.modules)
            differs = differs or has_unread_unit(self._old, self._new)
            is_same = not (differs or (root.has_values and edited_inputs(self._old, self._new)))
            files = [file for file in self._edited if not (is_same and file.endswith(".hcl"))]
            yield from self._each([*files, *data_files], root.why_unknown)
            return
        yield from self._hidden_on_this_machine()
        if impact is None:
            files = [*self._edited, *(data_files if _mentions(self._new, FILE_CALL) else ())]
            if not self._new.options.values:
                files = [file for file in files if not discover.split_name(os.path.basename(file))]
                yield from self._each(files, "--no-values leaves its effect out")
            elif root.old_problem:
                yield from self._each(files, f"the old revision does not load: {root.old_problem}")
            else:
                yield from self._each(files, "the module has errors, so it has no values")
            return
        if impact.gave_up:
            yield from self._each(self._edited, "the evaluation stopped at a limit")
        yield from named_files(root.either, nameable, {each.block for each in impact.effects})
        yield from self._unread_modules(impact)
        yield from self._lost_children()
        if self._is_on_both_sides:
            yield from self._state()
            yield from self._provider_versions()
            for behind, reason in unplanned_values(root, impact):
                yield from self._blame(behind, f"{reason}, {_NOT_WORKED_OUT}")
            yield from self._for_other_workspaces(impact)

    @property
    def _is_on_both_sides(self) -> bool:
        return bool(self._old.root.module.files and self._new.root.module.files)

    @property
    def opened(self) -> frozenset[str]:
        """The changed files that a function has read so far."""
        return self._change.paths & (self._old.files.opened | self._new.files.opened)

    @cached_property
    def _edited(self) -> list[str]:
        return sorted(file for file in self.read if is_edited(self._change, file))

    def _each(self, files: Iterable[str], reason: str, fix: str = "") -> Iterator[NotJudged]:
        """An entry for each of these files that is changed."""
        locations = self._change.paths.intersection(
            map(self._change.new.workspace.real_path, files)
        )
        return (NotJudged(file, reason, fix) for file in sorted(locations))

    def _blame(self, files: Iterable[str], reason: str, fix: str = "") -> Iterator[NotJudged]:
        """Those of these files that are edited. If none is, any edited one may be the cause."""
        real = set(map(self._change.new.workspace.real_path, files))
        suspects = real.intersection(self._edited) or {*self._edited, *self.opened}
        return self._each(suspects, reason, fix)

    def _hidden_on_this_machine(self) -> Iterator[NotJudged]:
        """An edit that only a git-ignored file hides takes effect everywhere else."""
        hidden = [
            (edit.at.source.path, use.entry.file)
            for edit in self._root.masked
            for use in edit.overridden
            if use.entry
        ]
        hidden += [(each.origin, each.winner) for each in self._root.beaten]
        for file, hiding in hidden:
            if self._new.workspace.disk.is_file(hiding) and self._new.workspace.is_ignored(hiding):
                reason = f"{hiding} hides the edit on this machine only, since git ignores it"
                name = os.path.basename(hiding)
                fix = f"pass `--without {name}`" if discover.is_override(name) else ""
                yield from self._each([file], reason, fix)

    def _unit_settings(self) -> Iterator[NotJudged]:
        if not self._is_on_both_sides:
            return
        for name, before, after in self._root.unit_edits:
            files = {each.at.source.path for each in (before, after) if each}
            if name in STATE_OF_UNIT:
                if state_address(self._old) != state_address(self._new):
                    yield from self._blame(files, state_warning(self._old, self._new))
            elif not re.fullmatch(_WORKED_OUT_IN_A_UNIT, name):
                reason = f"it changes Terragrunt's `{name}`, {_NOT_WORKED_OUT}"
                yield from self._blame(files, reason)

    def _unread_modules(self, impact: Impact) -> Iterator[NotJudged]:
        """A module whose inputs only may differ adds nothing about a file that is listed."""
        listed: set[str] = set()
        for effect in sorted(impact.effects, key=lambda each: each.action is Action.MAY_CHANGE):
            *callers, (address, _) = effect.path
            if address.type != "module" or effect.only_if_replaced:
                continue
            path = tuple(caller.names[0] for caller, _ in callers)
            files = set()
            reason = effect.reason
            for side in (self._old, self._new):
                call = side.after.call(path)
                if call and (target := call.merge.targets.get(address)):
                    files.add(target.first_block.source.path)
                    for slot in target.settings():
                        if slot.name in effect.arguments:
                            files |= files_behind(side.after.settings(path, target, slot))
                    if isinstance(child := call.child(target), UnreadModule):
                        reason = child.reason
            for entry in self._blame(files, reason):
                if effect.action is not Action.MAY_CHANGE or entry.file not in listed:
                    listed.add(entry.file)
                    yield entry

    def _lost_children(self) -> Iterator[NotJudged]:
        """The files of a child that is still called, and is no longer there to be read."""
        for was in self._old.after.root.descendants():
            caller = self._new.after.call(was.path[:-1])
            target = caller.merge.targets.get(was.target.address) if caller and was.target else None
            if caller and target and isinstance(child := caller.child(target), UnreadModule):
                files = (file.source.path for file in was.merge.module.files)
                yield from self._each(files, child.reason)

    def _for_other_workspaces(self, impact: Impact) -> Iterator[NotJudged]:
        """An edit of values that does nothing in the default workspace may be meant for another."""
        environment = self._new.setup.environment
        if impact.effects or (environment and not environment.is_inferred):
            return
        given = edited_inputs(self._old, self._new).values()
        files = {*self.opened, *(each.origin for each in given if each and each.at)}
        is_default = self._new.after.context.selected_workspace == DEFAULT_WORKSPACE
        if files and is_default and _mentions(self._new, r"(terraform|tofu)\.workspace"):
            reason = "it changes nothing in the default workspace, and others are not judged"
            yield from self._each(files, reason, f"name their environments in {SETTINGS_FILE}")

    def _state(self) -> Iterator[NotJudged]:
        old, new = map(backend_of, (self._old, self._new))
        backends = [entry.file for entry in (old, new) if entry]
        if written_address(self._old) != written_address(self._new):
            yield from self._blame(backends, state_warning(self._old, self._new))
        elif self._root.old_name and not names_its_store(self._new):
            reason = f"it is taken for {self._root.old_name} renamed, since both give their state "
            yield from self._blame(backends[-1:], reason + "one name; `init` gets the rest")
        elif old and new and (files := behind_values(self._root, old.items, new.items, None, None)):
            yield from self._blame(files, NEW_STATE)
        if self._old.after.context.selected_workspace != self._new.after.context.selected_workspace:
            files = {file for file in self.read if os.path.basename(file) == SETTINGS_FILE}
            yield from self._blame(files, NEW_STATE)

    def _provider_versions(self) -> Iterator[NotJudged]:
        for module in self._root.modules:
            block = module.blocks.get(TERRAFORM_BLOCK)
            for slot, edit in block.settings.items() if block else ():
                name = slot.path[-1]
                entry = edit.after or edit.before
                if not (slot.path[0] == "required_providers" and edit.is_changed and entry):
                    continue
                # A requirement that comes or goes with the provider's objects upgrades nothing.
                stays = (edit.before and edit.after) or all(
                    merge.module.files and _mentions(side, f'"{re.escape(name)}_')
                    for side, merge in ((self._old, module.old), (self._new, module.new))
                )
                if stays and not self._is_held_by_lock(module.new, name, edit.after):
                    reason = f"it may bring another version of the provider `{name}`"
                    yield from self._blame([entry.file], f"{reason}, {OTHER_PLAN}")

    def _is_held_by_lock(self, merge: Merge, name: str, requirement: Entry | None) -> bool:
        """If so, it is the lock file's edit that brings another version."""
        workspace = self._new.workspace
        path = os.path.join(self._new.root.directory, discover.LOCK_FILE)
        version = requirement_part(requirement, "version")
        constraint = (version and plain_text(version)) or ">= 0"
        locked = LockFile(workspace, path).selections
        provider = short_source(source_of(merge, name, Side.AFTER)).lower()
        fits = any(
            short_source(source) == provider and allows(constraint, selection.version)
            for source, selection in locked.items()
        )
        return fits and not workspace.is_ignored(path)


def _files_of(side: Configuration) -> Iterator[str]:
    """The locations of the configuration, variables and settings that make up a root."""
    setup = side.setup
    sources = [file.source for merge in side.merges for file in merge.module.files]
    paths = [source.path for source in sources]
    paths += [os.path.join(m.directory, file.name) for m in side.merges for file in m.module.files]
    with suppress(UsageError):
        paths += [source.path for source in side.inputs.sources]
    names = side.workspace.file_names(side.root.directory) if side.root.module.files else ()
    paths += [os.path.join(side.root.directory, name) for name in names if is_automatic(name)]
    if setup.unit:
        paths += setup.unit.looked_at
    if setup.settings_file:
        paths.append(os.path.join(setup.settings_file.directory, SETTINGS_FILE))
    for path in (*paths, *side.options.var_files, *filter(None, [side.options.schema])):
        yield side.workspace.location(path)
        yield side.workspace.real_path(path)


def _mentions(root: Configuration, pattern: str) -> bool:
    texts = (file.source.text for merge in root.merges for file in merge.module.files)
    return any(re.search(pattern, text) for text in texts)
