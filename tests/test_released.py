"""What releases 0.1.0 and 0.2.0 promised. Add to the product freely, but never cut these lists.

`cli/test_settings.py` holds version 1 of the settings to its meaning.
"""

import inspect
import re
import subprocess
from pathlib import Path

import click
import pytest
import yaml

import tfoverride
from tfoverride.cli.group import cli

ROOT = Path(__file__).parent.parent

# An option's value is its choices, or else FLAG, ONE value or MANY.
FLAG = "flag"
ONE = "one"
MANY = "many"
COLOR = {"--color": ["auto", "always", "never"]}
RECURSIVE = {"-r": FLAG, "--recursive": FLAG}
SHARED = {
    **COLOR,
    "--engine": ["terraform", "opentofu"],
    "--with": MANY,
    "--without": MANY,
    "--var": MANY,
    "--var-file": MANY,
    "--allow-read": MANY,
    "--schema": ONE,
    "--show-secrets": FLAG,
    "--no-config": FLAG,
}
CHECK = {
    **SHARED,
    "--format": ["text", "concise", "json", "github", "gitlab", "sarif"],
    "--since": ONE,
    "--fail-on": ["error", "warning", "note"],
    "--ignore": MANY,
    "--notes": FLAG,
}
OPTIONS = {
    "preview": {
        **SHARED,
        **RECURSIVE,
        "--format": ["text", "json", "markdown"],
        "--only": MANY,
        "--full": FLAG,
        "--no-values": FLAG,
        "--exit-code": FLAG,
        "--since": ONE,
        "--ignore": MANY,
    },
    "explain": {**SHARED, "--format": ["text", "json"], "--full": FLAG, "--no-values": FLAG},
    "check": {**CHECK, **RECURSIVE},
    "merge": {**SHARED, "--out": ONE, "--origins": FLAG, "--patch": FLAG, "--format": ["json"]},
    "eval": {**SHARED, "--format": ["text", "json"], "--before": FLAG, "--impure": FLAG},
    "annotate": {**SHARED, **RECURSIVE, "--check": FLAG, "--diff": FLAG, "--remove": FLAG},
    "rules": {**COLOR, "--format": ["text", "markdown"]},
    "hook": CHECK,
}

CODES = """
    action argument-null argument-replace attribute-as-blocks backend-replace block-match
    check-data connection-replace count-and-for-each depends-on deprecated duplicate-base
    encryption ephemeral-block escape-block file-name file-skipped forbidden-block
    forbidden-condition ignore-changes ignore-changes-all json-block-or-attribute
    json-empty-blocks json-strings json-syntax lifecycle-by-argument lifecycle-enabled
    local-by-name missing-base module-call module-providers module-version native-syntax
    nested-dynamic nested-replace order output-arguments output-description provider-by-alias
    provider-default-added provider-for-each provider-meta provisioner-replace removed-block
    repetition replace-triggered-by required-in-base required-providers-entry required-version
    resource-provider terraform-settings tofu-shadow unknown-argument variable-arguments
    variable-convert variable-nullable variable-optional

    exposed-value failed-condition failing-expression invalid-argument invalid-block
    invalid-reference invalid-repetition invalid-variable-value limit missing-module module-cycle
    reference-cycle syntax unreadable variable-file

    altered-default block-order hidden-change hidden-default lost-arguments lost-backend-settings
    lost-blocks lost-keys lost-provider-source lost-provisioner shadowed unknown-ignore

    evaluation-limit guard-off hidden-file near-miss-name untracked-override unused-ignore

    base-unavailable cut-off-input cut-off-variable dropped-argument incomplete-provisioner
    lifecycle-destroy locked-version lost-attribute masked-edit missing-attribute missing-inputs
    newer-syntax override-removed protected-instance provider-wiring redundant-override
    required-version-by-file terragrunt undeclared-attribute unknown-instances untouched-provider
    version-conflict
"""

# The fields of each record, in JSON and as Python attributes alike.
FIELDS = {
    "Module": "path engine override_files blocks effects",
    "Block": "address base override_files settings",
    "Place": "file line",
    "Setting": "name change rule before after layers lost converted",
    "Layer": "file line text outcome rule reason uncertain",
    "Effect": "address action arguments through reason only_if_replaced triggered_by",
    "Diagnostic": "code severity message file line column end_line end_column related help lost",
    "Related": "file line column message",
}
ANALYSE_DEFAULTS = {
    "directory": ".",
    "engine": None,
    "values": True,
    "variables": None,
    "var_files": (),
    "schema": None,
    "with_files": (),
    "without_files": (),
    "allow_read": (),
    "ignore": (),
    "recursive": False,
    "show_secrets": False,
    "since": None,
    "no_config": False,
}
LOAD_DEFAULTS = {"directory": ".", "engine": None, "schema": None}

