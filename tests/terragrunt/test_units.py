"""Terragrunt units: what is laid over the source, what stays unknown, and what is never done."""

import subprocess
from pathlib import Path

import pytest

from tests.conformance.terragrunt import (
    EXPECTED,
    NEED_A_DOWNLOAD,
    committed_project,
    differences,
    unit_of,
)
from tests.test_architecture import loaded_by

APP = {
    "modules/app/main.tf": """\
        variable "name" { default = "unset" }
        variable "size" { default = 1 }
        resource "terraform_data" "app" { input = "standard" }
    """,
}
SOURCE = 'terraform { source = "../modules//app" }\n'
REMOTE = 'terraform { source = "git::https://example.com/modules.git//app?ref=v1" }\n'
OVERRIDE = 'resource "terraform_data" "app" { input = "large" }\n'
CACHE = "unit/.terragrunt-cache/a/b"


@pytest.fixture
def unit(module):
    def write(configuration, files=None):
        top = module({**APP, "unit/terragrunt.hcl": configuration, **(files or {})})
        subprocess.run(["git", "init", "-q"], check=True)
        return top

    return write


@pytest.fixture
def values(run):
    def evaluate(*expressions):
        results = run("eval", *expressions, "--format", "json", cwd="unit").json["results"]
        return ["unknown" if each.get("unknown") else each["value"] for each in results]

    return evaluate


@pytest.fixture
def findings(run):
    def check():
        result = run("check", "unit", "--notes", "--ignore=untracked-override", "--format=json")
        return [(each["code"], each["file"], each["line"]) for each in result.json["diagnostics"]]

    return check


def generate(contents, path="a_override.tf", more=""):
    head = f'generate "{path}" {{\n path = "{path}"\n if_exists = "overwrite"\n'
    return f"{head} contents = {contents}\n{more}\n}}\n"


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - NEED_A_DOWNLOAD))
def test_unit_gives_what_terragrunt_planned(name, tmp_path):
    directory = unit_of(committed_project(tmp_path), name)
    assert differences(directory, EXPECTED[name], "terraform") == []


@pytest.mark.parametrize(
    "expression",
    [
        'run_cmd("touch", "ran")',
        'get_env("HOME", "a default")',
        'try(get_aws_account_id(), "a fallback")',
        "dependency.vpc.outputs.id",
        "local.undeclared",
        'file("../../outside.txt")',
        'read_terragrunt_config("terragrunt.hcl").inputs.name',
        'read_terragrunt_config("../../outside.hcl", "a default")',
    ],
)
def test_unknown_input_spoils_no_other(expression, unit, values):
    top = unit(SOURCE + f"inputs = {{\n name = {expression}\n size = 2\n}}")
    (top.parent / "outside.txt").write_text("private")
    assert values("var.name", "var.size") == ["unknown", "2"]
    assert not list(top.rglob("ran"))


