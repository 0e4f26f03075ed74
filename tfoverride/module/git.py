"""What git knows about files. Outside a repository, or without git, it knows nothing."""

import os


def repository_root(directory: str) -> str | None:
    """The top of the work tree. In a linked work tree `.git` is a file."""
    current = os.path.realpath(directory)
    while not os.path.exists(os.path.join(current, ".git")):
        current, below = os.path.dirname(current), current
        if current == below:
            return None
    return current


def ask_git(root: str, *arguments: str) -> list[str] | None:
    """The real paths that a git command prints with `-z`, or None if it fails."""
    import subprocess

    # A repository's own settings must not make git start a program.
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if done.returncode:
        return None
    names = os.fsdecode(done.stdout).split("\0")
    return [os.path.normpath(os.path.join(root, name)) for name in names if name]


def tracked_files(root: str) -> frozenset[str] | None:
    paths = ask_git(root, "ls-files", "-z")
    return None if paths is None else frozenset(paths)


def is_ignored(path: str) -> bool:
    path = real_location(path)
    root = repository_root(os.path.dirname(path))
    arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path)
    return bool(root and ask_git(root, *arguments))


def real_location(path: str) -> str:
    """The path with its directory resolved. A link keeps its own name, as it does for git."""
    directory, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(directory), name)