MAIN = """\
resource "terraform_data" "a" {
  input = { Name = "a", Owner = "b" }
}
resource "terraform_data" "open" {
  count = var.open
}
variable "open" {}
variable "size" { default = 1 }
"""
LOSES_A_KEY = 'resource "terraform_data" "a" {\n  input = { Name = "a" }\n}\n'


@pytest.fixture
def modules(module):
    """A module with a warning in `.`, and beside it one with no finding and one with an error."""
    return module(
        {
            "main.tf": MAIN,
            "override.tf": LOSES_A_KEY,
            "clean/main.tf": "locals { a = 1 }\n",
            "clean/override.tf": "locals { a = 2 }\n",
            "broken/main.tf": "locals { a = 1 }\n",
            "broken/override.tf": "locals { b = 2 }\n",
        }
    )


@pytest.mark.parametrize("name", OPTIONS)
def test_command_has_its_options_and_choices(name):
    command = cli.get_command(click.Context(cli), name)
    options = {spelling: option for option in command.params for spelling in option.opts}
    for spelling, takes in OPTIONS[name].items():
        option = options[spelling]
        assert option.is_flag == (takes == FLAG), spelling
        if takes == MANY:
            assert option.multiple, spelling
        if isinstance(takes, list):
            assert set(takes) <= set(option.type.choices), spelling


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("--version", 0),
        ("-h", 0),
        ("--help", 0),
        ("-C clean check", 0),
        ("preview", 0),
        ("preview --exit-code", 1),
        ("preview broken", 1),
        ("preview nowhere", 2),
        ("explain local.a clean", 0),
        ("explain local.absent clean", 2),
        ("check", 1),
        ("check clean clean/main.tf", 0),
        ("check --fail-on error", 0),
        ("check --ignore lost-keys", 0),
        ("check --ignore no-such-code", 2),
        ("check --fail-on error broken", 1),
        ("merge clean", 0),
        ("merge clean --out flat", 0),
        ("merge clean --out broken", 2),
        ("merge broken", 1),
        ("merge clean --patch", 0),
        ("merge clean --format json", 0),
        ("merge broken --format json", 1),
        ("explain main.tf:2", 0),
        ("preview --since HEAD", 2),
        ("eval 1 var.size", 0),
        ("eval 1 var.absent", 1),
        ("annotate clean", 0),
        ("annotate --diff clean", 0),
        ("annotate --check clean", 1),
        ("annotate broken", 1),
        ("rules", 0),
        ("rules lost-keys", 0),
        ("rules no-such-code", 2),
        ("hook check override.tf", 1),
        ("hook check clean/main.tf clean/override.tf", 0),
        ("hook preview override.tf", 0),
        ("hook preview broken/override.tf", 1),
        ("no-such-command", 2),
    ],
)
def test_exit_status(line, status, modules, run):
    assert run(*line.split()).status == status


def test_a_bug_has_status_three(monkeypatch):
    from tfoverride.cli.main import run

    monkeypatch.setattr(cli, "invoke", lambda context: 1 / 0)
    assert run(["check"]) == 3


def test_every_code_has_a_page_and_can_be_ignored(modules, run):
    listed = run("rules").out.split()
    assert [code for code in CODES.split() if code not in listed] == []
    ignores = [f"--ignore={code}" for code in CODES.split()]
    assert run("check", *ignores).status == 0


def test_records_have_their_fields_in_json_and_in_python(modules, run):
    document = run("preview", "--format", "json").json
    report = tfoverride.analyse()
    assert document["format_version"] == "1.0"
    assert (report.has_errors, report.has_changes) == (False, True)
    paths = {
        "Module": ["modules"],
        "Block": ["modules", "blocks"],
        "Place": ["modules", "blocks", "base"],
        "Setting": ["modules", "blocks", "settings"],
        "Layer": ["modules", "blocks", "settings", "layers"],
        "Effect": ["modules", "effects"],
        "Diagnostic": ["diagnostics"],
        "Related": ["diagnostics", "related"],
    }
    assert isinstance(report, tfoverride.Report)
    for name, path in paths.items():
        data = document
        record = report
        for field in path:
            data = data[field]
            record = getattr(record, field)
            if isinstance(data, list):
                data = data[0]
                record = record[0]
        assert isinstance(record, getattr(tfoverride, name))
        for field in FIELDS[name].split():
            attribute = getattr(record, field)
            if isinstance(data[field], str | int):
                assert attribute == data[field], (name, field)


