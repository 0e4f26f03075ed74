"""Every command that the docs show is run. `--update` rewrites the output that they show."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.picture import picture

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])


def fences(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def pages_with(*languages):
    chosen = [page for page in PAGES if fences(page, *languages)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A copy for the commands that write."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "tests/cases/reports", tmp_path / "tests/cases/reports")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("console")
def test_shown_output_is_real(page, clone, run, up_to_date):
    def replay(fence):
        transcript = ""
        for command in re.findall(r"^\$ (.*)", fence[1], re.M):
            program, *arguments = shlex.split(command)
            assert program == "tfoverride"
            result = run(*arguments)
            assert result.status in (0, 1), result.err
            transcript += f"$ {command}\n{result.out}{result.err}"
        return f"```console\n{transcript}```"

    text = page.read_text(encoding="utf-8")
    up_to_date(page, re.sub(r"^```console\n(.*?)^```$", replay, text, flags=re.M | re.S))


def test_commands_in_recipes_and_tables_run(clone, run, monkeypatch):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for step in ("init -q", "commit -q --allow-empty -m first", "branch origin/main"):
        subprocess.run([*git, *step.split()], check=True)
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD")
    commands = []
    for page in PAGES:
        for text in fences(page, "sh", "yaml"):
            commands += [
                (c, clone)
                for c in re.findall(r"(?m)(?:^ *|bin/|run: |- )tfoverride (\w[^>|&\n]*)", text)
            ]
    table = re.findall(r"(?m)^\| `tfoverride (.*?)`", (ROOT / "README.md").read_text("utf-8"))
    assert len(commands) >= 4 and len(table) == 7
    for command, directory in commands + [(c, clone / "examples/vpc") for c in table]:
        result = run(*shlex.split(os.path.expandvars(command)), cwd=directory)
        assert result.status in (0, 1), (command, result.err)


@pages_with("python")
def test_python_examples_run(page, clone, capsys):
    for code in fences(page, "python"):
        exec(code, {})
        assert "subnet_count" in capsys.readouterr().out


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_shell_completion_script_is_printed(shell, run, monkeypatch, capsys):
    assert f"_TFOVERRIDE_COMPLETE={shell}_source" in (ROOT / "docs/commands.md").read_text("utf-8")
    monkeypatch.setenv("_TFOVERRIDE_COMPLETE", f"{shell}_source")
    with pytest.raises(SystemExit) as stop:
        run()
    assert stop.value.code == 0
    assert f"{shell}_complete" in capsys.readouterr().out


def test_make_targets_in_the_docs_exist():
    named = {
        t for page in PAGES for t in re.findall(r"(?m)(?:`|^)make (\w+)", page.read_text("utf-8"))
    }
    assert named and named <= set(re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text()))


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = (text for text in fences(ROOT / "README.md", "sh") if "pytest" in text)
    assert command.strip() in (ROOT / ".ci/run").read_text()


def test_links_lead_to_files():
    for page in PAGES:
        prose = re.sub(r"(?ms)^```.*?^```$|`[^`]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_example_is_shown():
    shown = "".join(text for page in PAGES for text in fences(page, "console"))
    for example in ROOT.glob("examples/*/main.tf"):
        assert f"examples/{example.parent.name} preview" in shown


def test_rules_page_is_generated(run, up_to_date):
    up_to_date(ROOT / "docs/rules.md", run("rules", "--format", "markdown").out)


def test_picture_is_real_output(clone, run, up_to_date):
    output = run("-C", "examples/vpc", "preview", "--color", "always").out
    up_to_date(ROOT / "docs/preview.svg", picture("tfoverride -C examples/vpc preview", output))
