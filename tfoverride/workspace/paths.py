"""The spelling of paths. Nothing here looks at a file."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import product

# An argument whose name ends in one of these, or in its plural, is likely to hold a path.
PATH_WORDS = (
    *("chart", "command", "context", "dir", "directory", "file", "filename", "folder", "path"),
    *("program", "script", "source", "src"),
)


def join(directory: str, name: str) -> str:
    """The path of `name` in `directory`, with `/` and with no leading `./`."""
    if directory == ".":
        return name
    return f"{directory.rstrip('/')}/{name}"


def shown_path(path: str) -> str:
    """The path as users see it: relative to the working directory, with `/`."""
    return _relative(path, os.getcwd())


@lru_cache(maxsize=1024)
def _relative(path: str, start: str) -> str:
    try:
        path = os.path.relpath(path, start)
    except ValueError:  # It is on another Windows drive.
        path = os.path.abspath(path)
    return path.replace(os.sep, "/")


def upwards(path: str) -> Iterator[str]:
    """An absolute path, and then each directory above it."""
    below = None
    while path != below:
        yield path
        below, path = path, os.path.dirname(path)


def enclosing(path: str, places: Collection[str]) -> str | None:
    """The nearest of `places` that is `path` or lies above it."""
    return next(filter(places.__contains__, upwards(path)), None) if places else None


def is_inside(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies below it. Both must be real paths."""
    return path == directory or path.startswith(directory.removesuffix(os.sep) + os.sep)


def segments(path: str) -> tuple[str, ...]:
    return tuple(segment for segment in path.split("/") if segment not in ("", "."))


def glob_matches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    """`**` stands for any number of directories, and no other wildcard crosses a `/`."""
    # How many of the names the pattern can have taken so far.
    taken = {0}
    for segment in pattern:
        if not taken:
            return False
        if segment == "**":
            taken = set(range(min(taken), len(names) + 1))
        else:
            taken = {n + 1 for n in taken if n < len(names) and fnmatchcase(names[n], segment)}
    return len(names) in taken


def glob_alternatives(pattern: str) -> Iterator[str]:
    """The patterns that `{a,b}` stands for, as `fnmatch` spells them. They can be very many."""
    pieces = re.split(r"\{([^}]*)\}", pattern.replace("[^", "[!"))
    # `split` gives what was inside the braces at the odd positions.
    choices = [piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces)]
    return map("".join, product(*choices))


def glob_escaped(text: str) -> str:
    """A glob that matches just this text."""
    return re.sub(r"[*?[]", r"[\g<0>]", text)