def test_json_of_preview_keeps_its_words(modules, run):
    document = run("preview", "--format", "json").json
    (setting,) = document["modules"][0]["blocks"][0]["settings"]
    assert (setting["change"], setting["rule"]) == ("replaced", "argument-replace")
    assert setting["after"].items() >= {"file": "override.tf", "line": 2}.items()
    assert setting["before"]["text"] == '{ Name = "a", Owner = "b" }'
    assert [layer["outcome"] for layer in setting["layers"]] == ["replaced", "effective"]
    (effect,) = document["modules"][0]["effects"]
    assert (effect["address"], effect["action"]) == ("terraform_data.a", "changed")
    assert effect["arguments"]["input"]["before"] == {"Name": "a", "Owner": "b"}
    assert effect["arguments"]["input"]["after"] == {"Name": "a"}


def test_json_of_check_and_explain(modules, run):
    checked = run("check", "--format", "json").json
    assert checked["format_version"] == "1.0"
    assert [(d["code"], d["severity"]) for d in checked["diagnostics"]] == [
        ("lost-keys", "warning")
    ]

    def explain(address):
        document = run("explain", address, "--format", "json").json
        assert document.keys() >= {"format_version", "diagnostics"}
        assert document["block"].keys() >= set(FIELDS["Block"].split())
        return document["block"]

    (instance,) = explain("terraform_data.a")["instances"]
    assert instance["address"] == "terraform_data.a"
    assert instance["arguments"] == {"input": {"Name": "a"}}
    assert explain("terraform_data.open")["instances"] is None
    assert explain("terraform_data.open")["instances_unknown"]
    assert explain("var.size")["value"] == "1"


def test_json_of_eval(modules, run):
    document = run("eval", "--format", "json", "1", 'sensitive("a")', "var.open", "1 + []").json
    known, sensitive, unknown, failed = document["results"]
    assert document.keys() >= {"format_version", "diagnostics"}
    assert (known["value"], known["type"]) == (1, "number")
    assert (sensitive["value"], sensitive["sensitive"]) == ({"$sensitive": True}, True)
    assert unknown["unknown"] is True
    assert unknown["reason"]
    assert failed["error"]


def test_json_of_merge_and_of_an_overridden_provider(module, run):
    module(
        {
            "main.tf": 'provider "aws" { region = "a" }\nresource "aws_vpc" "a" {}\n',
            "override.tf": 'provider "aws" { region = "b" }\n',
        }
    )
    assert run("merge", "--format", "json").json == tfoverride.load()
    provider = run("explain", "aws_vpc.a", "--format", "json").json["block"]["provider"]
    assert provider["address"] == "provider.aws"
    assert [(each["file"], each["line"]) for each in provider["overrides"]] == [("override.tf", 1)]


COMMITTED = """\
variable "size" { default = 1 }
resource "terraform_data" "old" {}
resource "terraform_data" "kept" {}
"""
EDITED = """\
variable "size" { default = 3 }
resource "terraform_data" "new" {}
moved {
  from = terraform_data.old
  to   = terraform_data.new
}
removed {
  from = terraform_data.kept
  lifecycle { destroy = false }
}
"""


@pytest.fixture
def change(module):
    """A masked edit, a move and an object that is forgotten, none of them committed."""
    module({"main.tf": COMMITTED, "override.tf": 'variable "size" { default = 2 }\n'})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ("init -q", "add .", "commit -qm base"):
        subprocess.run([*git, *command.split()], check=True)
    module({"main.tf": EDITED})


def test_json_of_a_change(change, run):
    previewed = run("preview", "--since", "HEAD", "--format", "json").json
    checked = run("check", "--since", "HEAD", "--format", "json").json
    for document in (previewed, checked):
        assert document["since"]["ref"] == "HEAD"
        assert re.fullmatch(r"[0-9a-f]{40}", document["since"]["commit"])
        assert [found["code"] for found in document["diagnostics"]] == ["masked-edit"]
    (root,) = previewed["modules"]
    blocks = {block["address"]: block for block in root["blocks"]}
    assert blocks["resource.terraform_data.kept"]["existence"] == "removed"
    (setting,) = blocks["var.size"]["settings"]
    assert setting["change"] == "masked"
    assert [setting["masked_edit"][side]["text"] for side in ("before", "after")] == ["1", "3"]
    effects = {effect["action"]: effect for effect in root["effects"]}
    assert effects["moved"]["from"] == "terraform_data.old"
    assert effects["removed"]["keeps_object"] is True


