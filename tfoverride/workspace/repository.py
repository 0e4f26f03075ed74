"""What git knows of one work tree: its index, its history and the state of its files."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from tfoverride.workspace.filters import Filters
from tfoverride.workspace.git import Git, GitError, Mode, own_file
from tfoverride.workspace.paths import enclosing, shown_path

# Any other mode is a file's with other permissions.
_MODES = {mode.value: mode for mode in Mode}


class GitEntry(NamedTuple):
    """One path of the index or of a commit. A submodule's `object_id` is its commit."""

    mode: Mode
    object_id: str


def submodules_in(files: Mapping[str, GitEntry]) -> set[str]:
    return {path for path, (mode, _) in files.items() if mode is Mode.SUBMODULE}


class Repository:
    """One work tree, with its index and its history. All paths in and out are real paths."""

    def __init__(self, root: str, environment: Mapping[str, str]) -> None:
        self.root = root
        self.git = Git(root, environment)
        self.filters = Filters(self.git)
        self._root_with_separator = os.path.join(root, "")

    @cached_property
    def _index_records(self) -> list[str]:
        """Each is `TAG MODE ID STAGE`, a tab and the name."""
        return self.git.records("ls-files", "-z", "--stage", "-v")

    @cached_property
    def index(self) -> dict[str, GitEntry]:
        """The files that the next commit would have."""
        return self._listing(self._index_records, mode_at=1)

    @cached_property
    def submodules(self) -> set[str]:
        return submodules_in(self.index)

    def files_of(self, commit: str | None) -> dict[str, GitEntry]:
        if commit is None:
            return {}
        try:
            records = self.git.records("ls-tree", "-z", "-r", "--full-tree", commit)
        except GitError:
            raise self._lacking(f"the files of commit {commit[:7]}") from None
        return self._listing(records, mode_at=0)

    def _listing(self, records: list[str], mode_at: int) -> dict[str, GitEntry]:
        """Each record has some fields, of which the third is the object, a tab and the name."""
        files = {}
        for record in records:
            facts, _, name = record.partition("\t")
            fields = facts.split(" ")
            files[self._path(name)] = GitEntry(_MODES.get(fields[mode_at], Mode.FILE), fields[2])
        return files

    def _tagged(self, tags: str) -> set[str]:
        records = self._index_records
        return {self._path(each.partition("\t")[2]) for each in records if each[0] in tags}

    @cached_property
    def sparse_files(self) -> set[str]:
        """The files of the index that a sparse checkout leaves off the disk."""
        missing = {path for path in self._tagged("Ss") if not os.path.lexists(path)}
        return missing if missing and self.git.is_on("core.sparsecheckout") else set()

    @cached_property
    def unstaged_files(self) -> set[str]:
        """The files of the index that may be otherwise on the disk. Submodules are left out."""
        options = ("--porcelain", "--untracked-files=no", "--ignore-submodules=all", "--no-renames")
        records = self.git.records("status", "-z", *options)
        edited = {self._path(record[3:]) for record in records if record[1] != " "}
        # Git does not look at a file that is marked `assume-unchanged` or `skip-worktree`.
        return (edited | self._tagged("hSs")) - self.sparse_files

    def is_on_disk(self, location: str, entry: GitEntry) -> bool:
        """Whether the file on the disk is a checkout of `entry`."""
        if self.index.get(location) != entry:
            return False
        return location not in self.unstaged_files and location not in self.sparse_files

    def files_without(self, word: str) -> set[str]:
        """Those native configuration files of the index that lack a word, there and on the disk."""
        options = ("-z", "-L", "-F", "--no-recurse-submodules", "--no-color", "--threads=1")
        names = self.git.records("grep", *options, word, "--", "*.tf", "*.tofu", accepted=1)
        return set(map(self._path, names)) - self.unstaged_files - self.sparse_files

    @cached_property
    def untracked_paths(self) -> set[str]:
        """What git neither tracks nor ignores. A directory is another clone or work tree."""
        return set(map(self._path, self.git.records("ls-files", "-z", "-o", "--exclude-standard")))

    @cached_property
    def ignored_paths(self) -> set[str]:
        """The untracked files that git ignores. A directory stands for all that is in it."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return set(map(self._path, self.git.records("ls-files", "-z", *options)))

    def is_ignored(self, location: str) -> bool:
        return enclosing(location, self.ignored_paths) is not None

    def commit_of(self, ref: str) -> str | None:
        """The commit that `ref` names, or None if it names none."""
        return self.git.answer("rev-parse", "-q", "--verify", "--end-of-options", ref + "^{commit}")

    def merge_base(self, first: str, second: str) -> str | None:
        """The newest commit that two commits share, or None if this clone has none."""
        return self.git.answer("merge-base", first, second)

    @property
    def is_shallow(self) -> bool:
        return self.git.answer("rev-parse", "--is-shallow-repository") == "true"

    def merge_heads(self) -> list[str]:
        """The commits that an unfinished merge brings in."""
        return own_file(self.git.directory, "MERGE_HEAD").decode().split()

    def published_parents(self, first: str, last: str, remote: str) -> list[str]:
        """The commits that those after `first` up to `last` build on, and that `remote` has."""
        known = (first, f"--remotes={remote}")
        found = self.git.answer("rev-list", "--boundary", last, "--not", *known)
        return [line[1:] for line in (found or "").split() if line.startswith("-")]

    def read_object(self, object_id: str, location: str, most: int) -> bytes | None:
        """What git stores of the file at `location`, or None if that is more than `most` bytes."""
        answers = self.git.ask(f"{object_id}\n", "cat-file", "--batch")
        # The header is `ID TYPE SIZE`. Git may also just exit when it is not allowed to fetch.
        header = answers.readline().split()
        if len(header) != 3:
            self.git.close()
            raise self._lacking(f"a version of {shown_path(location)}")
        if int(header[2]) > most:
            self.git.close()
            return None
        return answers.read(int(header[2]) + 1)[:-1]

    def _lacking(self, what: str) -> GitError:
        if any(key.endswith((".promisor", ".partialclone")) for key in self.git.config):
            return GitError(
                f"this partial clone lacks {what}, and tfoverride never fetches; "
                "run `git fetch --refetch --no-filter`, or clone without `--filter`"
            )
        return GitError(f"git cannot read {what}; `git fsck` tells why")

    def _path(self, name: str) -> str:
        return self._root_with_separator + name.rstrip("/").replace("/", os.sep)
