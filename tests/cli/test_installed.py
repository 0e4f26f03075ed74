"""What `init` has installed is read as a local child is, and never written."""

import json
import subprocess

import pytest

COPY = ".terraform/modules/m"
CHILD = 'variable "n" { default = 1 }\nresource "terraform_data" "x" { count = var.n }\n'
OVERRIDE = 'variable "n" { default = 2 }\n'
CALL = 'module "m" {\n  source  = "acme/m/aws"\n  version = "1.0.0"\n}\n'


def manifest(*records):
    keys = ("Key", "Source", "Dir", "Version")
    return json.dumps({"Modules": [dict(zip(keys, each, strict=False)) for each in records]})


def installed(override=OVERRIDE, version="1.0.0"):
    record = ("m", "registry.terraform.io/acme/m/aws", COPY, version)
    files = {"main.tf": CALL, f"{COPY}/main.tf": CHILD}
    if override:
        files[f"{COPY}/override.tf"] = override
    return files | {".terraform/modules/modules.json": manifest(record)}


def codes(result):
    return [found["code"] for found in result.json["diagnostics"]]


def effects(run, *arguments):
    root = run("preview", "--format", "json", *arguments).json["modules"][0]
    return [effect["address"] for effect in root["effects"]]


def test_its_override_makes_check_judge_the_root(module, run):
    module(installed('variable "typo" { default = 2 }'))
    assert codes(run("check", "--format", "json")) == ["missing-base"]
    assert codes(run("check", "-r", "--format", "json")) == ["missing-base"]


def test_copy_of_another_version_is_not_read(module, run):
    module(installed('variable "typo" { default = 2 }', version="0.9.0"))
    assert codes(run("check", "--format", "json")) == []


def test_module_with_no_override_is_explained_but_not_listed(module, run):
    module(installed(override=None) | {"override.tf": 'module "m" { n = 3 }'})
    assert [each["path"] for each in run("preview", "--format", "json").json["modules"]] == ["."]
    assert "Value: 3" in run("explain", "module.m.var.n").out


def test_git_is_not_asked_about_it(module, run):
    module(installed() | {f"{COPY}/overrides.tf": ""})
    subprocess.run(["git", "init", "-q"], check=True)
    assert codes(run("check", "--notes", "--format", "json")) == []


def test_remote_call_of_a_local_child_that_is_called_twice(module, run):
    files = {"wrap/main.tf": CALL, "main.tf": ""}
    records = []
    for name in ("a", "b"):
        copy = f".terraform/modules/{name}.m"
        files["main.tf"] += f'module "{name}" {{ source = "./wrap" }}\n'
        files |= {f"{copy}/main.tf": CHILD, f"{copy}/override.tf": OVERRIDE}
        records += [(name, "./wrap", "wrap"), (f"{name}.m", "acme/m/aws", copy, "1.0.0")]
    module(files | {".terraform/modules/modules.json": manifest(*records)})
    assert effects(run) == [f"module.{name}.module.m.terraform_data.x[1]" for name in "ab"]
    assert (
        "module.b.module.m.terraform_data.x[1]"
        in run("explain", "module.b.module.m.terraform_data.x").out
    )


@pytest.mark.parametrize("written", ["{}", "file://{}", "file::{}/"])
@pytest.mark.parametrize("is_link", [True, False])
def test_file_source_matches_its_path(written, is_link, module, run, tmp_path):
    library = tmp_path / "my lib"
    home = "my lib" if is_link else COPY
    record = ("m", library.as_uri(), COPY)
    module(
        {
            "main.tf": f'module "m" {{ source = "{written.format(library)}" }}',
            f"{home}/main.tf": CHILD,
            f"{home}/override.tf": OVERRIDE,
            ".terraform/modules/modules.json": manifest(record),
        }
    )
    if is_link:
        (tmp_path / COPY).symlink_to(library)
    assert effects(run) == ["module.m.terraform_data.x[1]"]
    assert run("merge", "--patch").out == ""


def test_link_to_another_place_than_the_source_is_not_followed(module, run, tmp_path):
    record = ("m", (tmp_path / "lib").as_uri(), COPY)
    module(
        {
            "main.tf": f'module "m" {{ source = "{tmp_path / "lib"}" }}',
            "other/main.tf": CHILD,
            "other/override.tf": OVERRIDE,
            ".terraform/modules/modules.json": manifest(record),
        }
    )
    (tmp_path / COPY).symlink_to(tmp_path / "other")
    assert effects(run) == []


@pytest.mark.parametrize("directory", [".", COPY])
def test_writers_leave_it_alone(directory, module, run):
    top = module(installed())
    assert run("annotate", "-r", directory).status == 0
    assert (top / COPY / "main.tf").read_text() == CHILD
    patch = run("merge", "--patch", directory)
    assert patch.out == ""
    assert "it is a downloaded copy" in patch.words


def test_export_leaves_it_behind(module, run):
    top = module(installed())
    assert "with 0 override files" in run("merge", "--out", "flat").words
    assert [path.name for path in (top / "flat").rglob("*.tf")] == ["main.tf"]


def test_both_revisions_share_the_installed_copy(module, run):
    top = module(installed() | {".gitignore": ".terraform"})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    assert effects(run, "--since", "HEAD") == []
    (top / "main.tf").write_text(CALL.replace("}", "n = 3\n}"))
    assert effects(run, "--since", "HEAD") == ["module.m.terraform_data.x[2]"]


def test_secret_that_is_passed_to_it_stays_masked(module, run):
    child = 'variable "v" { sensitive = true }\n'
    files = installed(override=None) | {f"{COPY}/main.tf": child}
    module(files | {"override.tf": 'module "m" { v = "canary" }'})
    assert "canary" not in run("preview").words
    assert "canary" in run("preview", "--show-secrets").words
