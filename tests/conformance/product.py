"""Running tfoverride's command line, in this process to spare its start."""

import io
import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple

from tfoverride.cli import main


class Done(NamedTuple):
    status: int
    output: bytes
    errors: str


def run(*arguments, directory="."):
    output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with chdir(directory), redirect_stdout(output), redirect_stderr(errors):
        status = main.run([str(argument) for argument in arguments])
    return Done(status, output.buffer.getvalue(), errors.buffer.getvalue().decode())


def preview(module, options):
    done = run("preview", "--format", "json", "--show-secrets", *options, directory=module)
    assert done.status in (0, 1), done.errors
    return json.loads(done.output)


def flatten(module, out, options):
    """Why the module was refused, or nothing if it was written."""
    done = run("merge", "--out", out, *options, directory=module)
    assert done.status in (0, 1), done.errors
    assert out.exists() == (done.status == 0)
    return done.errors if done.status else ""
