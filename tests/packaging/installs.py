"""Installing as users do. These need the package index, so only `make packaging` runs them."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def call(*command, cwd=None, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def environment(path, *requirements):
    call(sys.executable, "-m", "venv", path)
    programs = path / ("Scripts" if os.name == "nt" else "bin")
    call(programs / "python", "-m", "pip", "install", "--quiet", *requirements)
    return programs


def assert_works(programs, directory):
    shutil.copytree(ROOT / "examples", directory)
    assert "2 to replace" in call(programs / "tfoverride", "preview", "vpc", cwd=directory)
    assert "lost-keys" in call(programs / "python", "-m", "tfoverride", "rules", cwd=directory)
    # Only the provider index knows this, so its data files were installed.
    unset = ["eval", "random_pet.x.prefix == null"]
    (directory / "main.tf").write_text('resource "random_pet" "x" {}')
    assert call(programs / "tfoverride", *unset, cwd=directory).strip() == "true"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The last commit, away from this checkout's build files."""
    path = tmp_path_factory.mktemp("clone")
    call("git", "clone", "--quiet", ROOT, path)
    return path


@pytest.fixture(scope="module")
def newest(clone):
    """What a plain install takes today, indirect dependencies included, as `name==version`."""
    required = tomllib.loads((clone / "pyproject.toml").read_text())["project"]["dependencies"]
    dry_run = ["install", "--quiet", "--dry-run", "--ignore-installed", "--report=-"]
    report = json.loads(call(sys.executable, "-m", "pip", *dry_run, *required))
    packages = [package["metadata"] for package in report["install"]]
    assert len(packages) > len(required)
    pinned = [f"{package['name']}=={package['version']}" for package in packages]
    # pip reads markers for this machine, and click asks for colorama only on Windows.
    return [*pinned, "colorama"]


def test_wheel_works_with_the_lowest_dependencies(clone, tmp_path):
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path / "dist", clone)
    (wheel,) = (tmp_path / "dist").iterdir()
    project = tomllib.loads((clone / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    bounds = project["dependencies"] + extras["rsa"] + extras["lsp"]
    lowest = [bound.replace(">=", "==") for bound in bounds]
    for_tests = ["pytest", "pytest-xdist", "hypothesis", "pygohcl"]
    programs = environment(tmp_path / "env", wheel, *lowest, *for_tests)
    assert_works(programs, tmp_path / "elsewhere")
    assert list((tmp_path / "env").rglob("tfoverride/py.typed"))
    # Without the source beside them, the tests can only reach the wheel.
    shutil.copytree(
        clone,
        tmp_path / "suite",
        symlinks=True,
        ignore=shutil.ignore_patterns("tfoverride*", "build"),
    )
    skipped = ["--ignore=tests/cli/test_hook.py", "--ignore=tests/hardening"]
    call(programs / "python", "-m", "pytest", "-q", "-n", "auto", *skipped, cwd=tmp_path / "suite")


PLATFORMS = [
    ["musllinux_1_2_x86_64", "musllinux_1_1_x86_64"],
    ["musllinux_1_2_aarch64", "musllinux_1_1_aarch64"],
    ["macosx_13_0_x86_64"],
    ["macosx_13_0_arm64"],
    ["win_amd64"],
]


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("tags", PLATFORMS, ids=lambda tags: tags[0])
def test_the_newest_of_every_required_dependency_has_a_wheel(tags, python, newest, tmp_path):
    """The versions are pinned, since pip would otherwise fall back on an old one with a wheel."""
    platforms = [f"--platform={tag}" for tag in tags]
    download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", "-d", tmp_path]
    call(*download, *platforms, f"--python-version={python}", *newest)
    assert len(list(tmp_path.glob("*.whl"))) >= len(newest)


def test_git_url_installs(clone, tmp_path):
    assert_works(environment(tmp_path / "env", f"git+{clone.as_uri()}"), tmp_path / "elsewhere")


def test_pre_commit_installs_and_runs_the_hook(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    user = shutil.copytree(ROOT / "examples/vpc", tmp_path / "user")
    call("git", "init", cwd=user)
    call("git", "add", ".", cwd=user)
    command = [sys.executable, "-m", "pre_commit", "try-repo", clone, "tfoverride-check"]
    assert "warning[lost-keys]" in call(*command, cwd=user, status=1)
