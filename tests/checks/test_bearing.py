"""A note appears only where it bears on an override, and gives no harmful advice."""

import subprocess

import pytest

SIZE = "locals { size = 1 }\n"
OVERRIDE = "locals { size = 2 }\n"
OTHER = "locals { other = 1 }\n"


def diagnostics(run):
    return run("check", "--notes", "--format", "json").json["diagnostics"]


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        ({"main.tf": SIZE, "extra.tf": OTHER, "extra.tofu": OTHER}, []),
        ({"main.tf": SIZE, "main.tofu": SIZE}, ["hidden-file"]),
        ({"main.tf": SIZE, "main.tofu": OTHER}, ["hidden-file", "missing-base"]),
        ({"main.tf": SIZE, "override.tofu": OVERRIDE}, ["hidden-file"]),
        ({"main.tf": SIZE, "dns_override_policy.tf": OTHER}, []),
    ],
)
def test_notes_about_file_names(files, codes, module, run):
    module(files | {"override.tf": OVERRIDE})
    assert [found["code"] for found in diagnostics(run)] == codes


def test_an_untracked_override_may_be_private_so_no_commit_is_advised(module, run):
    module({"main.tf": SIZE, "override.tf": OVERRIDE})
    subprocess.run(["git", "init", "-q"], check=True)
    (note,) = diagnostics(run)
    assert note["code"] == "untracked-override"
    assert "commit" not in note["help"]
