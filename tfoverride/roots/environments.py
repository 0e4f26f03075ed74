"""Which root a variable file is meant for, where no settings say."""

import os
import re
from collections.abc import Sequence
from functools import cached_property

from tfoverride.module import discover
from tfoverride.module.grammar import VARIABLE_FILE
from tfoverride.module.load import read_config
from tfoverride.options import Options
from tfoverride.roots.select import callers_below, is_automatic, modules_below
from tfoverride.roots.settings import Environment, NamedPath, Settings
from tfoverride.roots.since import Change
from tfoverride.syntax.body import Item
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.paths import is_inside, shown_path, upwards

_DECLARATION = rb'\bvariable\s+"?([\w-]+)'
_JSON_KEY = rb'"([\w-]+)"\s*:'


class InferredEnvironments:
    """The variable files of either revision that nothing loads, each as an environment of a root.

    Directories are real paths, and files are locations.
    """

    def __init__(self, change: Change, options: Options) -> None:
        self._is_wanted = options.infers_environments and not options.given_files
        self._change = change
        self._prescan = change.new
        self._workspace = change.new.workspace
        self._declared: dict[str, set[str]] = {}
        self._set: dict[str, set[str]] = {}

    def of(self, root: str) -> list[Environment]:
        """The files in or below a root, and the changed ones elsewhere that are meant for it."""
        if not self._is_wanted:
            return []
        files = set(self._changed_by_root.get(root, ()))
        if self._takes_any(root):
            unchanged = set(self._by_module_above.get(root, ())) - self._change.paths
            loaded = self._loaded_by(root)
            files.update(each for each in unchanged - loaded if self.concerns(each, root))
        return [
            Environment(shown_path(file), (NamedPath(file, "--since"),), is_inferred=True)
            for file in sorted(files)
        ]

    def has_changed_file(self, root: str) -> bool:
        return self._is_wanted and root in self._changed_by_root

    def has_variable_file(self, directory: str) -> bool:
        """Whether a module is planned by itself, whatever else calls it."""
        module = self._workspace.real_path(directory)
        has_automatic = any(map(is_automatic, self._prescan.names(module)))
        return (self._is_wanted and has_automatic) or bool(self.of(module))

    def overlap(self, file: str, other: str) -> bool:
        """Whether two files set the same variable."""
        return not self._variables_in(file).isdisjoint(self._variables_in(other))

    def is_renamed(self, old_file: str, new_file: str) -> bool:
        """Whether a new file has all that a deleted one had, and no more."""
        old = self._items(self._change.old.workspace, old_file)
        return same_meaning(old, self._items(self._workspace, new_file))

    def concerns(self, file: str, module: str) -> bool:
        """Whether a file sets any variable that a module declares."""
        return not self._variables_of(module).isdisjoint(self._variables_in(file))

    def is_loaded(self, file: str) -> bool:
        """Whether the engine, the settings or Terragrunt give a file to any module."""
        return self._loads_by_itself(file) or file in self._loaded

    def root_of(self, file: str) -> str | None:
        """The root that a changed file is taken for."""
        return next((root for root, files in self._changed_by_root.items() if file in files), None)

    @cached_property
    def _changed_by_root(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for file in self._change.paths:
            if file.endswith(discover.VARIABLE_SUFFIXES) and not self.is_loaded(file):
                root = self._root_of(file)
                if root and self._takes_any(root):
                    found.setdefault(root, set()).add(file)
        return found

    @cached_property
    def _callers(self) -> dict[str, set[str]]:
        return callers_below(self._prescan, self._change.repository.root)

    @cached_property
    def _loaded(self) -> set[str]:
        modules = modules_below(self._workspace, [self._change.repository.root], [], self._prescan)
        return set[str]().union(*map(self._loaded_by, map(self._workspace.real_path, modules)))

    def _root_of(self, file: str) -> str | None:
        variables = self._variables_in(file)
        if not variables:
            return None
        above = self._module_above(file)
        if above and (variables <= self._variables_of(above) or self._change.deletes(above)):
            return above
        roots = (module for module, callers in self._callers.items() if not callers)
        declaring = [root for root in roots if variables <= self._variables_of(root)]
        if len(declaring) > 1:
            name = os.path.basename(file).partition(".tfvars")[0]
            declaring = [root for root in declaring if os.path.basename(root) == name]
        if len(declaring) == 1:
            return declaring[0]
        return above if above and self.concerns(file, above) else None

    @cached_property
    def _by_module_above(self) -> dict[str | None, list[str]]:
        """The variable files that git tracks."""
        found: dict[str | None, list[str]] = {}
        for file in self._change.repository.index:
            if file.endswith(discover.VARIABLE_SUFFIXES):
                found.setdefault(self._module_above(file), []).append(file)
        return found

    def _module_above(self, file: str) -> str | None:
        for directory in upwards(os.path.dirname(file)):
            if self._prescan.has_module(directory) or self._change.old.has_module(directory):
                return directory
            if directory == self._change.repository.root:
                break
        return None

    def _loads_by_itself(self, file: str) -> bool:
        directory, name = os.path.split(file)
        return is_automatic(name) and self._module_above(file) == directory

    def _loaded_by(self, module: str) -> set[str]:
        """The files that the engine, the settings or Terragrunt give a module."""
        names = filter(is_automatic, self._prescan.names(module))
        files = [os.path.join(module, name) for name in names] + self._prescan.input_files(module)
        if (assembly := self._prescan.assembly(module)) and assembly.unit:
            files += assembly.unit.looked_at
        return {*files, *map(self._workspace.real_path, files)}

    def _takes_any(self, root: str) -> bool:
        """The settings or Terragrunt may already say how a root is planned."""
        settings_file = self._prescan.settings_file(root)
        settings = settings_file.for_module(root) if settings_file else Settings()
        return not (settings.var_files or settings.environments or self._prescan.assembly(root))

    def _variables_in(self, file: str) -> set[str]:
        """Those that a file sets now, or else used to. A template that does not parse has none."""
        if file not in self._set:
            items = self._items(self._workspace, file)
            items = items or self._items(self._change.old.workspace, file)
            self._set[file] = {item.name for item in items}
        return self._set[file]

    def _variables_of(self, module: str) -> set[str]:
        """From a search of the text, which may find a few too many."""
        if module not in self._declared:
            names = []
            for name, text in self._prescan.texts(module).items():
                is_json = name.endswith(".json") and b'"variable"' in text
                names += re.findall(_JSON_KEY if is_json else _DECLARATION, text)
            self._declared[module] = {name.decode() for name in names}
        return self._declared[module]

    def _items(self, workspace: Workspace, file: str) -> Sequence[Item]:
        if not is_inside(workspace.real_path(file), self._change.repository.root):
            return ()
        _, (items, errors) = read_config(workspace, shown_path(file), VARIABLE_FILE)
        return () if errors else items
