"""Which changed files a root's paths could lead to, from a search of its text.

A relative path starts in the root's directory. To get out of there it needs `path.module`, a link,
`..`, `~` or an absolute start, and what is written after that rules most files out.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from tfoverride.module import discover
from tfoverride.options import Options
from tfoverride.records import Record
from tfoverride.roots.changes import ChangedFiles
from tfoverride.roots.environments import InferredEnvironments
from tfoverride.roots.since import Change
from tfoverride.values.printing import to_plain
from tfoverride.workspace.base import EntryKind, Unreadable
from tfoverride.workspace.disk import expand_home
from tfoverride.workspace.git import GitError
from tfoverride.workspace.paths import is_inside

_KNOWN_PART = r"((?:/[\w.@+-]*)*)"
_IN_MODULE = rf"path\.module(?:\}}{_KNOWN_PART})?"
_CLIMB = rf"\.\.(?<![.\w]\.\.)(?=[/\"']|$)(?:/\.\.)*{_KNOWN_PART}"
_COMMENT_LINE = r"(?m)^[ \t]*(?:#|//).*"
# Any directory can be made from these by cutting and replacing.
_ANYWHERE = (r"abspath\s*\(", r"path\.cwd", r"dirname\s*\(\s*(?:dirname|path\.module)", r'"~/?[$"]')
_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".tfvars")
_NOT_SEARCHED = (*discover.SKIPPED_DIRECTORIES, "node_modules")


class _Clues(Record):
    """What some text says about paths. A path that it makes holds one of the `parts`."""

    parts: frozenset[str]
    # Those directories of a module that `path.module` leads to.
    directories: frozenset[str] = frozenset()
    decodes: bool = False


class PathReach:
    """Answers for the roots of the new side of a change."""

    def __init__(self, change: Change, options: Options, inferred: InferredEnvironments) -> None:
        self._prescan = change.new
        self._workspace = change.new.workspace
        self._top = change.repository.root
        self._home = os.path.join(self._workspace.real_path(expand_home("~")), "")
        self._options = options
        self._inferred = inferred
        self._paths = sorted(change.paths)
        self._configuration = {p for p in self._paths if discover.split_name(os.path.basename(p))}
        self._other_paths = sorted(change.paths - self._configuration)
        self._changed = ChangedFiles(change.new, change.paths)
        self._by_part: dict[str, list[str]] = {}
        self._by_root: dict[str, list[str]] = {}
        self._modules: dict[str, _Clues] = {}
        self._below: dict[str, tuple[set[str], set[str]]] = {}

    def of(self, directory: str) -> list[str]:
        """The changed files, other than configuration, that a root may name."""
        root = self._workspace.real_path(directory)
        if all(is_inside(path, root) for path in self._other_paths):
            return self._other_paths
        return [path for path in self._within_reach(root) if path not in self._configuration]

    def may_read_configuration(self, directory: str) -> bool:
        """Whether a function of a root may read a changed `.tf` file as data."""
        root = self._workspace.real_path(directory)
        modules = self._prescan.family(root) if self._configuration else ()
        if not any(map(self._changed.calls_file, modules)):
            return False
        return not self._configuration.isdisjoint(self._within_reach(root))

    def _inputs(self, root: str) -> Iterator[str]:
        """The text of all that a root is given."""
        files = self._prescan.input_files(root)
        if self._inferred.has_changed_file(root):
            files += [each.name for each in self._inferred.of(root)]
        yield from map(self._text_of, [*files, *self._options.given_files])
        yield from (text for _, text in self._options.inputs)
        variables = self._workspace.environment.items()
        yield from (text for name, text in variables if name.startswith(("TF_VAR_", "TF_CLI_ARGS")))

    def _within_reach(self, root: str) -> list[str]:
        if root not in self._by_root:
            self._by_root[root] = self._search(root)
        return self._by_root[root]

    def _search(self, root: str) -> list[str]:
        modules = list(map(self._in_module, self._prescan.family(root)))
        directories = {root}.union(*(clues.directories for clues in modules))
        parts = set[str]().union(*(clues.parts for clues in modules))
        parts.update(*map(self._parts, self._inputs(root)))
        if assembly := self._prescan.assembly(root):
            directories.add(assembly.workspace.base)
            for value, _ in assembly.unit.inputs.given.values() if assembly.unit else ():
                parts |= self._parts(repr(to_plain(value, reveal=True, known_parts=True)))
        pending = list(directories)
        for directory in pending:
            in_data, link_targets = self._search_below(directory)
            parts |= in_data
            pending += link_targets - directories
            directories |= link_targets
        # A data file out there, which we have not searched, may hold a path in turn.
        may_be_data = any(os.path.splitext(part)[1] in ("", *_DATA_SUFFIXES) for part in parts)
        if may_be_data and any(clues.decodes for clues in modules):
            return self._paths
        inside = map(self._changed.inside, directories)
        return sorted(set[str]().union(*inside, *map(self._holding, parts)))

    def _holding(self, part: str) -> list[str]:
        if part not in self._by_part:
            self._by_part[part] = [p for p in self._paths if part in p.replace(os.sep, "/")]
        return self._by_part[part]

    def _in_module(self, module: str) -> _Clues:
        if module not in self._modules:
            text = b"\n".join(self._prescan.texts(module).values()).decode(errors="replace")
            for source in self._prescan.local_sources(module):
                # A resource may have a `source` too, which names no module.
                child = discover.source_directory(self._workspace, module, source)
                if any(map(discover.split_name, self._prescan.names(child))):
                    text = re.sub(rf'source\s*=\s*"{re.escape(source)}"', "", text)
            parts = self._parts(text)
            if any(re.search(each, text) for each in _ANYWHERE):
                parts.add("")
            # The last name may go on in an interpolation. `_parts` has what follows a `..`.
            inside = [each for each in re.findall(_IN_MODULE, text) if "/.." not in each]
            directories = {os.path.normpath(module + each.rpartition("/")[0]) for each in inside}
            decodes = any(f"{format}decode" in text for format in ("yaml", "json", "csv"))
            self._modules[module] = _Clues(frozenset(parts), frozenset(directories), decodes)
        return self._modules[module]

    def _parts(self, text: str) -> set[str]:
        """What is known of each path that climbs, from where it starts to go down again."""
        text = text.replace("~/", self._home).replace(self._top, "..")
        if not re.search(_CLIMB, text):
            return set()
        found = re.findall(_CLIMB, re.sub(_COMMENT_LINE, "", text))
        return {re.sub(r"/\.?(?=/|$)", "", each.rpartition("/..")[2]) for each in found}

    def _search_below(self, directory: str) -> tuple[set[str], set[str]]:
        """The `_parts` of the data files in or below a directory, and where its links lead."""
        if directory not in self._below:
            parts: set[str] = set()
            targets: set[str] = set()
            for path, kind in self._entries(directory):
                if kind is EntryKind.DIRECTORY:
                    inner_parts, inner_targets = self._search_below(path)
                    parts |= inner_parts
                    targets |= inner_targets
                elif kind is EntryKind.LINK:
                    targets.add(self._workspace.real_path(path))
                if path.endswith(_DATA_SUFFIXES):
                    parts |= self._parts(self._text_of(path))
            self._below[directory] = parts, targets
        return self._below[directory]

    def _entries(self, directory: str) -> Iterator[tuple[str, EntryKind]]:
        if not is_inside(directory, self._top):
            return
        with suppress(OSError):
            for name, kind in self._workspace.entries(directory).items():
                if name not in _NOT_SEARCHED:
                    yield os.path.join(directory, name), kind

    def _text_of(self, path: str) -> str:
        try:
            return self._workspace.read(path).decode(errors="replace")
        except (Unreadable, GitError):
            return ""
