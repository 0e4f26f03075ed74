"""The server in headless Neovim, with the configuration of the docs. `make neovim` runs this."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.test_docs import README, ROOT, fences

SCRIPT = Path(__file__).with_suffix(".lua")
README_LINES = 9


def test_hints_hover_definition_and_a_fix(tmp_path, up_to_date):
    module = shutil.copytree(ROOT / "examples/vpc", tmp_path / "vpc")
    subprocess.run(["git", "init", "-q", module], check=True)
    (configuration,) = fences(ROOT / "docs/editor.md", "lua")
    (tmp_path / "init.lua").write_text(configuration, encoding="utf-8")
    programs = [Path(sys.executable).parent, ROOT / ".engines/neovim/bin", os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, programs))}
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        environment[f"XDG_{kind}_HOME"] = str(tmp_path / kind)
    command = ["nvim", "--headless", "-n", "-u", tmp_path / "init.lua", "-l", SCRIPT]
    done = subprocess.run(command, cwd=module, env=environment, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()

    seen = json.loads(done.stdout)
    assert "argument-replace" in seen["hover"]
    assert seen["definition"] == "override.tf:2"
    assert seen["finding"].startswith("`tags` loses Owner")
    screen = "".join(seen["hint"].splitlines(keepends=True)[:README_LINES])
    shown = r"(?s)(## In the editor.*?```text\n).*?(```)"
    text, found = re.subn(shown, lambda m: m[1] + screen + m[2], README.read_text("utf-8"))
    assert found == 1
    up_to_date(README, text)
