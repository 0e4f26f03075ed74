"""How much of the machine this process may use."""

import os
import sys


def cores_for_forks() -> int:
    """How many forks of this process could run at once. Only on Linux is it safe to make any."""
    if sys.platform != "linux":
        return 0
    return len(os.sched_getaffinity(0))
