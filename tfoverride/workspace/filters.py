"""The difference between a file as git stores it and as it is checked out."""

import os
import re

from tfoverride.workspace.git import Git, GitError, own_file

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
# The first bytes of what git-crypt, OpenSSL (for transcrypt) and age write.
CIPHERTEXT = (b"\0GITCRYPT\0", b"U2FsdGVk", b"age-encryption.org/")
# Git LFS and git-annex keep a large file elsewhere, and make no secret of it.
_STORAGE_FILTERS = {"lfs", "annex"}
_ATTRIBUTES = ("filter", "eol", "text", "ident", "working-tree-encoding")


class FilterFailed(Exception):
    """A filter cannot check a file out. The message is the filter's name."""


class Filters:
    """The filters, line ends and other conversions of one work tree's files, by location."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._attributes: dict[str, dict[str, str]] = {}
        self._directories: dict[str, bool] = {}

    def name(self, location: str) -> str | None:
        """The filter through which git stores the file."""
        return self._attributes_of(location).get("filter")

    def is_encrypted(self, location: str) -> bool:
        """Whether a filter keeps the file's text out of git, as git-crypt and transcrypt do."""
        # Every preview asks this, and few repositories are worth a process for it.
        if not self._may_encrypt(os.path.dirname(location)):
            return False
        try:
            name = self.name(location)
        except GitError:  # With no git to ask, any file may be the one.
            return True
        if name is None or name in _STORAGE_FILTERS:
            return False
        # A locked clone has no commands for the filter. A formatter has none that undoes its work.
        return "crypt" in name or self._smudge_command(name) not in (None, "cat")

    def checked_out(self, location: str, object_id: str, stored: bytes, most: int) -> bytes:
        """What a checkout would write for the object that holds `stored`."""
        # Git LFS would download what it lacks, so its store is read without it.
        if stored.startswith(LFS_POINTER) and (found := re.search(rb"sha256:(\w{64})", stored)):
            oid = found[1].decode()
            store = os.path.join(self._git.common_directory, "lfs", "objects")
            return own_file(store, oid[:2], oid[2:4], oid, most=most + 1) or stored
        if not (self._attributes_of(location) or self._git.is_on("core.autocrlf")):
            return stored
        path = "--path=" + os.path.relpath(location, self._git.root).replace(os.sep, "/")
        name = self.name(location)
        # Git would otherwise pass on what a filter fails to convert.
        strict = ("-c", f"filter.{name}.required=true") if self._smudge_command(name) else ()
        try:
            data = self._git.run(*strict, "cat-file", "--filters", path, object_id)
        except GitError:
            raise FilterFailed(name) from None
        # An editor may have saved other line ends than a checkout writes. If git stores both
        # alike, then they are no edit.
        like_disk = data.replace(b"\r\n", b"\n")
        if b"\r\n" in own_file(location):
            like_disk = like_disk.replace(b"\n", b"\r\n")
        if like_disk != data:
            stored_as = self._git.run("hash-object", "--stdin", path, given=like_disk, accepted=128)
            if stored_as.decode().strip() == object_id:
                return like_disk
        return data

    def _smudge_command(self, name: str | None) -> str | None:
        config = self._git.config
        return config.get(f"filter.{name}.process") or config.get(f"filter.{name}.smudge") or None

    def _attributes_of(self, location: str) -> dict[str, str]:
        """Those that make git convert the file."""
        if location not in self._attributes:
            answers = self._git.ask(f"{location}\0", "check-attr", "-z", "--stdin", *_ATTRIBUTES)
            answer = b""
            # Each attribute has three fields: the path, its name and its value.
            while answer.count(0) < 3 * len(_ATTRIBUTES):
                if not (more := os.read(answers.fileno(), 4096)):
                    raise GitError("git cannot read its attributes; `git status` tells why")
                answer += more
            values = zip(_ATTRIBUTES, os.fsdecode(answer).split("\0")[2::3], strict=True)
            self._attributes[location] = {
                name: value for name, value in values if value not in ("unspecified", "unset")
            }
        return self._attributes[location]

    def _may_encrypt(self, directory: str) -> bool:
        """Whether the attributes that apply in a directory name a filter that may encrypt."""
        if directory not in self._directories:
            text = own_file(directory, ".gitattributes") + b"\n"
            is_top = directory == self._git.root
            if is_top:
                text += own_file(self._git.common_directory, "info", "attributes")
            names = set(re.findall(r"filter=(\S+)", os.fsdecode(text))) - _STORAGE_FILTERS
            above = not is_top and self._may_encrypt(os.path.dirname(directory))
            self._directories[directory] = above or bool(names)
        return self._directories[directory]
