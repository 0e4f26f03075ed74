"""Questions to git about one repository. Nothing is fetched, checked out or written."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import IO, TYPE_CHECKING, NamedTuple

from tfoverride import limits
from tfoverride.diagnostics import UsageError
from tfoverride.workspace.paths import is_inside, shown_path

if TYPE_CHECKING:
    from subprocess import Popen

# A repository's own settings must not make git start a program.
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
_READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks. Older versions of git heed only the second of these.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_FLUSH": "1",
}
# These keep a large file elsewhere, and make no secret of it.
_STORAGE_FILTERS = ("lfs", "annex")
_NAMES_ONLY = ("--name-status", "-z", "--no-renames", "--no-ext-diff", "--no-textconv")

# So many requests fit in the smallest pipe, so that writing them never waits for an answer.
_REQUESTS_AT_ONCE = 60
_MOST_READ_AHEAD = 64 << 20


class GitError(UsageError):
    """Git is missing, or failed. The message gives git's own reason."""


class Mode(StrEnum):
    """What git records a path as."""

    FILE = "100644"
    LINK = "120000"
    SUBMODULE = "160000"


# Any other mode is a file's with other permissions.
_MODES = {mode.value: mode for mode in Mode}


class GitEntry(NamedTuple):
    """One path of the index or of a commit. A submodule's `object_id` is its commit."""

    mode: Mode
    object_id: str


class ChangedPaths(NamedTuple):
    """The paths in which two states of a repository differ. A rename is in both sets."""

    written: frozenset[str]
    deleted: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        return self.written | self.deleted


def submodule_above(path: str, files: Mapping[str, GitEntry]) -> str | None:
    """The submodule of a listing that is `path` or holds it."""
    while path not in files and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if path in files and files[path].mode is Mode.SUBMODULE else None


class MissingObject(Exception):
    """This clone does not have an object."""


