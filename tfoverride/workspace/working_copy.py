"""A module with another directory's files copied over it, as a wrapper tool would run it."""

from collections.abc import Collection, Mapping

from tfoverride.source import Source
from tfoverride.workspace.base import Workspace
from tfoverride.workspace.git import Repository
from tfoverride.workspace.overlay import LaidFile, Overlay
from tfoverride.workspace.paths import is_inside, shown_path


class WorkingCopy(Overlay):
    """`below`, where the module in `base` has the files of a patch directory or a Terragrunt unit.

    That directory is `owner`, and reports call the module by its name. `download` is the top of a
    downloaded source, which has a repository of its own. All three are real paths.
    """

    def __init__(
        self,
        below: Workspace,
        owner: str,
        base: str,
        laid: Mapping[str, LaidFile | Source],
        removed: Collection[str] = (),
        download: str | None = None,
    ) -> None:
        super().__init__(below, laid, removed)
        self.base = base
        self._owner = owner
        self._download = download

    @property
    def laid_paths(self) -> Collection[str]:
        return self._laid.keys()

    def origin(self, path: str) -> str:
        if self.location(path) == self.base:
            return shown_path(self._owner)
        return super().origin(path)

    def repository(self, directory: str) -> Repository | None:
        if self._is_downloaded(directory):
            return self._below.repository(self._owner)
        return self._below.repository(directory)

    def is_untracked(self, path: str) -> bool:
        return self._is_editable(path) and self._below.is_untracked(self._original(path))

    def is_ignored(self, path: str) -> bool:
        return self._is_editable(path) and self._below.is_ignored(self._original(path))

    def _original(self, path: str) -> str:
        laid = self._laid.get(self.location(path))
        return laid.path if isinstance(laid, LaidFile) else path

    def _is_editable(self, path: str) -> bool:
        """Whether the file is one that the user could commit: neither generated nor downloaded."""
        if laid := self._laid.get(self.location(path)):
            return isinstance(laid, LaidFile)
        return not self._is_downloaded(path)

    def _is_downloaded(self, path: str) -> bool:
        return self._download is not None and is_inside(self.real_path(path), self._download)
