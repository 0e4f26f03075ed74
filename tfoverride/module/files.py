"""Reading one file, safely."""

import os
import stat

from tfoverride import limits


class Unreadable(Exception):
    """The message is the cause, as a phrase."""


def read_bytes(path: str, most: int = limits.FILE_BYTES) -> bytes:
    try:
        status = os.stat(path)
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        if status.st_size > most:
            raise Unreadable(f"it is larger than tfoverride's limit of {most >> 20} MiB")
        # Asking for the size that is known spares three system calls for each file.
        with open(path, "rb", buffering=0) as file:
            data = file.read(status.st_size + 1)
            return data if len(data) == status.st_size else data + file.read()
    except OSError as problem:
        if isinstance(problem, FileNotFoundError) and os.path.islink(path):
            raise Unreadable(f"it links to {os.readlink(path)}, which does not exist") from None
        raise Unreadable((problem.strerror or "it cannot be opened").lower()) from None
