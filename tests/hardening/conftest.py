import os
import subprocess
import sys
from pathlib import Path

import pytest

import tfoverride


@pytest.fixture
def start():
    """Start the real command. `prelude` is Python that its process runs first."""

    def start(*arguments, prelude="", env=None, **streams):
        code = f"{prelude}\nfrom tfoverride.cli.main import main\nmain()"
        env = os.environ | {"PYTHONPATH": str(Path(tfoverride.__file__).parents[1])} | (env or {})
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen([sys.executable, "-c", code, *arguments], env=env, **streams)

    return start


@pytest.fixture
def spawn(start):
    """Run the real command, for its status, output and error output."""

    def spawn(*arguments, **keywords):
        with start(*arguments, **keywords) as process:
            out, err = process.communicate()
        return process.returncode, (out or b"").decode(), (err or b"").decode()

    return spawn
