"""A git repository in which the tests of the docs follow a reader's steps."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
# The docs show commit ids, so all that goes into one is fixed.
_GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_AUTHOR_DATE": "2025-01-01T00:00:00Z",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
    "GIT_COMMITTER_DATE": "2025-01-01T00:00:00Z",
}
_PRELUDE = f"""
set -o pipefail
tfoverride() {{ {shlex.quote(sys.executable)} -m tfoverride "$@"; }}
"""


class Sandbox:
    """A repository whose branch `main` has the files of `source` in the directory `name`."""

    def __init__(self, directory, source=EXAMPLES, name="examples"):
        self.directory = directory
        # The examples' pages hold output, and a new wording must not change the commit's id.
        pages = shutil.ignore_patterns("README.md")
        shutil.copytree(source, directory / name, symlinks=True, ignore=pages)
        self.run("git init -qb main && git add . && git commit -qm start")

    def run(self, command):
        """The output of a line of shell. Only tfoverride may fail, and only for a finding."""
        if command.startswith("cd "):
            self.directory /= command.removeprefix("cd ")
            return ""
        done = subprocess.run(
            ["bash", "-c", _PRELUDE + command],
            cwd=self.directory,
            env=os.environ | _GIT_ENVIRONMENT | {"PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        may_find = command.startswith("tfoverride ") and "|" not in command
        assert done.returncode == 0 or (may_find and done.returncode == 1), (command, done.stdout)
        return done.stdout

    def edit(self, diff):
        """Apply a diff whose first line is `# FILE`. Its old lines must be there exactly once."""
        header, *lines = diff.splitlines(keepends=True)
        old = "".join(line[1:] for line in lines if not line.startswith("+"))
        new = "".join(line[1:] for line in lines if not line.startswith("-"))
        path = self.directory / header.removeprefix("# ").strip()
        text = path.read_text(encoding="utf-8")
        assert text.count(old) == 1, (path.name, old)
        path.write_text(text.replace(old, new), encoding="utf-8")

    def replay(self, markdown):
        """The text with real output in its `console` blocks, after the edits in its `diff` ones."""
        return re.sub(r"(?ms)^```(console|diff)\n(.*?)^```$", self._replay_block, markdown)

    def _replay_block(self, block):
        language, text = block.groups()
        if language == "diff":
            self.edit(text)
            return block[0]
        commands = re.findall(r"(?m)^\$ (.*)", text)
        transcript = "".join(f"$ {command}\n{self.run(command)}" for command in commands)
        return f"```console\n{transcript}```"
