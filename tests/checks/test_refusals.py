"""We refuse what the engines refuse, and accept its near misses."""

import pytest

from tests.checks.refusals import CASES

RUNS = [(name, engine) for name, case in CASES.items() for engine in case.engines]


@pytest.mark.parametrize(("name", "engine"), RUNS)
def test_verdict_is_the_engines_and_names_the_override(name, engine, module, run):
    case = CASES[name]
    module(case.files)
    found = run("check", "--engine", engine, "--format", "json").json["diagnostics"]
    errors = [each for each in found if each["severity"] == "error"]
    assert {error["code"] for error in errors} == {case.code} - {None}
    for error in errors:
        assert case.override_name in [place["file"] for place in (error, *error["related"])]
