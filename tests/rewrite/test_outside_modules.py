"""What `merge --out` takes from a module outside DIR."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.conformance.product import run

REPOSITORY = {
    "examples/one/main.tf": 'module "m" { source = "../.." }\n',
    "override.tf": "locals { a = 2 }\n",
    ".gitignore": "*.key\n",
    ".env": "",
    "README.md": "",
    "policy.json": "{}",
    "t/a.tpl": "a",
    "t/b.tpl": "b",
    "t/outer.txt": '${file("${directory}/README.md")}',
    "t/private.key": "",
    "envs/dev/terraform.tfvars": "",
    "envs/prod/terraform.tfvars": "",
}


@pytest.fixture
def copied(write):
    """Flatten the example, with one more expression in the module around it."""

    def flatten(expression):
        base = f'locals {{\n  a = 1\n  b = {expression}\n}}\nvariable "x" {{ default = "dev" }}\n'
        write({f"repo/{name}": text for name, text in (REPOSITORY | {"main.tf": base}).items()})
        subprocess.run(["git", "init", "-q", "repo"], check=True)
        done = run("merge", "repo/examples/one", "--out", "flat")
        assert done.status == 0, done.errors
        top = Path("flat/outside_modules/repo")
        names = {path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file()}
        return sorted(names - {"main.tf"}), done.errors

    return flatten


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ("0", []),
        ('file("${path.module}/policy.json")', ["policy.json"]),
        ('file("${path.module}/t/private.key")', ["t/private.key"]),
        ('"${abspath(path.module)}/./policy.json"', ["policy.json"]),
        ('"${path.module}/t"', ["t/a.tpl", "t/b.tpl", "t/outer.txt"]),
        ('"${path.module}/t/${var.x}.tpl"', ["t/a.tpl", "t/b.tpl"]),
        ('fileset(path.module, "t/*.tpl")', ["t/a.tpl", "t/b.tpl"]),
        ('file("${path.module}/envs/${var.x}/terraform.tfvars")', ["envs/dev/terraform.tfvars"]),
        ('file("../../policy.json")', ["policy.json"]),
    ],
)
def test_only_the_files_that_it_reads_are_copied(copied, expression, names):
    found, errors = copied(expression)
    assert found == names
    assert "note" not in errors


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ('file(format("%s/policy.json", path.module))', ["policy.json"]),
        ('"${path.module}/${var.x}"', []),
        (
            'templatefile("${path.module}/t/outer.txt", { directory = path.module })',
            ["README.md", "t/outer.txt"],
        ),
    ],
)
def test_a_path_that_could_be_any_file_brings_what_is_read_and_a_note(copied, expression, names):
    found, errors = copied(expression)
    assert found == names
    assert "note: repo/main.tf:3: this path may stand for any file" in errors


def test_a_path_into_what_is_not_copied_leads_to_the_original(write):
    root = 'module "m" { source = "../m" }\nlocals { b = "${path.module}/../m/data" }\n'
    write({"app/main.tf": root, "m/main.tf": "", "m/override.tf": "", "m/data": ""})
    run("merge", "app", "--out", "deep/flat")
    assert '"${path.module}/../../m/data"' in Path("deep/flat/main.tf").read_text()


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_what_comes_from_outside_the_repository_is_named(write):
    write({"repo/main.tf": 'module "m" { source = "../m" }\n', "private.tf": "locals { p = 1 }"})
    write({"m/main.tf": 'locals { a = "${path.module}/data" }', "m/override.tf": "", "m/data": ""})
    os.symlink("../private.tf", "repo/link.tf")
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    notes = run("merge", "repo", "--out", "flat").errors.splitlines()[1:]
    names = ["m/data", "m/main.tf", "m/override.tf", "private.tf"]
    assert notes == [f"note: took {name} from outside the repository" for name in names]


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_a_file_from_a_private_directory_stays_private(copied):
    os.makedirs("repo/t", 0o700)
    copied('file("${path.module}/t/a.tpl")')
    assert os.stat("flat/outside_modules/repo/t/a.tpl").st_mode & 0o077 == 0
