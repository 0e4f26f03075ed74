"""Which root and environment of the old revision each of the new one goes on from."""

import os
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from tfoverride.compare.state import named_state
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.loader import Loader
from tfoverride.records import replace
from tfoverride.roots.environments import InferredEnvironments
from tfoverride.roots.settings import Environment
from tfoverride.roots.since import Change, despite_old_settings
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import shown_path


class _Pair(NamedTuple):
    """One environment at both revisions. A side is None where that does not have it."""

    old: Environment | None
    new: Environment | None


class Counterparts:
    """The roots and environments of both sides of a change. `new` loads those of the later one."""

    def __init__(self, change: Change, new: Loader) -> None:
        self._change = change
        self._new = new
        self.inferred = InferredEnvironments(change, new.options)

    @cached_property
    def old(self) -> Loader:
        return self.old_loader(self._change.old.workspace)

    def old_loader(self, view: Workspace) -> Loader:
        options = self._new.options._replace(is_old_revision=True, changed_files=frozenset())
        return self._new.over(view, options)

    def earlier(self, root: Configuration) -> tuple[str, Environment | None] | None:
        """The name and the environment that a root had, or None if the change brings it."""
        name = self.old_names.get(root.setup.name, root.setup.name)
        environment = root.setup.environment
        if not self._change.old.has_directory(self.old.workspace.real_path(name)):
            return None
        if environment is None:
            return name, None
        if environment.is_inferred:
            was = next(p.old for p in self._inferred_pairs(root.setup.name) if p.new == environment)
        else:
            was = {each.name: each for each in self._old_environments(name)}.get(environment.name)
            # Settings that name an environment for the first time do not bring it into being.
            was = was or (environment if _has(self.old, environment) else None)
        return (name, was) if was else None

    @cached_property
    def old_names(self) -> dict[str, str]:
        """The old name of each root that is renamed. A root is the same if its state is."""
        change = self._change
        directories = set(map(os.path.dirname, change.paths))
        had = set(filter(change.old.has_module, directories))
        has = set(filter(change.new.has_module, directories))
        if had <= has or has <= had:
            return {}
        old, new = _by_state(self.old, had - has), _by_state(self._new, has - had)
        alone = (state for state in old.keys() & new.keys() if len(old[state] + new[state]) == 2)
        return {new[state][0]: old[state][0] for state in alone}

    def environments(self, directory: str) -> list[Environment | None]:
        """Those that a root has now. None stands for the root with no environment's files."""
        if listed := self._new.setups.environments(directory):
            return [*listed]
        inferred = [pair.new for pair in self._inferred_pairs(directory) if pair.new]
        if not inferred:
            return [None]
        root = self._new.load(directory).unmasked()
        # With a value for every variable, it may well be planned with none of these files.
        if root.has_values and root.after.lacks_inputs:
            return [*inferred]
        return [None, *inferred]

    def gone_environments(self, old_name: str) -> list[Environment | None]:
        """Those whose files are deleted. One that the settings merely leave out is not gone."""
        had = self._old_environments(old_name)
        name = next((new for new, old in self.old_names.items() if old == old_name), old_name)
        if self._change.deletes(name):
            return [*had] or [None]
        names = {each.name for each in self._new.setups.environments(name)}
        if not had:
            return [pair.old for pair in self._inferred_pairs(name) if pair.new is None]
        return [each for each in had if each.name not in names and not _has(self._new, each)]

    def _old_environments(self, directory: str) -> list[Environment]:
        with despite_old_settings():
            return self.old.setups.environments(directory)
        return []

    def _inferred_pairs(self, directory: str) -> list[_Pair]:
        """A variable file that only one revision has may just add to the root's other inputs.

        So its environment comes or goes only if it is an alternative to a file that both have.
        """
        old_name = self.old_names.get(directory, directory)
        real_path = self._new.workspace.real_path
        has = [e for e in self.inferred.of(real_path(directory)) if _has(self._new, e)]
        had = [e for e in self.inferred.of(real_path(old_name)) if _has(self.old, e)]
        gone = [each for each in had if each not in has]

        def earlier(new: Environment) -> Environment | None:
            moved = shown_path(os.path.join(old_name, os.path.relpath(new.name, directory)))
            same = [each for each in gone if each.name == moved]
            same += [each for each in gone if self.inferred.is_renamed(each.name, new.name)]
            return gone.pop(gone.index(same[0])) if same else None

        pairs = [_Pair(each if _has(self.old, each) else earlier(each), each) for each in has]
        kept = [new.name for old, new in pairs if old and new]

        def without_file(lone: Environment) -> Environment | None:
            is_alternative = any(self.inferred.overlap(lone.name, other) for other in kept)
            return None if is_alternative else replace(lone, var_files=())

        pairs = [_Pair(old or (new and without_file(new)), new) for old, new in pairs]
        return pairs + [_Pair(each, without_file(each)) for each in gone]


def _has(side: Loader, environment: Environment) -> bool:
    return all(map(side.setups.has, environment.var_files))


def _by_state(side: Loader, directories: Iterable[str]) -> dict[Hashable, list[str]]:
    roots: dict[Hashable, list[str]] = {}
    for name in map(shown_path, directories):
        with despite_old_settings():
            if state := named_state(side.load(name)):
                roots.setdefault(state, []).append(name)
    return roots
