"""The hooks, through the real pre-commit in a temporary repository."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

HOOKS = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
BASE = "locals {\n  tags = { a = 1, b = 2 }\n}\n"
HARMLESS = "locals { tags = { a = 3, b = 4 } }\n"
COMMENT = "# tfoverride: overridden by override.tf\n"
LOSING = "locals { tags = { a = 3 } }\n"


class Repository:
    def __init__(self, path):
        self.path = path

    def run(self, *command):
        done = subprocess.run(command, cwd=self.path, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout + done.stderr

    def git(self, *arguments):
        status, output = self.run("git", *arguments)
        assert status == 0, output

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def configure(self, top=(), **settings):
        """Add settings at the top of the configuration, and to every hook."""
        hooks = [{**hook, "language": "system", **settings} for hook in HOOKS]
        config = {"repos": [{"repo": "local", "hooks": hooks}], **dict(top)}
        self.write({".pre-commit-config.yaml": yaml.safe_dump(config)})

    def annotated(self):
        files = [path for path in self.path.rglob("*.tf") if COMMENT in path.read_text()]
        return sorted(path.relative_to(self.path).as_posix() for path in files)

    def stage(self, files):
        self.write(files)
        self.git("add", "--all")

    def start_with(self, files):
        self.stage(files)
        self.git("commit", "--no-verify", "-m", "Start")

    def hook(self, *options, name="check"):
        return self.run(sys.executable, "-m", "pre_commit", "run", f"tfoverride-{name}", *options)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The shipped hooks, run from this environment so that nothing needs installing."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    repository = Repository(tmp_path / "repository")
    repository.configure()
    repository.git("init")
    repository.git("config", "user.name", "Test")
    repository.git("config", "user.email", "test@example.com")
    return repository


def test_first_commit_is_stopped_by_a_warning(repository):
    repository.run(sys.executable, "-m", "pre_commit", "install")
    repository.stage({"app/main.tf": BASE, "app/override.tf": LOSING})
    status, output = repository.run("git", "commit", "-m", "First")
    assert status == 1 and output.count("warning[lost-keys]") == 1


def test_preview_hook_shows_the_diff_and_passes_on_a_warning(repository):
    repository.stage({"main.tf": BASE, "override.tf": LOSING})
    status, output = repository.hook(name="preview")
    assert status == 0 and "+   tags = { a = 3 }" in output


@pytest.mark.parametrize(
    "change",
    [
        lambda r: r.stage({"app/main.tf": "locals { other = 1 }"}),
        lambda r: r.git("rm", "app/main.tf"),
        lambda r: r.git("mv", "app/main.tf", "moved.tf"),
    ],
    ids=["edited", "deleted", "renamed"],
)
def test_fires_when_only_the_base_changes(change, repository):
    repository.start_with({"app/main.tf": BASE, "app/override.tf": HARMLESS})
    change(repository)
    status, output = repository.hook()
    assert status == 1 and "missing-base" in output


def test_fires_when_a_child_drops_an_overridden_input(repository):
    repository.start_with(
        {
            "app/main.tf": 'module "m" {\n  source = "../m"\n}\n',
            "app/override.tf": 'module "m" { size = 2 }',
            "m/main.tf": 'variable "size" { default = 1 }',
        }
    )
    repository.stage({"m/main.tf": 'variable "capacity" { default = 1 }'})
    assert "unknown-argument" in repository.hook()[1]


def test_fires_when_a_linked_base_changes(repository):
    repository.write({"main.tf": BASE, "v4/override.tf": HARMLESS})
    (repository.path / "v4/main.tf").symlink_to("../main.tf")
    repository.start_with({})
    repository.stage({"main.tf": "locals { other = 1 }"})
    assert "v4/override.tf" in repository.hook()[1]


def test_other_modules_wait_for_all_files(repository):
    repository.start_with({"app/main.tf": BASE, "app/override.tf": LOSING})
    repository.stage({"notes.md": "text", "plain/main.tf": BASE})
    status, output = repository.hook()
    assert status == 0 and "override.tf" not in output and "No problems" not in output
    assert repository.hook("--all-files")[0] == 1


def test_untracked_override_is_mentioned_and_left_out(repository):
    repository.stage({".gitignore": "override.tf", "main.tf": BASE, "override.tf": LOSING})
    status, output = repository.hook()
    assert status == 0 and "judged without override.tf" in output


def test_works_in_a_linked_work_tree(repository, tmp_path):
    repository.start_with({"main.tf": BASE, "override.tf": HARMLESS})
    repository.run(sys.executable, "-m", "pre_commit", "install")
    repository.git("worktree", "add", str(tmp_path / "linked"))
    linked = Repository(tmp_path / "linked")
    linked.git("rm", "main.tf")
    status, output = linked.run("git", "commit", "-m", "Remove the base")
    assert status == 1 and "missing-base" in output


def masked_edit_on(repository, branch):
    """Commit an edit that the override masks on a new branch, and go back."""
    repository.git("checkout", "-b", branch)
    repository.start_with({"app/main.tf": BASE.replace("a = 1", "a = 9")})
    repository.git("checkout", "-")


def test_merge_is_not_blamed_for_the_other_branchs_masked_edit(repository):
    repository.start_with(overridden("app"))
    masked_edit_on(repository, "other")
    repository.start_with({"notes.md": ""})
    repository.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-merge-commit")
    status, output = repository.run("git", "merge", "--no-edit", "other")
    assert status == 0 and "No problems" in output


def test_masked_edit_made_during_a_merge_is_found(repository, run):
    repository.start_with(overridden("app"))
    masked_edit_on(repository, "other")
    repository.git("merge", "--no-commit", "--no-ff", "other")
    repository.stage({"app/main.tf": BASE.replace("a = 1", "a = 8")})
    assert "masked-edit" in run("hook", "check", "app/main.tf", cwd=repository.path).out


def thing(*lines):
    return 'resource "some_thing" "x" {\n' + "".join(f"  {line}\n" for line in lines) + "}\n"


def three(a=1, b=1, c=1):
    return thing(f"a = {a}", "", f"b = {b}", "", f"c = {c}")


@pytest.mark.parametrize(
    ("theirs", "committed", "blamed"),
    [
        (three(c=3), three(2, 1, 3), []),
        (three(c=3), three(2, 9, 3), ["b"]),
        (three(a=3), three(3, 1, 1), []),
        (three(a=3), three(9, 1, 1), []),
        (three(a=3), three(3, 1, 9), ["c"]),
        (three(a=3), thing("a = 3", "", "b = 1", "", "c = 1", "d = 1"), ["d"]),
        (three(a=3), thing("", "b = 1", "", "c = 1", "a = 3"), []),
    ],
    ids=["merged", "edited", "their side", "third value", "resolved and edited", "added", "moved"],
)
def test_merge_answers_for_its_own_edits_of_a_file_that_both_branches_edit(
    repository, run, theirs, committed, blamed
):
    override = thing("a = 0", "b = 0", "c = 0", "d = 0")
    repository.start_with({"app/main.tf": three(), "app/override.tf": override})
    repository.git("checkout", "-b", "other")
    repository.start_with({"app/main.tf": theirs})
    repository.git("checkout", "-")
    repository.start_with({"app/main.tf": three(a=2)})
    repository.run("git", "merge", "--no-commit", "other")
    repository.stage({"app/main.tf": committed})
    result = run("hook", "check", "app/main.tf", "--format", "json", cwd=repository.path)
    found = result.json["diagnostics"]
    edited = [committed.splitlines()[each["line"] - 1].split()[0] for each in found]
    assert edited == blamed and all(each["code"] == "masked-edit" for each in found)
    assert result.status == len(blamed)


@pytest.mark.parametrize("is_published", [True, False])
def test_push_is_not_blamed_for_what_the_remote_has(repository, run, monkeypatch, is_published):
    repository.start_with(overridden("app"))
    masked_edit_on(repository, "other")
    repository.git("merge", "--no-edit", "--no-ff", "other")
    if is_published:
        repository.git("update-ref", "refs/remotes/origin/other", "other")
    for name, value in {"FROM_REF": "HEAD~", "TO_REF": "HEAD", "REMOTE_NAME": "origin"}.items():
        monkeypatch.setenv(f"PRE_COMMIT_{name}", value)
    result = run("hook", "check", "app/main.tf", cwd=repository.path)
    assert ("masked-edit" in result.out) != is_published


@pytest.mark.parametrize("is_edited", [True, False])
def test_masked_edit_is_found_in_a_renamed_directory(repository, run, is_edited):
    twin = {"old/dev/main.tf": BASE.replace("a = 1", "a = 5"), "old/dev/override.tf": HARMLESS}
    repository.start_with(overridden("old/prod") | twin)
    repository.git("mv", "old", "new")
    repository.stage({"new/prod/main.tf": BASE.replace("a = 1", "a = 9")} if is_edited else {})
    result = run("hook", "check", "new/prod/main.tf", "new/dev/main.tf", cwd=repository.path)
    assert result.out.count("[masked-edit]") == is_edited == result.status


def test_first_push_judges_the_branch_that_is_pushed(repository, tmp_path):
    repository.start_with({})
    repository.git("checkout", "-b", "other")
    repository.start_with({"app/main.tf": BASE, "app/override.tf": LOSING})
    repository.git("checkout", "-")
    repository.git("init", "--bare", str(tmp_path / "remote"))
    repository.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-push")
    status, output = repository.run("git", "push", str(tmp_path / "remote"), "other")
    assert status == 1 and "lost-keys" in output


def test_hook_reads_what_a_filter_stores_and_not_the_disk(repository, run):
    repository.git("config", "filter.crypt.clean", "base64")
    repository.git("config", "filter.crypt.smudge", "base64 -d")
    repository.start_with({".gitattributes": "*.tf filter=crypt", **overridden("app")})
    repository.stage({"app/main.tf": "locals { other = 1 }"})
    repository.write({"app/main.tf": BASE})
    assert "missing-base" in run("hook", "check", "app/main.tf", cwd=repository.path).out


def test_annotate_hook_writes_the_comment(repository):
    repository.stage({"main.tf": BASE, "override.tf": HARMLESS})
    assert repository.hook(name="annotate")[0] == 1
    assert "override.tf" in (repository.path / "main.tf").read_text()


def overridden(*directories, comment=""):
    files = {}
    for directory in directories:
        files |= {f"{directory}/main.tf": comment + BASE, f"{directory}/override.tf": HARMLESS}
    return files


def test_annotate_hook_heeds_exclude(repository):
    repository.configure({"exclude": "^vendor/"}, exclude="generated/main")
    repository.stage(overridden("app", "vendor/m", "generated"))
    repository.hook(name="annotate")
    assert repository.annotated() == ["app/main.tf"]


@pytest.mark.parametrize("glob", ["generated/main.*", ["x", "**/{gen,generated}/[lm]ain.tf"]])
def test_annotate_hook_heeds_the_globs_of_prek(repository, run, glob):
    repository.configure(exclude={"glob": glob})
    repository.stage(overridden("app", "generated"))
    run("annotate", "--hook", "app/override.tf", "generated/override.tf", cwd=repository.path)
    assert repository.annotated() == ["app/main.tf"]


def test_annotate_hook_heeds_exclude_when_an_override_is_deleted(repository):
    repository.configure(exclude="^vendor/")
    repository.start_with(overridden("app", "vendor/m", "gone", comment=COMMENT))
    repository.git("rm", "-r", "app/override.tf", "vendor/m/override.tf", "gone")
    status, output = repository.hook(name="annotate")
    assert (status, repository.annotated()) == (1, ["vendor/m/main.tf"])
    assert "error" not in output


@pytest.mark.parametrize("settings", [{}, {"args": ["."]}])
def test_annotate_hook_leaves_submodules_and_untracked_files_alone(repository, settings):
    repository.configure(**settings)
    repository.write(overridden("sub"))
    repository.git("-C", "sub", "init")
    repository.git("-C", "sub", "add", "--all")
    repository.git("-C", "sub", "-c", "user.name=T", "-c", "user.email=t@t", "commit", "-m", "S")
    repository.stage(overridden("app"))
    repository.write({"app/scratch.tf": COMMENT + BASE, **overridden("scratch")})
    repository.hook("--all-files", name="annotate")
    assert repository.annotated() == ["app/main.tf", "app/scratch.tf"]


def test_annotate_hook_takes_options_and_a_directory_in_args(repository):
    repository.configure(args=["--check", "modules"])
    repository.start_with(overridden("modules/m"))
    repository.stage(overridden("app"))
    status, output = repository.hook(name="annotate")
    assert (status, repository.annotated()) == (1, [])
    assert "modules/m/main.tf: 1 comment out of date" in output
    assert "app/" not in output


@pytest.mark.parametrize("state", ["committed", "unstaged", "hidden", "linked"])
def test_gits_search_loses_no_caller(repository, run, monkeypatch, state):
    monkeypatch.setattr("tfoverride.roots.prescan._FEW_MODULES", 0)
    call = 'module "m" {\n  source = "../m"\n}\n'
    files = {"app/override.tf": "locals { a = 2 }", "m/main.tf": 'variable "size" { default = 1 }'}
    repository.write(files | {"app/locals.tf": "locals { a = 1 }", "call.txt": call})
    if state == "linked":
        (repository.path / "app/main.tf").symlink_to("../call.txt")
    repository.start_with({} if state == "linked" else {"app/main.tf": call})
    repository.stage({"m/main.tf": 'variable "size" { default = 2 }'})
    if state == "hidden":
        repository.git("update-index", "--assume-unchanged", "app/main.tf")
    if state in ("unstaged", "hidden"):
        repository.write({"app/main.tf": ""})
    result = run("hook", "check", "m/main.tf", cwd=repository.path)
    assert result.out == "No problems in 1 override file.\n"
