"""The cases that were recorded from both engines, through the command line."""

import json
import re
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
ENGINES = ("terraform", "opentofu")
# These need state, the version of the installed engine, or a working encryption set-up.
UNKNOWABLE = re.compile(
    "Core version|cannot be destroyed|Unencrypted method|Invalid provider configuration reference"
)


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def cases(suite):
    found = [
        pytest.param(path.parent, read(path), engine, id=f"{path.parent.name}-{engine}")
        for path in sorted(CASES.glob(f"{suite}/*/expected.json"))
        for engine in ENGINES
    ]
    return pytest.mark.parametrize(("folder", "case", "engine"), found)


def options(case, engine):
    schema = ["--schema", CASES / "schemas.json"] if case.get("needs_schema") else []
    return ["--format", "json", "--engine", engine, *schema]


def places(entries):
    return {(entry["file"], entry["line"]) for entry in entries if entry["file"]}


def reported(result, severity, related=False):
    found = [d for d in result.json["diagnostics"] if d["severity"] == severity]
    return places(found + [label for d in found for label in d["related"] if related])


def warnings_given(result):
    found = [d for d in result.json["diagnostics"] if d["severity"] == "warning"]
    return sorted(f"{d['file']}:{d['line']} {d['code']}" for d in found)


def warnings_due(folder, engine):
    """Those that `warnings.txt` lists for a case."""
    due = []
    for line in (CASES / "warnings.txt").read_text(encoding="utf-8").splitlines():
        name, engines, warning = line.split(maxsplit=2)
        if name == f"{folder.parent.name}/{folder.name}" and engines in ("both", engine):
            due.append(warning)
    return sorted(due)


@pytest.mark.parametrize(("name", "case"), read(CASES / "syntax/expected.json").items(), ids=str)
def test_file_is_accepted_or_refused_at_the_engines_line(name, case, module, run):
    shutil.copy(CASES / "syntax" / name, module({"override.tf": ""}) / "main.tf")
    result = run("preview")
    assert result.status == (0 if case["valid"] else 1)
    assert case["valid"] or f"--> main.tf:{case['line']}:" in result.out


@cases("merge")
def test_merge_is_the_engines(folder, case, engine, run):
    expected = case[engine]
    result = run("preview", *options(case, engine), cwd=folder / "module")
    errors = [error for error in expected["errors"] if not UNKNOWABLE.search(error["summary"])]
    assert result.status == int(bool(errors))
    if expected.get("stage") == "init":
        assert places(errors) <= reported(result, "error", related=True)
    if expected["valid"]:
        origins = {
            block["address"]: {
                setting["name"]: "{file}:{line}".format(**setting["after"])
                for setting in block["settings"]
                if setting["after"]
            }
            for block in result.json["modules"][0]["blocks"]
            if block["address"] in expected["origins"] or any(s["after"] for s in block["settings"])
        }
        assert origins == expected["origins"]


@cases("merge")
def test_check_warns_of_every_ignored_line_and_gives_no_extra_warning(folder, case, engine, run):
    expected = case[engine]
    result = run("check", *options(case, engine), cwd=folder / "module")
    is_refused = any(not UNKNOWABLE.search(error["summary"]) for error in expected["errors"])
    assert bool(reported(result, "error")) == is_refused
    assert places(expected["ignored"]) <= reported(result, "warning")
    assert warnings_given(result) == warnings_due(folder, engine)


@cases("merge")
def test_text_formats_name_every_overridden_block(folder, case, engine, run):
    rest = options(case, engine)[2:]
    text = run("preview", "--full", *rest, cwd=folder / "module").out
    for address in case[engine]["origins"]:
        assert f"── {address}" in text
        assert run("explain", address, *rest, cwd=folder / "module").out.startswith(address)


@cases("reports")
def test_reported_trouble_is_flagged_and_nothing_else(folder, case, engine, run):
    result = run("check", *options(case, engine), cwd=folder / "module")
    assert places(case["flag"]) <= reported(result, "warning")
    assert warnings_given(result) == warnings_due(folder, engine)
    assert places(case[engine]["errors"]) <= reported(result, "error", related=True)
    assert result.status == int(bool(case["flag"] or case[engine]["errors"]))


SAYS = {
    "acl-rules-replaced": ["replaces both", "rule_no = 100", "from_port = 22", "egress", "repeat"],
    "backend-settings-lost": ["replaced whole", "encrypt = true, use_lockfile = true", "repeat"],
    "backend-swapped-by-runner": ["State goes to the local backend, and not to the s3 backend"],
    "block-written-for-argument": ["`config` has no effect", "write `config = { ... }`"],
    "disk-settings-dropped": ['loses volume_type = "gp3", encrypted = true', "metadata_options"],
    "dynamic-order-changed-by-map": ['"app", "mount", "users"', "iterate over a list"],
    "every-environment-file-loads": ["test_override.tf:2", "always load", ".tfvars"],
    "file-is-override-by-accident": ["only by accident", "does not end in `_override.tf`"],
    "ignore-changes-cannot-be-cleared": ["does not clear it", "does not undo `all`", "all its"],
    "local-repeated-in-ordinary-file": ["No override files", "only a file named `override.tf`"],
    "misspelt-names-pass-unnoticed": ["misspelling of `file_permission`", "of `lifecycle`"],
    "module-call-without-source": ["- retention_days = 7 + retention_days = 30"],
}


@pytest.mark.parametrize(("name", "phrases"), SAYS.items(), ids=list(SAYS))
def test_report_tells_the_user_what_matters(name, phrases, run):
    said = run("preview", cwd=CASES / "reports" / name / "module").words
    assert [phrase for phrase in phrases if phrase not in said] == []