def test_unknown_names_of_inputs_make_defaults_unknown(unit, values):
    unit(SOURCE + "inputs = merge(dependency.vpc.outputs, { size = 2 })")
    assert values("var.name", "var.size") == ["unknown", "2"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("get_path_from_repo_root()", "unit"),
        ("get_path_to_repo_root()", ".."),
        ("path_relative_from_include()", ".."),
        ('path_relative_to_include("root")', "unit"),
        ("get_repo_root(1)", "unknown"),
        ('find_in_parent_folders("none.hcl", "fallback")', "fallback"),
        ('read_terragrunt_config("none.hcl", "default")', "default"),
        ('jsondecode(read_tfvars_file("a.tfvars")).name', "from a"),
        ("include.root.remote_state.backend", "local"),
        ("include.root.generate.shared.path", "shared"),
    ],
)
def test_terragrunts_own_functions_and_names(expression, value, unit, values):
    root = 'remote_state { backend = "local" }\n' + generate('""', "shared")
    include = 'include "root" { path = "../root.hcl" }\n'
    files = {"root.hcl": root, "unit/a.tfvars": 'name = "from a"'}
    unit(f"{SOURCE}{include}inputs = {{ name = {expression} }}", files)
    assert values("var.name") == [value]


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ('arguments = ["-var", "name=b"]', "b"),
        ('arguments = ["-var-file=a.tfvars"]', "from a"),
        ('optional_var_files = ["none.tfvars", "a.tfvars"]', "from a"),
        ('required_var_files = ["none.tfvars"]', "unknown"),
        ('arguments = [get_env("A")]', "unknown"),
        ('env_vars = { TF_VAR_name = "b" }', "unknown"),
    ],
)
def test_extra_arguments_set_variables(setting, name, unit, values):
    block = f'extra_arguments "a" {{\n commands = ["plan"]\n {setting}\n}}'
    source = 'source = "../modules//app"'
    unit(f"terraform {{\n {source}\n {block}\n}}", {"unit/a.tfvars": 'name = "from a"'})
    assert values("var.name") == [name]


@pytest.mark.parametrize(
    "configuration",
    [
        'generate = read_terragrunt_config("../common.hcl").generate',
        f"locals {{\n text = <<T\n{OVERRIDE}T\n}}\n" + generate("local.text"),
        generate(f'(true ? <<T\n{OVERRIDE}T\n : "")'),
    ],
)
def test_generated_text_may_be_written_elsewhere(configuration, unit, values):
    unit(SOURCE + configuration, {"common.hcl": generate(f"<<T\n{OVERRIDE}T")})
    assert values("terraform_data.app.input") == ["large"]


def test_environment_beats_inputs(unit, values, monkeypatch):
    unit(SOURCE + 'inputs = { name = "unit" }')
    monkeypatch.setenv("TF_VAR_name", "environment")
    assert values("var.name") == ["environment"]


def test_a_link_in_the_unit_does_not_widen_what_is_read(unit, values):
    top = unit(SOURCE)
    (top.parent / "private.txt").write_text("private")
    (top / "unit/link.txt").symlink_to(top.parent / "private.txt")
    assert values('file("link.txt")') == ["unknown"]


def test_unknown_part_of_a_generated_file_leaves_the_rest(unit, values, findings):
    contents = """<<TEXT
resource "terraform_data" "app" {
  input = { a = "x-${get_env("A")}", b = ${dependency.db.outputs.port}, c = "${1 + 1}" }
}
TEXT"""
    unit(SOURCE + generate(contents))
    parts = [f"terraform_data.app.input.{key}" for key in "abc"]
    assert values(*parts) == ["unknown", "unknown", "2"]
    assert findings() == []


@pytest.mark.parametrize(
    "block",
    [
        generate('get_env("TEXT")', "more.tf"),
        generate('"variable \\"more\\" { default = \\"${get_env("A")}\\" }"', "more.tf"),
        generate('"locals { more = 1 }"', "more.tf", 'disable = get_env("OFF") == "1"'),
        "locals {\n a = <<T\n${local.a}\nT\n}\n" + generate("local.a", "more.tf"),
        'include { path = get_env("ROOT") }',
    ],
)
def test_missing_base_is_no_error_where_a_part_is_unknown(block, unit, findings):
    unit(SOURCE + block, {"unit/override.tf": "locals { more = 2 }"})
    assert [code for code, _, _ in findings()] == ["base-unavailable"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("contents", "place"),
    [
        ("<<-T\n  # a\n  locals { no = 1 }\n  T", ("unit/terragrunt.hcl", 7)),
        ('<<T\n${"#\\n#\\n#"}\nlocals { no = ${1} }\nT', ("unit/terragrunt.hcl", 7)),
        ('"#\\nlocals { no = 1 }"', ("unit/terragrunt.hcl", 5)),
        ('file("text.txt")', ("unit/text.txt", 3)),
        ('templatefile("text.txt", {})', ("unit/text.txt", 3)),
    ],
)
def test_place_in_a_generated_file_is_where_the_user_edits(
    contents, place, line_end, unit, findings
):
    configuration = (SOURCE + generate(contents)).replace("\n", line_end).encode()
    unit(configuration, {"unit/text.txt": "\n\nlocals { no = 1 }\n"})
    assert findings() == [("missing-base", *place)]


