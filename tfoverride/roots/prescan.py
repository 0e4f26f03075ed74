"""Whether a directory is worth parsing at all, decided from names and a search of the text.

This is what keeps `check` instant where no override is involved.
"""

import os
import re

from tfoverride.module import discover
from tfoverride.module.files import Unreadable, read_bytes

_HEADER = rb"\n((?:resource|data|ephemeral|module|variable|output|provider|locals)\b[^{\n]*+)\{"
_ARGUMENT = rb"\n([ \t]*+)([^\s=#/]++)[ \t]*+=(?![=>])"
_SOURCE = rb'source"?\s*[=:]\s*"(\.\.?[/\\][^"\n\0]*)"'


class Prescan:
    def __init__(self, absent: frozenset[str] = frozenset()) -> None:
        self._absent = absent
        self._answers: dict[str, bool] = {}

    def is_involved(self, directory: str, names: list[str] | None = None) -> bool:
        """Whether the module, or one that it calls, has an override file or an attempt at one.

        A block that two ordinary files declare counts as an attempt. Errs towards yes.
        """
        # A walk gives the names, and follows no links.
        real = os.path.realpath(directory) if names is None else os.path.abspath(directory)
        if real not in self._answers:
            self._answers[real] = False
            try:
                names = discover.file_names(real) if names is None else names
            except OSError:
                return False
            if self._absent:
                names = [name for name in names if os.path.join(real, name) not in self._absent]
            self._answers[real] = self._scan(real, names)
        return self._answers[real]

    def _scan(self, directory: str, names: list[str]) -> bool:
        if re.search("over[ri]", "/".join(names).lower()):
            return True
        names = [name for name in names if discover.split_name(name)]
        if any(name.endswith((".json", ".tofu")) for name in names):
            return True
        text = _text_of(directory, names)
        declared = _declarations(text)
        if len(set(declared)) < len(declared):
            return True
        return any(map(self.is_involved, _called(directory, text)))


def reached_directories(top: str) -> set[str]:
    """The real directories that a module may read: its own, its children's and its links'."""
    modules, linked = {top} if os.path.isdir(top) else set(), set()
    pending = list(modules)
    for directory in pending:
        names = [name for name in discover.file_names(directory) if discover.split_name(name)]
        paths = (os.path.join(directory, name) for name in names)
        linked |= {os.path.dirname(os.path.realpath(p)) for p in paths if os.path.islink(p)}
        called = set(
            filter(discover.is_readable_directory, _called(directory, _text_of(directory, names)))
        )
        pending += called - modules
        modules |= called
    return modules | set(filter(discover.is_readable_directory, linked))


def _called(directory: str, text: bytes) -> set[str]:
    sources = (os.fsdecode(path).replace("\\\\", "/") for path in re.findall(_SOURCE, text))
    return {os.path.realpath(os.path.join(directory, source)) for source in sources}


def _text_of(directory: str, names: list[str]) -> bytes:
    return b"".join([b"\n" + _contents(f"{directory}/{name}") for name in names])


def _contents(path: str) -> bytes:
    try:
        return read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    except Unreadable:
        return b""


def _declarations(text: bytes) -> list[object]:
    pieces = re.split(_HEADER, text)
    headers = (
        b"\n".join(pieces[1::2]).replace(b'"', b"").replace(b" \n", b"\n").rstrip().split(b"\n")
    )
    declared: list[object] = []
    for header, rest in zip(headers, pieces[2::2], strict=False):
        if not header.startswith((b"locals", b"provider")):
            declared.append(header)
            continue
        line = rest.partition(b"\n")[0]
        body = line if line.rstrip().endswith(b"}") else rest.partition(b"\n}")[0]
        if header.startswith(b"provider"):
            declared.append((header, *re.findall(rb"alias\s*=\s*(\S+)", body)))
        elif names := re.findall(_ARGUMENT, b"\n" + body):
            declared += [(b"local", name) for indent, name in names if indent == names[0][0]]
    return declared
