"""`check --format gitlab`: GitLab's Code Quality report."""

import pytest

RESOURCE = 'resource "aws_vpc" "{}" {{\n  tags = {{ {} }}\n}}\n'.format
BASE = RESOURCE("a", "x = 1, y = 2, z = 3") + RESOURCE("b", "x = 1, y = 2, z = 3")


def fingerprints(module, run, override, base=BASE):
    module({"main.tf": base, "override.tf": override})
    return [issue["fingerprint"] for issue in run("check", "--format", "gitlab").json]


def test_an_issue_has_the_fields_that_gitlab_needs(module, run):
    module({"env/main.tf": BASE, "env/override.tf": RESOURCE("a", "x = 1, y = 2")})
    result = run("check", "./env", "--format", "gitlab")
    (issue,) = result.json
    assert result.status == 1 and len(issue.pop("fingerprint")) == 64
    assert issue == {
        "description": "`tags` loses z. Fix: repeat in the override the keys that should stay",
        "check_name": "lost-keys",
        "severity": "major",
        "location": {"path": "env/override.tf", "lines": {"begin": 2}},
    }


def test_no_findings_and_no_overrides_are_an_empty_array(module, run):
    module({"main.tf": BASE})
    assert run("check", "--format", "gitlab").json == []


def test_a_fingerprint_follows_its_finding_when_lines_move(module, run):
    first, second = RESOURCE("a", "x = 1"), RESOURCE("b", "x = 1")
    a, b = fingerprints(module, run, first + second)
    assert a != b
    assert fingerprints(module, run, f"\n\n{second}# moved\n{first}", f"\n{BASE}") == [b, a]
    assert fingerprints(module, run, second) == [b]


def test_a_further_loss_is_a_new_finding(module, run):
    one = fingerprints(module, run, RESOURCE("a", "x = 1, y = 2"))
    assert one != fingerprints(module, run, RESOURCE("a", "x = 1"))


def test_findings_that_are_alike_keep_different_fingerprints(module, run):
    found = fingerprints(module, run, RESOURCE("missing", "") * 2)
    assert len(set(found)) == len(found) == 2


@pytest.mark.parametrize("format", ["gitlab", "github", "sarif"])
def test_a_finding_in_a_link_names_its_file(module, run, format):
    top = module({"shared/base.txt": BASE, "shared/pin.tf": RESOURCE("a", "x = 1"), "env/x": ""})
    (top / "env/main.tf").symlink_to("../shared/base.txt")
    (top / "env/override.tf").symlink_to("../shared/pin.tf")
    out = run("check", "env", "--format", format).out
    assert "shared/pin.tf" in out and "env/" not in out
