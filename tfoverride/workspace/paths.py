"""The spelling of paths. Nothing here looks at a file."""

import os


def join(directory: str, name: str) -> str:
    """The path of `name` in `directory`, with `/` and with no leading `./`."""
    if directory == ".":
        return name
    return f"{directory.rstrip('/')}/{name}"


def shown_path(path: str) -> str:
    """The path as users see it: relative to the working directory, with `/`."""
    try:
        path = os.path.relpath(path)
    except ValueError:  # It is on another Windows drive.
        path = os.path.abspath(path)
    return path.replace(os.sep, "/")


def is_inside(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies below it. Both must be real paths."""
    return path == directory or path.startswith(os.path.join(directory, ""))
