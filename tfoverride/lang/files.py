"""Which files the file functions may look at. The module may be a stranger's."""

import os
from collections.abc import Iterable

from tfoverride import limits


class Unreadable(Exception):
    """The engine could look here, but we do not. The message is the reason for the unknown."""


class FilePolicy:
    """Allows what lies below one of `roots` once links are resolved, except inside `.git`."""

    __slots__ = ("max_bytes", "roots")

    def __init__(
        self, roots: Iterable[str | os.PathLike[str]] = (), max_bytes: int = limits.FILE_BYTES
    ) -> None:
        self.roots = tuple(os.path.normcase(os.path.realpath(root)) for root in roots)
        self.max_bytes = max_bytes

    def resolve(self, path: str) -> str:
        """The real path, whether or not anything is there."""
        try:
            real = os.path.realpath(path)
        except UnicodeEncodeError:
            raise Unreadable("this locale cannot spell the path (set PYTHONUTF8=1)") from None
        plain = os.path.join(os.path.normcase(real), "")
        if not any(plain.startswith(os.path.join(root, "")) for root in self.roots):
            raise Unreadable("the path is outside the readable folders (see --allow-read)")
        # Some file systems ignore case, and trailing dots and spaces.
        if any(part.lower().rstrip(". ") == ".git" for part in real.split(os.sep)):
            raise Unreadable("files inside .git are never read")
        return real

    def read(self, path: str) -> bytes:
        """Raises `OSError` where the engine would fail too."""
        real = self.resolve(path)
        if os.path.exists(real) and not (os.path.isfile(real) or os.path.isdir(real)):
            raise Unreadable("the path is not a regular file")
        with open(real, "rb") as file:
            if os.fstat(file.fileno()).st_size > self.max_bytes:
                raise Unreadable(f"the file is larger than {self.max_bytes:,} bytes")
            return file.read(self.max_bytes)
