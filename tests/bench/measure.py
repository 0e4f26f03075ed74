"""Run whole processes in interleaved rounds, and take their time and memory."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

OURS = str(Path(sys.executable).with_name("tfoverride"))
PREVIEW = [OURS, "preview", "--color", "always"]
ENVIRONMENT = {**os.environ, "CHECKPOINT_DISABLE": "1"}
# The statuses for "ran, and has findings".
FINDINGS = {"tfoverride": (0, 1), "tflint": (0, 2)}


class Job(NamedTuple):
    """A command, and the directory to run it in."""

    command: list
    directory: Path
    one_core: bool = False
    environment: dict = ENVIRONMENT


class Usage(NamedTuple):
    """What a process took, with its children. `megabytes` is the peak of the largest of them."""

    cpu_milliseconds: float
    wall_milliseconds: float
    megabytes: float


def peer(name):
    search = os.pathsep.join([os.path.abspath(".engines/env/bin"), os.environ["PATH"]])
    return shutil.which(name, path=search) or sys.exit(f"{name} is missing; run `make engines`")


def _keep_to_one_core():
    # tfoverride has workers only on Linux, which is also the only system with this call.
    if sys.platform == "linux":
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])


def once(job):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": job.environment}
    if job.one_core:
        options["preexec_fn"] = _keep_to_one_core
    start = time.perf_counter()
    with subprocess.Popen(job.command, cwd=job.directory, **options) as process:
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - start
    if process.returncode not in FINDINGS.get(Path(job.command[0]).name, (0,)):
        sys.exit(f"status {process.returncode} from {job.command[:3]} in {job.directory}")
    scale = 1e6 if sys.platform == "darwin" else 1e3
    return Usage((used.ru_utime + used.ru_stime) * 1000, wall * 1000, used.ru_maxrss / scale)


def medians(rounds, *jobs):
    """The median usage of each job. The jobs take turns, so that a slow spell hits them alike."""
    samples = [[once(job) for job in jobs] for _ in range(rounds)]
    return [Usage(*map(median, zip(*runs, strict=True))) for runs in zip(*samples, strict=True)]
