"""The address of a module that is not a local path, taken apart."""

import os
import re

from tfoverride.module.discover import is_registry
from tfoverride.records import Record

_FILE_SCHEME = "file://"
_GIT_HOSTS = r"(?:github\.com|gitlab\.com|bitbucket\.org)"
# These choose how a package is downloaded, and not which.
_ACCESS_PARAMETERS = ("sshkey=", "depth=", "aws_")
_USER = r"(?<=://)(?!git@)(?P<secret>[^/\s]*|[^/\s:]*:(?!\d+/)[^\s@]*)@"
# Any other parameter than these may be a token or a signature.
_TOKEN = (
    r"(?<=[?&])(?!(?:ref|rev|tag|digest|version|depth|archive|checksum)=)"
    r"""(?P<name>[^=&\s]+)=(?P<secret>[^&\s'"]*)"""
)


class Remote(Record, order=True):
    """A module to download. `source` is as an engine takes it, credentials included."""

    source: str
    constraint: str = ""

    @property
    def package(self) -> str:
        """The repository or archive, with its ref. All its spellings give the same text."""
        address, subdirectory, query = parts_of(self.source)
        address = re.sub(r"^git::|(?<=://)[^/]*@|\.git$", "", address)
        address = re.sub(r"^registry\.(terraform\.io|opentofu\.org)/", "", address)
        if "*" in subdirectory:
            address += f"//{subdirectory}"
        kept = [each for each in query.split("&") if not each.startswith(_ACCESS_PARAMETERS)]
        return f"{address}?{'&'.join(sorted(kept))}".removesuffix("?")

    @property
    def subdirectory(self) -> str:
        """Where the module is in its package. Only the engine can expand a pattern."""
        _, subdirectory, _ = parts_of(self.source)
        return "" if "*" in subdirectory else subdirectory

    @property
    def shown(self) -> str:
        return self.without_credentials(f"{self.source} {self.constraint}".rstrip())

    def without_credentials(self, text: str) -> str:
        """The text without the users, passwords and tokens of this source or any other."""
        for pattern in (_USER, _TOKEN):
            for found in re.finditer(pattern, self.source):
                # A message may quote one apart from its address.
                for secret in re.findall(r"[^:@]{8,}", found["secret"]):
                    text = text.replace(secret, "...")
        return re.sub(_TOKEN, r"\g<name>=...", re.sub(_USER, "", text))


def parts_of(source: str) -> tuple[str, str, str]:
    """The address with its shorthands spelt out, the subdirectory and the query."""
    if path := absolute_path(source):
        return path, "", ""
    location, _, query = source.partition("?")
    address, *below = re.split(r"(?<!:)(?<!:/)//", location, maxsplit=1)
    if is_registry(address):
        pass
    elif found := re.fullmatch(r"(?:git::)?([\w.-]+@[^:/]+):/?(.*)", address):
        address = f"git::ssh://{found[1]}/{found[2]}"
    elif found := re.fullmatch(rf"(?:git::)?({_GIT_HOSTS}/[^/]+/[^/]+)/?(.*)", address):
        address = f"git::https://{found[1].removesuffix('.git')}.git"
        below.insert(0, found[2])
    return address, "/".join(filter(None, below)).strip("/"), query


def absolute_path(source: str) -> str | None:
    """The directory that a source names by an absolute path or by a `file://` address."""
    path = source.removeprefix("file::")
    if path.startswith(_FILE_SCHEME):
        # Only a rare source needs this, and it is slow to import.
        from urllib.parse import unquote

        path = unquote(path.removeprefix(_FILE_SCHEME))
    if "\0" in path or not os.path.isabs(path):
        return None
    return os.path.normpath(path)
