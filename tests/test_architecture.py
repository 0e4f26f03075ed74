"""Imports run one way, and the heavy libraries stay where they are needed."""

import ast
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import tfoverride

PACKAGE = Path(tfoverride.__file__).parent
ORDER = [
    "limits",
    "errors",
    "records",
    "alignment",
    "wording",
    "source",
    "diagnostics",
    "engines",
    "workspace",
    "syntax",
    "values",
    "lang",
    "options",
    "providers",
    "module",
    "merge",
    "facts",
    "secrets",
    "terragrunt",
    "roots",
    "evaluate",
    "compare",
    "checks",
    "rewrite",
    "report",
    "render",
    "schedule",
    "pipeline",
    "api",
    "editor",
    "cli",
    "__main__",
]
HOMES = {
    "click": ("cli/",),
    "rich": ("render/text/canvas.py", "cli/console.py", "cli/progress.py"),
    "pygls": ("editor/server.py",),
    "deepdiff": ("compare/differences.py",),
    "hcl2": ("syntax/write.py", "rewrite/flatten.py"),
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


def test_design_page_has_these_layers_and_names_real_files():
    page = (Path(__file__).parents[1] / "docs/design.md").read_text(encoding="utf-8")
    table = page.partition("## Layers")[2].partition("## Libraries")[0]
    cells = re.findall(r"(?m)^\| (`.*?) \|", table)
    assert [*re.findall(r"\w+", " ".join(cells)), "__main__"] == ORDER
    files = re.findall(r"`(?!tests/)([\w/]+\.py)`", page)
    assert files and [file for file in files if not (PACKAGE / file).exists()] == []


def module_name(file):
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def import_cycle(imported):
    """Modules that import each other, given pairs of a file and a name that it imports."""
    files = (path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))
    graph = {module_name(file): set() for file in files}
    for file, name in imported:
        # `from a.b import c` imports the module `a.b.c` if there is one, and otherwise `a.b`.
        module = ".".join(name)
        if module not in graph:
            module = ".".join(name[:-1])
        graph[module_name(file)].add(module)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        return set(cycle.args[1])
    return set()


def test_no_two_files_import_each_other():
    """Directly or not, and also under `TYPE_CHECKING` or inside a function."""
    assert import_cycle(OWN) == set()
    backwards = ("evaluate/calls.py", ["evaluate", "instances", "ModuleInstance"])
    assert {"evaluate.calls", "evaluate.instances"} <= import_cycle([*OWN, backwards])


def test_renderers_see_only_the_masked_report():
    used = {".".join(name[:2]) for file, name in OWN if file.startswith("render/")}
    harmless = ("render.", "records.", "wording.", "alignment.")
    assert {name for name in used if not name.startswith(harmless)} == {"report.model"}


@pytest.mark.parametrize("library", HOMES)
def test_library_stays_in_its_place(library):
    users = {file for file, name in IMPORTS if name[0] == library}
    assert users and all(file.startswith(HOMES[library]) for file in users)


# These spell a path or name an error, and look at no file.
PURE = re.compile(
    r"os\.(fsencode|fsdecode|sep|fspath|PathLike|strerror|urandom"
    r"|path\.(join|split|splitext|dirname|basename|normpath|normcase|isabs|abspath|relpath|commonpath))"
)
READERS = {"subprocess", "shutil", "tempfile", "pathlib", "glob"}
# The command line owns the process, its streams and all writing.
PROCESS = (
    "cli/fetch.py",
    "cli/lsp.py",
    "cli/main.py",
    "cli/group.py",
    "cli/console.py",
    "cli/workers.py",
    "cli/writing",
)


def readings(text):
    """Each use of the disk, git or the environment in a file's text."""
    tree = ast.parse(text)
    inner = {node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node not in inner:
            name = ast.unparse(node)
            if name.startswith("os.") and not PURE.match(name):
                yield name
        elif isinstance(node, ast.Name) and node.id == "open":
            yield "open"
        elif isinstance(node, ast.Import):
            yield from READERS & {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module in (*READERS, "os", "os.path"):
            yield node.module


def test_only_the_workspace_reads_the_disk_git_and_the_environment():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        if uses := list(readings(path.read_text(encoding="utf-8"))):
            found[path.relative_to(PACKAGE).as_posix()] = uses
    assert "os.scandir" in found["workspace/disk.py"]
    allowed = ("workspace/", *PROCESS)
    assert {file: uses for file, uses in found.items() if not file.startswith(allowed)} == {}


def loaded_by(*arguments):
    script = (
        "import sys; from tfoverride.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], input=b"", capture_output=True, check=True
    )
    return set(done.stdout.decode(errors="replace").splitlines()[-1].split())


def test_clean_check_loads_no_heavy_library(module):
    base = """
        resource "aws_vpc" "a" {
          tags = { x = 1, y = 2 }
          lifecycle { ignore_changes = [tags.y] }
        }
    """
    override = 'resource "aws_vpc" "a" { tags = { x = 2, y = 2, z = 3 } }'
    module({"main.tf": base, "override.tf": override})
    loaded = loaded_by("check", "--color", "always")
    assert "tfoverride.checks.losses" in loaded
    assert not loaded & {"rich", "deepdiff", "hcl2", "re2", "regex", "yaml", "cryptography"}


def test_check_does_not_load_the_parser_where_no_override_is_involved(module):
    module({"main.tf": "locals { a = 1 }"})
    loaded = loaded_by("check")
    assert "tfoverride.roots.prescan" in loaded
    assert not loaded & {"tfoverride.syntax.parser", "msgspec"}


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5 matches `(?:...)*+` wrongly. `(?>(?:...)*)` is the same, and safe."""
    texts = {path.name: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    assert [name for name, text in texts.items() if re.search(r"(?<!\()\)[*+?]\+", text)] == []
