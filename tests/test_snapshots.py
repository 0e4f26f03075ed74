"""The whole output of the text formats, as users see it. `make snapshots` rewrites the files."""

import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
SNAPSHOTS = ROOT / "tests/snapshots"
VALUE_CASES = (
    "becomes-sensitive",
    "child-has-override",
    "count-to-zero",
    "dynamic-replaces-static",
    "for-each-replaced",
    "known-becomes-unknown",
    "module-for-each",
    "module-source-swapped",
    "optional-attributes",
    "order-eleventh-rule",
    "stacked-overrides",
    "tfvars-beat-default",
)
COMMANDS = (
    "preview",
    "preview --full",
    "preview --format markdown",
    "check --ignore untracked-override --notes",
    "check --format concise",
)


def modules():
    """Each module, by the name of its snapshot."""
    found = {}
    for main in sorted(ROOT.glob("examples/*/main.tf")):
        found[f"example-{main.parent.name}"] = main.parent
    for module in sorted(CASES.glob("reports/*/module")):
        found[f"report-{module.parent.name}"] = module
    for name in VALUE_CASES:
        found[f"values-{name}"] = CASES / "values" / name / "module"
    return found


MODULES = modules()


@pytest.mark.parametrize("name", MODULES)
def test_output_is_as_recorded(name, run, up_to_date):
    directory = MODULES[name]
    blocks = run("preview", "--format", "json", cwd=directory).json["modules"][0]["blocks"]
    explanations = [f"explain {block['address']}" for block in blocks if block["base"]]
    transcript = ""
    for command in (*COMMANDS, *explanations):
        result = run(*shlex.split(command), cwd=directory)
        transcript += f"$ tfoverride {command}\n{result.out}{result.err}[exit {result.status}]\n\n"
    up_to_date(SNAPSHOTS / f"{name}.txt", transcript)


def test_colours_are_as_recorded(run, up_to_date):
    output = run("preview", "--color", "always", cwd=ROOT / "examples/vpc").out
    up_to_date(SNAPSHOTS / "colours.txt", output.replace("\x1b", "\\e"))


def test_every_snapshot_has_a_module():
    assert {path.stem for path in SNAPSHOTS.iterdir()} == {*MODULES, "colours"}
