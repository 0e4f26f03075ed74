"""`--since` through the Python interface, and what it must leave as it was."""

import os
import subprocess

import pytest

import tfoverride
from tfoverride.evaluate.loader import Loader

FILES = {
    "main.tf": """
        variable "n" { default = 1 }
        resource "terraform_data" "a" { input = var.n }
        resource "terraform_data" "old" {}
        resource "terraform_data" "gone" {}
    """,
    "override.tf": 'variable "n" { default = 2 }',
}
EDITED = """
    variable "n" { default = 3 }
    resource "terraform_data" "a" { input = var.n }
    resource "terraform_data" "new" {}
    moved {
      from = terraform_data.old
      to   = terraform_data.new
    }
    removed {
      from = terraform_data.gone
      lifecycle { destroy = false }
    }
"""


@pytest.fixture
def committed(module, monkeypatch):
    module(FILES)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add -A", "commit -qm first"):
        subprocess.run([*git, *step.split()], check=True)


def test_analyse_gives_what_the_command_prints(committed, module, run):
    assert not tfoverride.analyse(since="HEAD").has_changes
    module({"main.tf": EDITED})
    report = tfoverride.analyse(since="HEAD")
    assert report.has_changes and report.since.ref == "HEAD"
    (root,) = report.modules
    assert [(e.address, e.action, e.moved_from, e.keeps_object) for e in root.effects] == [
        ("terraform_data.gone", "removed", None, True),
        ("terraform_data.new", "moved", "terraform_data.old", None),
    ]
    assert [block.existence for block in root.blocks] == ["both", "added", "removed", "removed"]
    document = report.to_dict()
    assert document == run("preview", "--since", "HEAD", "--format", "json").json
    (setting,) = document["modules"][0]["blocks"][0]["settings"]
    assert setting["change"] == "masked"
    assert [side["text"] for side in setting["masked_edit"].values()] == ["1", "3"]


def test_a_masked_edit_alone_changes_nothing(committed, module, run):
    module({"main.tf": FILES["main.tf"].replace("1", "3")})
    result = run("preview", "--since", "HEAD", "--exit-code")
    assert result.status == 0 and "masked-edit" in result.out


def test_check_lists_what_a_preview_does_from_one_load(module, run, request, monkeypatch):
    backend = 'terraform {{\n  backend "s3" {{ key = "{}" }}\n}}\n'.format
    module({f"{root}/state.tf": backend(root) for root in (".", "plain", "gone")})
    request.getfixturevalue("committed")
    module({"main.tf": EDITED, "state.tf": backend(1), "plain/state.tf": backend(2), "x.hcl": ""})
    os.remove("gone/state.tf")
    arguments = ("-r", "--since", "HEAD", "--format", "json")
    previewed = run("preview", *arguments).json["since"]
    listed = [each["file"] for each in previewed["not_judged"]]
    assert listed == ["plain/state.tf", "state.tf", "x.hcl"]

    loaded = []
    load = Loader.load
    monkeypatch.setattr(Loader, "load", lambda *given: loaded.append(given[1]) or load(*given))
    checked = run("check", *arguments).json
    assert checked["since"] == previewed
    assert [each["code"] for each in checked["diagnostics"]] == ["masked-edit"]
    assert loaded.count(".") == 2


def test_an_unknown_revision_is_a_usage_error(committed):
    with pytest.raises(tfoverride.UsageError, match="no such commit"):
        tfoverride.analyse(since="absent")


def test_without_since_only_an_overridden_setting_is_a_change(module, run):
    module(FILES)
    assert run("preview", "--exit-code").status == 1
    indirect = run("preview", "--exit-code", "--only", "terraform_data.a")
    assert indirect.status == 0 and "1 -> 2" in indirect.out


def test_only_a_block_that_a_broken_file_names_may_still_be_there(committed, module):
    module(
        {"main.tf": 'variable "n" { default = 1 }', "rest.tf": 'resource "terraform_data" "old" {'}
    )
    (root,) = tfoverride.analyse(since="HEAD").modules
    # The `a` in `terraform_data` does not name the block `a`.
    removed = [block.address for block in root.blocks]
    assert removed == ["resource.terraform_data.a", "resource.terraform_data.gone"]
