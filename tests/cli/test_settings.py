"""`.tfoverride.toml`: the stored format, precedence and the refusals."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import tfoverride
from tfoverride.roots import settings
from tfoverride.roots.changes import is_hook_input

TOP = Path(__file__).parents[2]
# Users' repositories hold such files. This sample must never change, and must keep its meaning.
VERSION_1 = """\
engine = "opentofu"
exclude = ["vendor/**"]
ignore = ["hidden-change"]
fail-on = "warning"
schema = "ci/schema.json"

[[module]]
path = "patches/*"
applies-to = "modules/app"
var-files = ["prod.tfvars"]
workspace = "prod"
ignore = ["lost-keys"]
"""
SCHEMA = {
    "format_version": "1.0",
    "provider_schemas": {
        "registry.terraform.io/hashicorp/acme": {
            "resource_schemas": {
                "acme_box": {"block": {"attributes": {"size": {"type": "number"}}}}
            }
        }
    },
}
LOSS = {
    "app/main.tf": "locals { tags = { a = 1, b = 2 } }",
    "app/override.tf": "locals { tags = { a = 2 } }",
}


def codes(result):
    return [found["code"] for found in result.json["diagnostics"]]


def evaluated(run, directory, expression, *options):
    result = run("-C", directory, "eval", expression, "--format", "json", *options)
    return result.json["results"][0]["value"]


def test_version_1_keeps_its_meaning(module, run):
    module(
        {
            ".tfoverride.toml": VERSION_1,
            "ci/schema.json": json.dumps(SCHEMA),
            "prod.tfvars": "size = 4",
            "vendor/x/override.tf": "locals { nothing = 1 }",
            "patches/big/override.tf": """
                locals { tags = { a = "${terraform.workspace}-${var.size}" } }
                resource "acme_box" "a" { size = 2 }
            """,
            "modules/app/main.tf": """
                variable "size" {}
                locals { tags = { a = "", b = "" } }
                output "a" { value = local.tags.a }
                resource "acme_box" "a" {
                  size = 1
                  lifecycle { ignore_changes = [size] }
                }
            """,
        }
    )
    assert codes(run("check", "-r", "--format", "json")) == []
    assert codes(run("check", "-r", "--format", "json", "--no-config")) == ["missing-base"] * 3
    (patch,) = run("preview", "patches/big", "--format", "json").json["modules"]
    assert (patch["path"], patch["engine"]) == ("patches/big", "opentofu")
    effects = {effect["address"]: effect["arguments"] for effect in patch["effects"]}
    assert effects["output.a"] == {"value": {"before": "", "after": "prod-4"}}
    Path("patches/big/override.tf").write_text('resource "acme_box" "a" { sise = 2 }')
    assert codes(run("check", "patches/big", "--format", "json")) == ["unknown-argument"]


def test_the_page_shows_version_1():
    assert VERSION_1 in (TOP / "docs/settings.md").read_text(encoding="utf-8")


def test_command_line_beats_environment_beats_later_table_beats_top(module, run, monkeypatch):
    settings = """
        engine = "terraform"
        [[module]]
        path = "**"
        workspace = "first"
        var-files = ["first.tfvars"]
        [[module]]
        path = "ap?"
        engine = "opentofu"
        workspace = "second"
        var-files = ["second.tfvars"]
    """
    main = 'variable "a" { default = 0 }\nvariable "b" { default = 0 }'
    files = {"first.tfvars": "a = 1\nb = 1", "second.tfvars": "a = 2"}
    top = module({".tfoverride.toml": settings, "app/main.tf": main, "db/main.tf": main, **files})
    subprocess.run(["git", "init", "-q"], check=True)

    def engine(*options):
        return run("preview", "app", "--format", "json", *options).json["modules"][0]["engine"]

    everything = "[terraform.workspace, var.a, var.b]"
    assert evaluated(run, top / "db", everything) == ["first", 1, 1]
    assert evaluated(run, top / "app", everything) == ["second", 2, 0]
    assert engine() == "opentofu"
    monkeypatch.setenv("TF_WORKSPACE", "mine")
    monkeypatch.setenv("TFOVERRIDE_ENGINE", "terraform")
    assert evaluated(run, top / "app", everything, "--var", "a=3") == ["mine", "3", 0]
    assert (engine(), engine("--engine", "opentofu")) == ("terraform", "opentofu")


def test_only_the_nearest_file_applies(module, run):
    module({**LOSS, ".tfoverride.toml": 'ignore = ["lost-keys"]'})
    assert run("check", "app").status == 0
    module({"app/.tfoverride.toml": ""})
    assert run("check", "app").status == 1


def test_the_search_ends_at_the_top_of_the_repository(module, run):
    module({**LOSS, ".tfoverride.toml": 'ignore = ["lost-keys"]'})
    subprocess.run(["git", "init", "-q", "app"], check=True)
    assert run("check", "app").status == 1


def test_a_table_ignores_in_its_module_when_a_caller_is_judged(module, run):
    module({**LOSS, "main.tf": 'module "app" { source = "./app" }'})
    assert run("check").status == 1
    module({".tfoverride.toml": '[[module]]\npath = "app"\nignore = ["lost-keys"]'})
    assert run("check").status == 0


def test_each_root_has_its_own_threshold(module, run):
    other = {name.replace("app", "db"): text for name, text in LOSS.items()}
    module({**LOSS, **other, "app/.tfoverride.toml": 'fail-on = "error"'})
    assert (run("check", "app").status, run("check", "app", "db").status) == (0, 1)
    assert run("check", "app", "--fail-on", "warning").status == 1


def test_fail_on_note_shows_notes(module, run):
    files = {"main.tf": 'variable "a" { sensitive = true }', ".tfoverride.toml": 'fail-on = "note"'}
    module({**files, "override.tf": 'variable "a" { sensitive = false }'})
    result = run("check", "--format", "json")
    assert (result.status, codes(result)) == (1, ["guard-off"])


@pytest.mark.parametrize(
    ("pattern", "is_excluded"),
    [
        ("a/**", True),
        ("a", True),
        ("./a/b/", True),
        ("**/c", True),
        ("*/*/c", True),
        ("*/c", False),
        ("b", False),
        ("a/b/c/d", False),
    ],
)
def test_exclude(pattern, is_excluded, module, run):
    module(
        {".tfoverride.toml": f'exclude = ["{pattern}"]', "a/b/c/override.tf": "locals { a = 1 }"}
    )
    assert run("check", "-r").status == (0 if is_excluded else 1)
    assert run("check", "a/b/c").status == 1


def test_the_python_api_reads_the_settings(module):
    module({**LOSS, ".tfoverride.toml": 'ignore = ["lost-keys"]'})
    assert tfoverride.analyse("app").diagnostics == ()
    assert len(tfoverride.analyse("app", no_config=True).diagnostics) == 1


def test_a_patch_is_never_written_into_its_module(module, run):
    settings = '[[module]]\npath = "patch"\napplies-to = "app"'
    base = "locals { a = 1 }\n"
    module({".tfoverride.toml": settings, "app/main.tf": base, "patch/override.tf": base})
    assert run("annotate", "-r").status == 0
    assert Path("app/main.tf").read_text() == base
    result = run("merge", "--patch", "patch")
    assert (result.status, result.out) == (1, "")


def test_a_file_from_windows_is_read(module, run):
    module({**LOSS, ".tfoverride.toml": b'\xef\xbb\xbf# a\r\nignore = ["lost-keys"]\r\n'})
    assert run("check", "app").status == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("\nexlude = []", ":2: `exlude` is not a setting; did you mean `exclude`?"),
        ('engine = "opentufo"', ":1: `engine` cannot be `opentufo`; did you mean `opentofu`?"),
        ('ignore = "lost-keys"', ":1: `ignore` must be a list of strings"),
        ('ignore = ["lost-kyes"]', ":1: there is no rule or check `lost-kyes`; did you mean"),
        ("fail-on = 1", ":1: `fail-on` must be a string"),
        ("show-secrets = true", ":1: `show-secrets` can be given only on the command line"),
        ('allow-read = ["/"]', ":1: `allow-read` can be given only on the command line"),
        ('workspace = "a"', ":1: `workspace` belongs in a `[[module]]` table"),
        ('[module]\npath = "a"', ":1: `module` must be a list of tables"),
        ('[[module]]\npath = "a"\n[[module]]\nignore = []', ":3: `path` is missing"),
        ('[[module]]\npath = "a"\n[[module]]\npath = 1', ":4: `path` must be a string"),
        ('[[module]]\npath = "a"\nexclude = []', ":3: `exclude` belongs at the top"),
        ('module = [{ path = "a", var_files = [] }]', ": `var_files` is not a setting; did you"),
        ('schema = "../x.json"', ":1: `schema` names ../x.json, which is outside the repository"),
        ('schema = "outside/x.json"', ":1: `schema` names outside/x.json, which is outside"),
        ('schema = ".git/config"', ":1: `schema` names .git/config, and files inside .git"),
        ('schema = "x.json"', ":1: `schema` names x.json, which is no file"),
        ('schema = "app/main.tf"', ":1: `schema` names app/main.tf: not JSON"),
        ('[[module]]\npath = "app"\napplies-to = "b"', ":3: `applies-to` names b, which is no"),
        ("engine = ", ": it is not valid TOML: Invalid value"),
        ('engine = "a"'.encode("utf-16"), ": it is not UTF-8"),
    ],
)
def test_refusal(settings, message, module, run):
    top = module({**LOSS, ".tfoverride.toml": settings})
    (top / "outside").symlink_to(top.parent)
    result = run("check", "app")
    assert (result.status, result.out) == (2, "")
    assert f"error: .tfoverride.toml{message}" in result.err
    assert run("check", "app", "--no-config").status == 1


def test_ignoring_an_error_is_told_of_and_leaves_the_status_alone(module, run):
    module({"main.tf": "locals { a = 1 }", "override.tf": "locals { a = 2 }"})
    result = run("check", "--ignore", "missing-base")
    assert result.status == 0 and "errors cannot be ignored" in result.err
    assert run("check", "--ignore", "lost-keys").err == ""
    module({"override.tf": "locals { b = 2 }", ".tfoverride.toml": 'ignore = ["missing-base"]'})
    result = run("check")
    assert result.status == 1 and "errors cannot be ignored" in result.words


@pytest.mark.parametrize(
    "path",
    [
        "a/main.tf",
        "root.hcl",
        "a/.tfoverride.toml",
        "a.toml",
        ".terraform.lock.hcl",
        "a.tftest.hcl",
    ],
)
def test_we_know_which_files_the_hooks_are_passed(path):
    manifest = (TOP / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    pattern = re.search(r"files: &configuration (.*)", manifest)[1]
    assert is_hook_input(path) == bool(re.search(pattern, path))


ENVIRONMENT = '[[module]]\npath = "app"\n\n[module.environments.prod]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENVIRONMENT + 'var-file = ["a"]', ":5: `var-file` is not a setting; did you mean"),
        (ENVIRONMENT + 'engine = "opentofu"', ":5: `engine` belongs in a `[[module]]` table"),
        (ENVIRONMENT + 'var-files = ["none.tfvars"]', ":5: `var-files` names none.tfvars"),
        (ENVIRONMENT + 'var-files = ["../{name}.tfvars"]', "which is outside the repository"),
        ('[[module]]\npath = "app"\nenvironments = ["prod"]', ":3: `environments` must hold"),
    ],
)
def test_wrong_environment_is_refused(module, run, text, message):
    module({**LOSS, ".tfoverride.toml": text})
    result = run("check", "app")
    assert result.status == 2 and message in result.words


def test_a_file_of_an_environment_cannot_link_out_of_the_repository(module, run, tmp_path_factory):
    top = module({**LOSS, ".tfoverride.toml": ENVIRONMENT + 'var-files = ["{name}.tfvars"]'})
    outside = tmp_path_factory.mktemp("outside") / "any.tfvars"
    outside.write_text("a = 1")
    (top / "app.tfvars").symlink_to(outside)
    result = run("check", "app")
    assert result.status == 2 and "outside the repository" in result.words


def test_one_table_for_each_module_is_matched_once_for_each(module, run, monkeypatch):
    matches = []
    match = settings.glob_matches
    monkeypatch.setattr(settings, "glob_matches", lambda *a: matches.append(a) or match(*a))

    def matches_for(count):
        tables = "".join(
            f'[[module]]\npath = "m{n}"\nignore = ["lost-keys"]\n' for n in range(count)
        )
        files = {f"m{n}/{name[4:]}": text for n in range(count) for name, text in LOSS.items()}
        module({**files, ".tfoverride.toml": tables})
        matches.clear()
        assert run("check", "-r").status == 0
        return len(matches)

    # Worker processes, which start at eight roots, would keep their counts to themselves.
    assert 2 * matches_for(3) == matches_for(6) > 0
