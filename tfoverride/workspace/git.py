"""Running git in one work tree. Nothing is fetched, checked out or written."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import IO, TYPE_CHECKING

from tfoverride import limits
from tfoverride.errors import UsageError
from tfoverride.workspace.paths import shown_path

if TYPE_CHECKING:
    from subprocess import Popen

# A file system monitor would be one more program, and would outlive the run.
_GIT = ("git", "-c", "core.fsmonitor=false")
# Git sets these for a hook. They describe the hook's repository, and would mislead any other.
_HOOK_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)
_OUR_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks. Older versions of git heed only the second of these.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_FLUSH": "1",
}


class GitError(UsageError):
    """Git is missing, or failed. The message gives git's own reason."""


class Mode(StrEnum):
    """What git records a path as."""

    FILE = "100644"
    LINK = "120000"
    SUBMODULE = "160000"


class Git:
    """The git command, for the work tree at `root`."""

    def __init__(self, root: str, environment: Mapping[str, str]) -> None:
        self.root = root
        self._given_environment = environment
        # A forked worker must not share its parent's pipes, so the key has the process's id.
        self._servers: dict[tuple[int, str], Popen[bytes]] = {}

    def run(self, *arguments: str, given: bytes = b"", accepted: int = 0) -> bytes:
        """The output of a command. Raises `GitError` for a status other than 0 or `accepted`."""
        process = self._start(*arguments)
        output, errors = process.communicate(given)
        if process.returncode not in (0, accepted):
            reason = " ".join(os.fsdecode(errors).removeprefix("fatal: ").split())
            raise GitError(f"git failed in {shown_path(self.root)}: {reason}")
        return output

    def records(self, *arguments: str, accepted: int = 0) -> list[str]:
        """The output of a command that ends each record with a null character."""
        return os.fsdecode(self.run(*arguments, accepted=accepted)).split("\0")[:-1]

    def answer(self, *arguments: str) -> str | None:
        """The output of a command that exits with 1 when it has no answer."""
        return os.fsdecode(self.run(*arguments, accepted=1)).strip() or None

    def ask(self, request: str, *command: str) -> IO[bytes]:
        """Write to a command that serves the whole run. Returns the stream of its answers."""
        key = (os.getpid(), command[0])
        if key not in self._servers:
            self._servers[key] = self._start(*command)
        server = self._servers[key]
        assert server.stdin and server.stdout
        # If git has given up, the answer is empty.
        with suppress(BrokenPipeError):
            os.write(server.stdin.fileno(), os.fsencode(request))
        return server.stdout

    def close(self) -> None:
        """End the commands that serve the run. Each starts again when it is needed."""
        for (owner, _), server in self._servers.items():
            if owner == os.getpid():
                server.kill()
                server.communicate()
        self._servers.clear()

    @cached_property
    def config(self) -> dict[str, str]:
        records = (record.partition("\n") for record in self.records("config", "-z", "--list"))
        return {key: value if has_value else "true" for key, has_value, value in records}

    def is_on(self, setting: str) -> bool:
        return self.config.get(setting, "").lower() not in ("", "false", "no", "off", "0")

    @cached_property
    def directory(self) -> str:
        # In a linked work tree and in a submodule, `.git` is a file that names the directory.
        named = os.fsdecode(own_file(self.root, ".git")).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(self.root, named or ".git"))

    @cached_property
    def common_directory(self) -> str:
        """The git directory that the linked work trees share."""
        named = os.fsdecode(own_file(self.directory, "commondir")).strip()
        return os.path.join(self.directory, named)

    def _start(self, *arguments: str) -> Popen[bytes]:
        # Most runs never ask git, and this import takes a tenth of the time of such a run.
        from subprocess import PIPE, Popen

        try:
            return Popen(
                [*_GIT, *arguments],
                cwd=self.root,
                env=self._environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            )
        except OSError as problem:
            raise GitError(
                f"cannot run git ({problem.strerror}); install it, or put it on PATH"
            ) from None

    @cached_property
    def _environment(self) -> dict[str, str]:
        given = self._given_environment
        environment = {name: text for name, text in given.items() if name not in _HOOK_VARIABLES}
        # `git commit -a` stages into an index of its own, and names it to the hook.
        if index_file := given.get("GIT_INDEX_FILE"):
            index_file = os.path.realpath(os.path.join(self.root, index_file))
            if os.path.dirname(index_file) == self.directory:
                environment["GIT_INDEX_FILE"] = index_file
        return environment | _OUR_VARIABLES


def own_file(*parts: str, most: int = limits.FILE_BYTES) -> bytes:
    """The first bytes of one of git's own files, which are none if it is missing."""
    path = os.path.join(*parts)
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(most)
    return b""
