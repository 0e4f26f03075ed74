"""The modules that `tfoverride fetch` has downloaded.

packages/NAME    a package, named for its version and its content; it never changes
pinned/KEY       the path in `packages` of what a tag, a commit or an exact version stands for
latest/KEY       the same for a range or a branch, as of the last `fetch`
has-overrides    there if any package has an override file
"""

import os
import re
from hashlib import sha256
from typing import NamedTuple

from platformdirs import user_cache_dir

from tfoverride.module.remote import Remote
from tfoverride.source import encode
from tfoverride.workspace.base import Unreadable, Workspace


class Copy(NamedTuple):
    """A downloaded module and the top of its package, by their real paths."""

    directory: str
    top: str


class Cache:
    """One cache serves every repository and revision, and both engines."""

    def __init__(self, workspace: Workspace) -> None:
        self._disk = workspace.disk
        chosen = workspace.environment.get("TFOVERRIDE_CACHE_DIR")
        top = chosen or user_cache_dir("tfoverride", appauthor=False)
        self.directory = self._disk.real_path(os.path.join(top, "modules"))
        self.packages = os.path.join(self.directory, "packages")
        self.overrides_marker = os.path.join(self.directory, "has-overrides")

    def key(self, remote: Remote) -> str:
        """What the calls that get the same package have in common."""
        constraint = re.sub(r"^\s*=?\s*v?|\s", "", remote.constraint)
        return sha256(encode(f"{remote.package} {constraint}")).hexdigest()

    def pointer(self, remote: Remote, is_pinned: bool) -> str:
        """The file that names the package of a source and a constraint.

        A range is not matched against the versions at hand, since none may be the one it gets.
        """
        return os.path.join(self.directory, "pinned" if is_pinned else "latest", self.key(remote))

    def find(self, remote: Remote, only_pinned: bool = False) -> Copy | None:
        """The module's directory need not exist."""
        for is_pinned in (True,) if only_pinned else (True, False):
            try:
                path = os.fsdecode(self._disk.read(self.pointer(remote, is_pinned)))
            except Unreadable:
                continue
            top = os.path.join(self.packages, path.partition("/")[0])
            if path and self._disk.is_directory(top):
                directory = os.path.join(self.packages, path, remote.subdirectory.replace("\0", ""))
                return Copy(self._disk.real_path(directory), self._disk.real_path(top))
        return None