def test_generated_backend_is_the_base_of_an_override(unit, run):
    remote_state = """remote_state {
      backend  = "s3"
      generate = { path = "backend.tf", if_exists = "overwrite" }
      config   = {
        bucket                 = "a"
        key                    = "b"
        skip_bucket_versioning = true
      }
    }
    """
    override = 'terraform {\n backend "s3" { bucket = "c" }\n}'
    unit(SOURCE + remote_state, {"unit/override.tf": override})
    (found,) = run("check", "unit", "--format", "json").json["diagnostics"]
    assert found["code"] == "lost-backend-settings"
    assert [(each["file"], each["line"]) for each in found["related"]] == [
        ("unit/terragrunt.hcl", 7)
    ]


def test_remote_source_is_read_from_the_cache_without_leftovers(unit, values, findings):
    files = {
        f"{CACHE}/app/main.tf": APP["modules/app/main.tf"],
        f"{CACHE}/app/old.tf": "# Generated by Terragrunt. Sig: nIlQXj57tbuaRZEa\nbroken",
        f"{CACHE}/app/z_override.tf": OVERRIDE.replace("large", "deleted since"),
        f"{CACHE}/app/.terragrunt-module-manifest": b"\x01/old/place/b/app/z_override.tf\0",
        f"{CACHE}/.terragrunt-source-version": "vN4PpUkEyKNU3wFbbsRUcBD8YLI",
        "unit/override.tf": OVERRIDE,
    }
    unit(REMOTE, files)
    assert (values("terraform_data.app.input"), findings()) == (["large"], [])
    unit(REMOTE.replace("v1", "v2"))
    assert findings() == [("base-unavailable", "unit/override.tf", 1)]


def test_without_its_base_a_unit_has_no_values_and_no_merge(unit, run, values):
    unit(REMOTE, {"unit/override.tf": OVERRIDE})
    assert values("var.name") == ["unknown"]
    assert run("preview", "unit").status == 0
    assert "0 instances" not in run("explain", "terraform_data.app", "unit").out
    result = run("merge", "unit")
    assert (result.status, result.out) == (2, "")
    assert "the base is not available" in result.err


def test_applies_to_stands_in_for_a_remote_source(unit, values):
    settings = '[[module]]\npath = "unit"\napplies-to = "modules/app"'
    unit(REMOTE + 'inputs = { name = "a" }', {".tfoverride.toml": settings})
    assert values("var.name", "var.size") == ["a", 1]


def test_merge_out_writes_the_working_directory(unit, run):
    files = {"unit/override.tf": OVERRIDE, "unit/data/a.txt": "a", "unit/.hidden": ""}
    known = generate('"b"', "b.txt", "disable_signature = true")
    unit(SOURCE + known + generate('get_env("C")', "c.txt"), files)
    result = run("merge", "unit", "--out", "out")
    assert result.status == 0 and "left out c.txt" in result.err
    written = {p.as_posix(): p.read_text() for p in Path("out").rglob("*") if p.is_file()}
    assert '"large"' in written.pop("out/main.tf")
    assert written == {"out/data/a.txt": "a", "out/b.txt": "b"}