def test_report_of_a_change(change):
    report = tfoverride.analyse(since="HEAD")
    (root,) = report.modules
    assert (report.since.ref, root.existence, len(root.notices)) == ("HEAD", "both", 1)
    assert {block.existence for block in root.blocks} >= {"both", "removed"}
    effects = {effect.action: effect for effect in root.effects}
    assert effects["moved"].moved_from == "terraform_data.old"
    assert effects["removed"].keeps_object
    assert report.to_dict()["since"]["commit"] == report.since.commit


@pytest.mark.parametrize(
    ("name", "defaults"), [("analyse", ANALYSE_DEFAULTS), ("load", LOAD_DEFAULTS)]
)
def test_function_has_its_keywords(name, defaults):
    parameters = inspect.signature(getattr(tfoverride, name)).parameters
    assert next(iter(parameters)) == "directory"
    assert {keyword: parameters[keyword].default for keyword in defaults} == defaults


def test_python_names_and_exceptions(modules):
    names = {*FIELDS, "Report", "LoadError", "UsageError", "analyse", "load"}
    assert names <= set(tfoverride.__all__)
    assert re.fullmatch(r"\d+\.\d+\.\d+", tfoverride.__version__)
    assert issubclass(tfoverride.LoadError, ValueError)
    assert tfoverride.load("clean")["locals"][0]["a"] == 2
    with pytest.raises(tfoverride.LoadError):
        tfoverride.load("broken")
    with pytest.raises(tfoverride.UsageError):
        tfoverride.analyse("nowhere")


def test_hook_ids():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    ids = {hook["id"] for hook in hooks}
    assert ids >= {"tfoverride-check", "tfoverride-preview", "tfoverride-annotate"}


ANNOTATED = """\
# tfoverride: overridden by a_override.tf, "my file_override.tf"
# tflint-ignore: some_rule
variable "size" {}

locals {
  # tfoverride: overridden by a_override.tf
  zones = 1
}
"""


def test_stored_annotate_comments_are_up_to_date_and_can_be_removed(module, run):
    main = (
        module(
            {
                "main.tf": ANNOTATED,
                "a_override.tf": 'variable "size" { default = 1 }\nlocals { zones = 2 }\n',
                "my file_override.tf": 'variable "size" { type = number }\n',
            }
        )
        / "main.tf"
    )
    assert run("annotate", "--check") == (0, "", "")
    assert run("annotate", "--remove").status == 0
    assert main.read_text() == re.sub(r".*overridden by.*\n", "", ANNOTATED)


@pytest.mark.parametrize(
    "line",
    [
        "{argument} # tfoverride:ignore lost-keys",
        "{argument} // tfoverride:ignore lost-keys",
        "#tfoverride:ignore lost-keys\n{argument}",
        "# tfoverride:ignore lost-keys the sandbox has no owner\n{argument}",
        "# tfoverride:ignore lost-keys (agreed with the owner)\n{argument}",
        "# tfoverride:ignore shadowed , lost-keys\n{argument}",
        "# tfoverride:ignore lost-keys\n# another comment\n{argument}",
        "# tfoverride:ignore lost-keys(Owner)\n{argument}",
        "{argument} # tfoverride:ignore lost-keys(Owner, Role) staging has no owner",
    ],
)
def test_stored_ignore_comment_accepts_its_finding(line, modules, run):
    argument = 'input = { Name = "a" }'
    Path("override.tf").write_text(LOSES_A_KEY.replace(argument, line.format(argument=argument)))
    result = run("check", "--format", "json")
    assert (result.status, result.json["diagnostics"]) == (0, [])


@pytest.mark.parametrize(("accepted", "lost"), [("Owner", [["Role"]]), ("Owner, Role", [])])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("override.tf", 'locals {\n  tags = { Name = "a" } # COMMENT\n}\n'),
        ("override.tf.json", '{"locals": {"//": "COMMENT", "tags": {"Name": "a"}}}'),
    ],
)
def test_stored_comment_accepts_only_the_losses_that_it_names(
    name, text, accepted, lost, module, run
):
    module(
        {
            "main.tf": 'locals { tags = { Name = "a", Owner = "b", Role = "c" } }\n',
            name: text.replace("COMMENT", f"tfoverride:ignore lost-keys({accepted})"),
        }
    )
    found = run("check", "--format", "json").json["diagnostics"]
    assert [each["lost"] for each in found] == lost
