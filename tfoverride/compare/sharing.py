"""Which of the modules that share a base file an edit of it reaches."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property

from tfoverride.compare.masking import MaskedEdit
from tfoverride.diagnostics import UsageError
from tfoverride.evaluate.configuration import Configuration
from tfoverride.facts.users import CutOff
from tfoverride.merge.slots import Slot
from tfoverride.module import discover
from tfoverride.module.address import Address
from tfoverride.records import Record
from tfoverride.roots.since import Change
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import shown_path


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