class Repository:
    """One work tree, with its index and its history. All paths in and out are real paths."""

    def __init__(self, root: str, environment: Mapping[str, str]) -> None:
        self.root = root
        self._root_with_separator = os.path.join(root, "")
        self._given_environment = environment
        # A forked worker must not share its parent's pipes, so the key has the process's id.
        self._servers: dict[tuple[int, str], Popen[bytes]] = {}
        self._filters: dict[str, str | None] = {}
        self._mentions_filter: dict[str, bool] = {}
        self._read_ahead: dict[str, bytes] = {}

    @cached_property
    def index(self) -> dict[str, GitEntry]:
        """The files that the next commit would have."""
        files = {}
        for record in self._records("ls-files", "-z", "--stage"):
            facts, _, name = record.partition("\t")
            mode, object_id, _ = facts.split(" ")
            files[self._path(name)] = GitEntry(_MODES.get(mode, Mode.FILE), object_id)
        return files

    def files_of(self, commit: str) -> dict[str, GitEntry]:
        files = {}
        for record in self._records("ls-tree", "-z", "-r", "--full-tree", commit):
            facts, _, name = record.partition("\t")
            mode, _, object_id = facts.split(" ")
            files[self._path(name)] = GitEntry(_MODES.get(mode, Mode.FILE), object_id)
        return files

    @cached_property
    def filtered_files(self) -> frozenset[str]:
        """The files that git stores in another form than it checks out, as git-crypt does."""
        return self._paths("ls-files", "-z", "--", ":(exclude,attr:!filter)")

    def filter_of(self, location: str) -> str | None:
        """The name of the filter through which git stores a file and checks it out."""
        if location not in self._filters:
            answers = self._ask(f"{location}\0", "check-attr", "-z", "--stdin", "filter")
            answer = b""
            # The path, the attribute and its value.
            while answer.count(0) < 3 and (more := os.read(answers.fileno(), 4096)):
                answer += more
            name = os.fsdecode(answer[:-1].rpartition(b"\0")[2])
            self._filters[location] = None if name in ("", "unspecified", "unset", "set") else name
        return self._filters[location]

    def is_encrypted(self, location: str) -> bool:
        """Whether a filter keeps the file's text out of git, as git-crypt and transcrypt do."""
        # Every preview asks this, and few repositories are worth a process for it.
        if not self._may_have_filter(os.path.dirname(location)):
            return False
        name = self.filter_of(location)
        if name is None or name in _STORAGE_FILTERS:
            return False
        # A locked clone has no commands for the filter. A formatter has none that undoes its work.
        return "crypt" in name or self._smudge_commands.get(name, "cat") != "cat"

    def _may_have_filter(self, directory: str) -> bool:
        if directory not in self._mentions_filter:
            if directory == self.root:
                above = b"filter" in _small_file(self._common_directory(), "info", "attributes")
            else:
                above = self._may_have_filter(os.path.dirname(directory))
            here = b"filter" in _small_file(directory, ".gitattributes")
            self._mentions_filter[directory] = here or above
        return self._mentions_filter[directory]

    @cached_property
    def _smudge_commands(self) -> dict[str, str]:
        """The command with which each filter checks a file out, by the filter's name."""
        found = self._answer("config", "-z", "--get-regexp", r"^filter\..*\.(smudge|process)$")
        records = (record.partition("\n") for record in (found or "").split("\0"))
        return {key.partition(".")[2].rpartition(".")[0]: run for key, _, run in records if run}

    def sparse_files(self) -> frozenset[str]:
        """The files of the index that a sparse checkout leaves off the disk."""
        records = self._records("ls-files", "-z", "-t")
        skipped = (self._path(record[2:]) for record in records if record.startswith("S "))
        return frozenset(path for path in skipped if not os.path.lexists(path))

    def untracked_files(self) -> frozenset[str]:
        """The files that git neither tracks nor ignores."""
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    @cached_property
    def ignored_paths(self) -> frozenset[str]:
        """The untracked files that git ignores. A directory stands for all that is in it."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return self._paths("ls-files", "-z", *options)

    def is_ignored(self, location: str) -> bool:
        while location != self.root and is_inside(location, self.root):
            if location in self.ignored_paths:
                return True
            location = os.path.dirname(location)
        return False

    def commit_of(self, ref: str) -> str | None:
        """The commit that `ref` names, or None if it names none."""
        return self._answer(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}"
        )

    def merge_base(self, first: str, second: str) -> str | None:
        """The newest commit that two commits share, or None if this clone has none."""
        return self._answer("merge-base", first, second)

    @property
    def is_shallow(self) -> bool:
        return self._answer("rev-parse", "--is-shallow-repository") == "true"

    def staged_changes(self) -> ChangedPaths:
        """From `HEAD`, or from nothing before the first commit, to the index."""
        return self._changes("diff", "--cached")

    def changes_between(self, old: str, new: str) -> ChangedPaths:
        return self._changes("diff", old, new)

    def changes_since(self, commit: str) -> ChangedPaths:
        """From a commit to the working tree. A file that was only touched may be among them."""
        # `git diff` would tell those apart, and would write to the index to do so.
        tracked = self._changes("diff-index", commit)
        return tracked._replace(written=tracked.written | self.untracked_files())

    def read_object(self, object_id: str, most: int) -> bytes | None:
        """A file's bytes, or None if there are more than `most`. Raises `MissingObject`.

        One git process serves all the objects of a run.
        """
        if object_id in self._read_ahead:
            data = self._read_ahead[object_id]
            return data if len(data) <= most else None
        return self._next_answer(self._request([object_id]), most)

    def read_ahead(self, object_ids: Sequence[str]) -> None:
        """Keep these objects ready for `read_object`, which would wait for git once for each.

        It stops at one that is missing or too large, and leaves `read_object` to tell of that.
        """
        room = _MOST_READ_AHEAD
        for start in range(0, len(object_ids), _REQUESTS_AT_ONCE):
            batch = object_ids[start : start + _REQUESTS_AT_ONCE]
            answers = self._request(batch)
            for object_id in batch:
                try:
                    data = self._next_answer(answers, room)
                except MissingObject:
                    return
                if data is None:
                    return
                self._read_ahead[object_id] = data
                room -= len(data)

    def _request(self, object_ids: Sequence[str]) -> IO[bytes]:
        """Ask for some objects. Returns the stream on which they will come, in order."""
        return self._ask("".join(f"{each}\n" for each in object_ids), "cat-file", "--batch")

    def _ask(self, request: str, *command: str) -> IO[bytes]:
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

    def _next_answer(self, answers: IO[bytes], most: int) -> bytes | None:
        # The header is `ID TYPE SIZE`. Git may also just exit when it is not allowed to fetch.
        header = answers.readline().split()
        if len(header) != 3:
            self.close()
            raise MissingObject
        size = int(header[2])
        if size > most:
            self.close()
            return None
        data = answers.read(size)
        answers.readline()
        return data

    def close(self) -> None:
        """End the commands that serve the run. Each starts again when it is needed."""
        for (owner, _), server in self._servers.items():
            if owner == os.getpid():
                server.kill()
                server.communicate()
        self._servers.clear()

    def _changes(self, command: str, *revisions: str) -> ChangedPaths:
        written = set()
        deleted = set()
        records = self._records(command, *_NAMES_ONLY, *revisions, "--")
        for status, name in zip(records[::2], records[1::2], strict=True):
            if status == "D":
                deleted.add(self._path(name))
            else:
                written.add(self._path(name))
        return ChangedPaths(frozenset(written), frozenset(deleted))

    def _path(self, name: str) -> str:
        return self._root_with_separator + name.rstrip("/").replace("/", os.sep)

    def _paths(self, *arguments: str) -> frozenset[str]:
        return frozenset(map(self._path, self._records(*arguments)))

    def _records(self, *arguments: str) -> list[str]:
        """The output of a command that ends each record with a null character."""
        return self._output(arguments, accepted=(0,)).split("\0")[:-1]

    def _answer(self, *arguments: str) -> str | None:
        """The output of a command that exits with 1 when it has no answer."""
        return self._output(arguments, accepted=(0, 1)).strip() or None

    def _output(self, arguments: tuple[str, ...], accepted: tuple[int, ...]) -> str:
        process = self._start(*arguments)
        output, errors = process.communicate()
        if process.returncode not in accepted:
            reason = " ".join(os.fsdecode(errors).removeprefix("fatal: ").split())
            raise GitError(f"git failed in {shown_path(self.root)}: {reason}")
        return os.fsdecode(output)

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
            if os.path.dirname(index_file) == self._git_directory():
                environment["GIT_INDEX_FILE"] = index_file
        return environment | _READ_ONLY

    def _git_directory(self) -> str:
        # In a linked work tree and in a submodule, `.git` is a file that names the directory.
        named = os.fsdecode(_small_file(self.root, ".git")).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(self.root, named or ".git"))

    def _common_directory(self) -> str:
        """The git directory that the linked work trees share."""
        own = self._git_directory()
        return os.path.join(own, os.fsdecode(_small_file(own, "commondir")).strip())


def _small_file(*parts: str) -> bytes:
    """The bytes of one of git's own files, which are none if it is missing."""
    path = os.path.join(*parts)
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(limits.FILE_BYTES)
    return b""
