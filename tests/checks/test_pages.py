"""Each rule and check has a page, and the example on it shows what it claims to."""

import json
import subprocess
from pathlib import Path

import pytest

from tfoverride.checks.run import error_codes
from tfoverride.report.pages import rule_pages

PAGES = {page.name: page for page in rule_pages()}
CASES = Path(__file__).parents[1] / "cases/merge"
# These rules decide which text counts, so the proof is the place that wins.
WINNERS = {
    "file-skipped": "override.tf",
    "tofu-shadow": "override.tofu",
    "order": "9_override.tf",
    "native-syntax": "override.tf",
    "block-match": "override.tf",
    "check-data": "override.tf",
    "terraform-settings": "override.tf",
    "json-syntax": "override.tf.json",
    "json-strings": "override.tf.json",
    "json-block-or-attribute": "override.tf.json",
}
# No build of the versions that have these could be run, so no case records them.
READ_ONLY = {"lifecycle-destroy", "required-version-by-file"}
NEEDS_NO_FILE = {"unreadable", "limit"}


def test_the_rules_are_those_that_the_recorded_cases_cover():
    expected = (json.loads(path.read_text("utf-8")) for path in CASES.glob("*/expected.json"))
    covered = {name for case in expected for name in case["rules"]}
    assert {name for name, page in PAGES.items() if not page.severity} == covered | READ_ONLY
    assert len(covered) == 57


@pytest.mark.parametrize("name", sorted(PAGES.keys() - NEEDS_NO_FILE))
def test_example_shows_its_rule(name, module, run):
    example = PAGES[name].example
    committed = {file[5:]: text for file, text in example.items() if file.startswith("HEAD:")}
    since = ["--since", "HEAD"] if committed else []
    if committed:
        top = module(committed)
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "--all"], ["commit", "-m", "Start"]):
            subprocess.run(["git", *identity, *command], check=True, capture_output=True)
        for file in committed:
            (top / file).unlink()
    module({file: text for file, text in example.items() if not file.startswith("HEAD:")})
    if ".gitignore" in PAGES[name].example:
        subprocess.run(["git", "init", "-q"], check=True)
    report = run("preview", "--format", "json", *since).json
    settings = [s for m in report["modules"] for block in m["blocks"] for s in block["settings"]]
    names = {layer["rule"] for setting in settings for layer in setting["layers"]}
    names |= {diagnostic["code"] for diagnostic in report["diagnostics"]}
    names |= {"variable-convert" for setting in settings if setting["converted"]}
    if name in WINNERS:
        assert WINNERS[name] in {setting["after"]["file"] for setting in settings}
    else:
        assert name in names
    errors = {d["code"] for d in report["diagnostics"] if d["severity"] == "error"}
    assert errors <= {name}
    assert errors or name not in error_codes()


def test_index_lists_every_page(run):
    listed = {line.split()[0] for line in run("rules").out.splitlines() if line[:1].isalpha()}
    assert listed == PAGES.keys()


def test_unknown_name_is_refused_with_the_nearest(run):
    result = run("rules", "lost-kyes")
    assert (result.status, result.out) == (2, "")
    assert "did you mean `lost-keys`?" in result.err


def test_no_two_pages_share_a_name():
    assert len(rule_pages()) == len(PAGES)
