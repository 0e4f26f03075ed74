"""Imports run one way, and the heavy libraries stay where they are needed."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tfoverride

PACKAGE = Path(tfoverride.__file__).parent
ORDER = [
    "limits",
    "wording",
    "source",
    "diagnostics",
    "catalogue",
    "engines",
    "syntax",
    "values",
    "lang",
    "options",
    "module",
    "providers",
    "roots",
    "merge",
    "secrets",
    "evaluate",
    "impact",
    "analysis",
    "checks",
    "rewrite",
    "report",
    "render",
    "api",
    "cli",
    "__main__",
]
HOMES = {
    "click": ("cli/",),
    "rich": ("render/text/",),
    "deepdiff": ("impact/differences.py",),
    "hcl2": ("syntax/write.py", "rewrite/dictionary.py"),
}


def imports():
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            for name in names:
                yield path.relative_to(PACKAGE).as_posix(), name.split(".")


IMPORTS = list(imports())
OWN = [(file, name[1:]) for file, name in IMPORTS if name[0] == "tfoverride" and name[1] in ORDER]


def test_a_layer_imports_only_from_those_before_it():
    def rank(file):
        return ORDER.index(file.split("/")[0].removesuffix(".py"))

    upward = [(f, n) for f, n in OWN if f != "__init__.py" and ORDER.index(n[0]) > rank(f)]
    assert len(OWN) > 500 and upward == []


def test_renderers_see_only_the_masked_report():
    used = {".".join(name[:2]) for file, name in OWN if file.startswith("render/")}
    assert {name for name in used if not name.startswith(("render.", "wording."))} == {
        "report.model"
    }


@pytest.mark.parametrize("library", HOMES)
def test_library_stays_in_its_place(library):
    users = {file for file, name in IMPORTS if name[0] == library}
    assert users and all(file.startswith(HOMES[library]) for file in users)


def loaded_by(*arguments):
    script = (
        "import sys; from tfoverride.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, check=True
    )
    return set(done.stdout.decode(errors="replace").splitlines()[-1].split())


@pytest.mark.parametrize("command", ["check", "preview"])
def test_plain_run_loads_no_heavy_library(command, module):
    module(
        {"main.tf": "locals { a = { x = 1, y = 2 } }", "override.tf": "locals { a = { x = 2 } }"}
    )
    loaded = loaded_by(command, "--color", "never")
    assert "tfoverride.checks.lost" in loaded
    assert not loaded & {"rich", "deepdiff", "hcl2", "re2", "regex", "yaml", "cryptography"}


def test_check_does_not_load_the_parser_where_no_override_is_involved(module):
    module({"main.tf": "locals { a = 1 }"})
    loaded = loaded_by("check")
    assert "tfoverride.roots.prescan" in loaded
    assert "tfoverride.syntax.parser" not in loaded


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5 matches `(?:...)*+` wrongly. `(?>(?:...)*)` is the same, and safe."""
    texts = {path.name: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    assert [name for name, text in texts.items() if re.search(r"(?<!\()\)[*+?]\+", text)] == []