def test_annotate_and_patch_leave_shared_and_generated_files_alone(unit, run):
    files = {
        "unit/own.tf": "locals { a = 1 }\n",
        "unit/override.tf": OVERRIDE + "locals {\n a = 2\n b = 2\n}\n",
    }
    top = unit(SOURCE + generate('"locals { b = 1 }"', "b.tf"), files)
    subprocess.run(["git", "add", "."], check=True)
    assert run("annotate", "-r").status == 0
    changed = subprocess.run(
        ["git", "diff", "--name-only"], capture_output=True, text=True, cwd=top
    )
    assert changed.stdout == "unit/own.tf\n"
    result = run("merge", "--patch", "unit")
    assert (result.status, result.out) == (1, "")


def test_an_ordinary_module_does_not_load_the_readers_of_settings_and_units(module):
    module({"main.tf": "locals { a = 1 }", "override.tf": "locals { a = 2 }"})
    loaded = loaded_by("check")
    assert "tfoverride.pipeline" in loaded
    assert not loaded & {"tomllib", "tfoverride.terragrunt.config"}


@pytest.mark.parametrize(
    ("name", "status"), [("a_override.tf", 1), ("m_override.tf", 1), ("z_override.tf", 0)]
)
def test_patch_of_a_source_must_not_change_its_units(name, status, unit, run):
    own = "" if name == "m_override.tf" else OVERRIDE.replace("large", "own")
    unit(SOURCE, {"modules/app/m_override.tf": OVERRIDE, f"unit/{name}": own})
    result = run("merge", "--patch", "modules/app")
    assert (result.status, "merge unit differently" in result.err) == (status, bool(status))


GENERATES = """\
generate "size" {
  path      = "a_override.tf"
  if_exists = "overwrite"
  contents  = <<-EOT
    variable "size" { default = 3 }
    resource "terraform_data" "app" {
      input = "large"
    }
  EOT
}
"""


@pytest.mark.parametrize(
    ("line", "address", "settings"),
    [(5, "var.size", ["default"]), (7, "resource.terraform_data.app", ["input"])],
)
def test_explain_takes_a_line_that_a_unit_generates(line, address, settings, unit, run):
    unit(GENERATES + SOURCE)
    block = run("explain", f"unit/terragrunt.hcl:{line}", "--format=json").json["block"]
    assert (block["address"], [each["name"] for each in block["settings"]]) == (address, settings)


def test_explain_takes_a_line_of_an_included_file_with_its_unit(unit, run):
    include = 'include "root" { path = "../root.hcl" }\n'
    unit(include + SOURCE, {"root.hcl": GENERATES})
    assert '"large"' in run("explain", "root.hcl:7", "unit").out
    alone = run("explain", "root.hcl:7")
    assert alone.status == 2 and "give the unit's directory" in alone.words


def test_explain_says_when_a_line_of_a_unit_generates_nothing(unit, run):
    unit(GENERATES + SOURCE)
    result = run("explain", "unit/terragrunt.hcl:11")
    assert result.status == 2 and "unit/terragrunt.hcl:11 generates nothing" in result.words


def encrypted(encryption):
    return f"""{SOURCE}
        remote_state {{
          backend    = "local"
          generate   = {{ path = "backend.tf", if_exists = "overwrite" }}
          config     = {{ path = "state" }}
          encryption = {encryption}
        }}
    """


@pytest.mark.parametrize("passphrase", ['"canary-of-enough-length"', 'get_env("KEY")'])
def test_a_merged_unit_still_encrypts_its_state(unit, run, findings, passphrase):
    settings = f'{{ key_provider = "pbkdf2", passphrase = {passphrase} }}'
    unit(encrypted(settings), {"unit/override.tf": OVERRIDE})
    merged = run("merge", "unit").words
    assert 'key_provider "pbkdf2" "default" { passphrase = ' in merged
    assert "state { method = method.aes_gcm.default }" in merged
    assert findings() == []
    assert "canary" not in run("explain", "terraform", "unit").words


def test_a_unit_whose_encryption_is_unknown_is_not_merged(unit, run):
    unit(encrypted("dependency.keys.outputs.encryption"))
    assert run("merge", "unit")[:2] == (2, "")
