"""What a module calls and whether an override may touch it, found without loading it.

This is what keeps `check` instant where no override is involved.
"""

import os
import re
from collections.abc import Iterator, Mapping

from tfoverride.module import discover
from tfoverride.roots.outline import Outline, quick_outline
from tfoverride.workspace.base import EntryKind, Unreadable, Workspace

# Every name that is an override file's, or nearly one, has this in it.
_LIKE_OVERRIDE = "over[ri]"


class Prescan:
    """The call graph of a workspace, explored on demand. Directories are real paths.

    It may see a call that an override replaces, but it misses none that has a literal source.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._entries: dict[str, Mapping[str, EntryKind]] = {}
        self._outlines: dict[str, Outline] = {}
        self._children: dict[str, list[str]] = {}

    def is_involved(self, directory: str) -> bool:
        """Whether the module, or one that it calls, has an override file or an attempt at one.

        A block that two ordinary files declare counts as an attempt.
        """
        return any(map(self._has_attempt, self.family(directory)))

    def family(self, directory: str) -> Iterator[str]:
        """The module, and then every module that it calls, directly or not."""
        pending = [directory]
        seen = {directory}
        for module in pending:
            yield module
            for child in self.children(module):
                if child not in seen:
                    seen.add(child)
                    pending.append(child)

    def children(self, directory: str) -> list[str]:
        """The directories that the module's local sources name, whether or not they exist."""
        if directory not in self._children:
            sources = self.outline(directory).local_sources
            found = {discover.source_directory(self.workspace, directory, s) for s in sources}
            self._children[directory] = sorted(found)
        return self._children[directory]

    def names(self, directory: str) -> list[str]:
        """The module's file names. A directory that cannot be listed has none."""
        entries = self._listing(directory)
        return [name for name, kind in entries.items() if kind is not EntryKind.DIRECTORY]

    def link_names(self, directory: str) -> list[str]:
        return [name for name, kind in self._listing(directory).items() if kind is EntryKind.LINK]

    def _listing(self, directory: str) -> Mapping[str, EntryKind]:
        if directory not in self._entries:
            try:
                self._entries[directory] = self.workspace.entries(directory)
            except (OSError, ValueError):
                self._entries[directory] = {}
        return self._entries[directory]

    def outline(self, directory: str) -> Outline:
        if directory not in self._outlines:
            self._outlines[directory] = self._read_outline(directory)
        return self._outlines[directory]

    def texts(self, directory: str) -> dict[str, bytes]:
        """The module's configuration files that can be read, by name."""
        texts = {}
        for name in filter(discover.split_name, self.names(directory)):
            try:
                texts[name] = self.workspace.read(os.path.join(directory, name))
            except Unreadable:
                continue
        return texts

    def _read_outline(self, directory: str) -> Outline:
        texts = self.texts(directory)
        if outline := quick_outline(texts):
            return outline
        # Importing the parser takes longer than all the rest of a run that does not need it.
        from tfoverride.roots.parsed_outline import parsed_outline

        return parsed_outline(texts)

    def _has_attempt(self, directory: str) -> bool:
        if re.search(_LIKE_OVERRIDE, "/".join(self.names(directory)).lower()):
            return True
        return self.outline(directory).has_duplicates
