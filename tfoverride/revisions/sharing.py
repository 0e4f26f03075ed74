"""Which of the modules that share a base file an edit of it reaches."""

import os
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.project import Project
from tfoverride.merge.slots import Slot
from tfoverride.module import discover
from tfoverride.module.address import Address
from tfoverride.revisions.masking import MaskedEdit, hiding_uses
from tfoverride.revisions.uses import Uses
from tfoverride.roots.since import Change
from tfoverride.workspace.paths import shown_path


class Sharers(NamedTuple):
    """The other modules that have an edited file, by whether the edit has an effect there."""

    reached: list[str]
    missed: list[str]


class SharedBases:
    """The links of one repository. They are looked for only once an edit is found masked."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._prescan = change.new
        self._verdicts: dict[tuple[str, Address, Slot], bool] = {}

    def sharers(self, project: Project, edit: MaskedEdit) -> Sharers:
        file = self._prescan.workspace.real_path(edit.at.in_file.source.path)
        sharers = Sharers([], [])
        for directory in self._holders.get(file, ()):
            shown = shown_path(directory)
            if shown == edit.merge.directory:
                continue
            key = (directory, edit.target.address, edit.slot)
            if key not in self._verdicts:
                self._verdicts[key] = self._is_masked_in(project, directory, edit)
            if self._verdicts[key]:
                sharers.missed.append(shown)
            else:
                sharers.reached.append(shown)
        return sharers

    def _is_masked_in(self, project: Project, directory: str, edit: MaskedEdit) -> bool:
        if not self._prescan.is_involved(directory):
            return False
        merge = project.merge(shown_path(directory))
        target = merge.targets.get(edit.target.address)
        if target is None:
            return False
        entry = target.entry(edit.slot)
        is_overridden = entry is not None and entry.layer > 0
        return is_overridden or bool(hiding_uses(Uses(project), merge, target, edit.slot))

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """For each file that is linked to, its own directory and those of the links."""
        workspace = self._prescan.workspace
        holders: dict[str, list[str]] = {}
        for directory, _ in discover.walk_modules(workspace, self._change.repository.root, []):
            real = workspace.real_path(directory)
            for name in filter(discover.split_name, self._prescan.link_names(real)):
                file = workspace.real_path(os.path.join(real, name))
                holders.setdefault(file, [os.path.dirname(file)]).append(real)
        return holders
