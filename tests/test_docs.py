"""Every command that the docs show is run. `--update` rewrites the output that they show."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.picture import picture
from tests.sandbox import EXAMPLES, Sandbox

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
# The commands on these pages need a git repository, and each section starts with a fresh one.
WALKTHROUGHS = (ROOT / "docs/tasks.md", ROOT / "docs/since.md")
PAGES = sorted([README, *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])


def fences(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def pages_with(*languages, but=()):
    chosen = [page for page in PAGES if fences(page, *languages) and page not in but]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A copy for the commands that write."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", symlinks=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("console", but=(README, *WALKTHROUGHS))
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


@pytest.mark.parametrize("page", WALKTHROUGHS, ids=lambda page: page.name)
def test_walkthrough_goes_as_shown(page, tmp_path, up_to_date):
    sections = re.split(r"(?m)^(?=## )", page.read_text(encoding="utf-8"))
    for number, section in enumerate(sections):
        if "```console" in section:
            sections[number] = Sandbox(tmp_path / str(number)).replay(section)
    up_to_date(page, "".join(sections))


def test_readme_goes_as_shown(tmp_path, up_to_date):
    sandbox = Sandbox(tmp_path, EXAMPLES / "vpc", "module")
    up_to_date(README, sandbox.replay(README.read_text(encoding="utf-8")))
    # The README's edits have now been made.
    sandbox.run("cd module")
    command = "tfoverride preview --since main"
    output = sandbox.run(f"{command} --color always")
    assert "masked-edit" in output
    up_to_date(ROOT / "docs/since.svg", picture(command, output))


def test_commands_in_recipes_run(tmp_path, run, monkeypatch):
    Sandbox(tmp_path).run("cp -R examples/vpc module && git branch origin/main")
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD")
    commands = []
    for page in PAGES:
        for text in fences(page, "sh", "yaml"):
            commands += re.findall(r"(?m)(?:^ *|bin/|run: |- )tfoverride (\w[^>|&\n]*)", text)
    assert len(commands) >= 4
    for command in commands:
        result = run(*shlex.split(os.path.expandvars(command)), cwd=tmp_path)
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
    (command,) = (text for text in fences(README, "sh") if "pytest" in text)
    assert command.strip() in (ROOT / ".ci/run").read_text()


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        prose = re.sub(r"`[^`]*`", "", prose_of(page))
        for link in re.findall(r"\]\((?!https?:)([^)]+)", prose):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            assert target.exists(), (page.name, link)
            assert not anchor or anchor in anchors_of(target), (page.name, link)


def test_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/\w+\.md)\)", prose_of(README).partition("## Docs")[2])
    assert {ROOT / name for name in listed} == set(ROOT.glob("docs/*.md"))


def test_every_example_is_shown():
    shown = "".join(text for page in PAGES for text in fences(page, "console"))
    for example in filter(Path.is_dir, EXAMPLES.iterdir()):
        assert f"examples/{example.name} preview" in shown


def test_rules_page_is_generated(run, up_to_date):
    up_to_date(ROOT / "docs/rules.md", run("rules", "--format", "markdown").out)


def test_picture_is_real_output(clone, run, up_to_date):
    output = run("-C", "examples/vpc", "preview", "--color", "always").out
    up_to_date(ROOT / "docs/preview.svg", picture("tfoverride -C examples/vpc preview", output))
