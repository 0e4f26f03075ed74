"""The two failures that end a run: a wrong request, and a bug of ours."""

import os


class UsageError(Exception):
    """The request itself cannot be served: a wrong option, address or path."""


def place_of_bug(problem: Exception) -> str:
    """Only the place is told, since an exception's message could hold a secret."""
    step = problem.__traceback__
    assert step
    while step.tb_next:
        step = step.tb_next
    file = os.path.basename(step.tb_frame.f_code.co_filename)
    return f"{type(problem).__name__} at {file}:{step.tb_lineno}"
