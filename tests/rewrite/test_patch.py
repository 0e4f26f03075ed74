"""`merge --patch`, applied by git itself."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from tests.conformance.generate import generate
from tests.conformance.product import run
from tests.rewrite.test_cases import errors, meaning, merge_of
from tfoverride.rewrite.retire import FileChange, git_diff

CASES = Path(__file__).parent.parent / "cases"
BASE = "locals {\n  a = 1\n}\n"
OVERRIDE = "locals { a = 2 }\n"
FOLDED = "locals {\n  a = 2\n}\n"
# One base, which the two engines override in different ways.
ENGINES_DISAGREE = ("tofu-override-shadows-tf-override", "tofu-shadowing-needs-same-syntax")
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and any file name")


@pytest.fixture(autouse=True)
def default_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


def git(*arguments, input=None, cwd="."):
    done = subprocess.run(["git", *arguments], input=input, cwd=cwd, capture_output=True)
    assert done.returncode == 0, done.stderr


def track_all():
    git("init", "-q")
    git("add", "-A")


def retire(*arguments, cwd="."):
    """Make the patch and apply it, both in `cwd`. Returns the notes."""
    done = run("merge", "--patch", *arguments, directory=cwd)
    assert done.status == 0, done.errors
    git("apply", input=done.output, cwd=cwd)
    return done.errors


def files(directory="."):
    found = {}
    for path in Path(directory).rglob("*"):
        if not path.is_dir() and ".git" not in path.parts:
            text = path.read_bytes().decode("utf-8", "surrogateescape")
            found[path.relative_to(directory).as_posix()] = text
    return found


def valid_cases():
    for path in sorted(CASES.glob("merge/*/expected.json")):
        expected = json.loads(path.read_text("utf-8"))
        for engine in ("terraform", "opentofu"):
            options = ["--engine", engine]
            if expected.get("needs_schema"):
                options += ["--schema", CASES / "schemas.json"]
            if expected[engine]["valid"]:
                yield pytest.param(path.parent, options, id=f"{path.parent.name}-{engine}")


@pytest.mark.parametrize(("folder", "options"), list(valid_cases()))
def test_the_patched_case_is_the_module_that_merge_writes(folder, options, tmp_path, monkeypatch):
    shutil.copytree(folder / "module", tmp_path / "module", symlinks=True)
    monkeypatch.chdir(tmp_path)
    written = run("merge", "module", "--out", "flat", *options)
    assert written.status == 0
    patch = run("merge", "module", "--patch", *options)
    if folder.name in ENGINES_DISAGREE:
        assert (patch.status, patch.output) == (1, b"")
        return
    assert patch.status == 0
    if patch.output:
        git("apply", input=patch.output)
    # `--out` leaves out the files that the engine does not read, and a patch leaves them alone.
    patched = files("module")
    read = {name: patched[name] for name in patched if f"out module/{name}," not in written.errors}
    assert read == files("flat")
    report = json.loads(run("preview", "module", "--format", "json", *options).output)
    assert not any(module["override_files"] for module in report["modules"])


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(("cwd", "directory"), [(".", "a/m"), ("a", "m"), ("a/m", ".")])
def test_it_applies_where_it_was_made(write, cwd, directory, in_git):
    write({"a/m/main.tf": BASE, "a/m/override.tf": OVERRIDE})
    if in_git:
        track_all()
    assert retire(directory, cwd=cwd) == ""
    assert files() == {"a/m/main.tf": FOLDED}


def test_one_made_in_a_subdirectory_applies_at_the_top(write):
    write({"m/main.tf": BASE, "m/override.tf": OVERRIDE})
    track_all()
    git("apply", "--index", input=run("merge", "--patch", directory="m").output)
    assert files() == {"m/main.tf": FOLDED}


@pytest.mark.parametrize("autocrlf", ["false", "true"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
        lambda text: (
            "# \f \x85 \u2028 \udce9\r\n-- = 1\r\n".replace("--", "#--")
            + text.replace("\n", "\r\n")
        ),
    ],
)
def test_crlf_files_keep_their_bytes(write, saved, autocrlf):
    write({"main.tf": saved(BASE), "override.tf": saved(OVERRIDE)})
    git("init", "-q")
    git("config", "core.autocrlf", autocrlf)
    git("add", "-A")
    retire()
    assert files() == {"main.tf": saved(FOLDED)}


def test_the_comment_at_the_top_of_a_json_override_is_kept(write):
    write({"main.tf": BASE, "override.tf.json": '{"//": "Why.", "locals": {"a": 2}}'})
    retire()
    assert files() == {"main.tf": FOLDED.replace("  a", "  # Why.\n  a")}


def test_files_that_are_empty_or_lack_a_last_line_end(write):
    write({"main.tf": "locals { a = 1 }", "override.tf": OVERRIDE.strip(), "b_override.tf": ""})
    retire()
    assert files() == {"main.tf": OVERRIDE.strip()}


@posix
@pytest.mark.parametrize("name", ["a b", 'a"\\b', "a\t\nb", "größe", "\udcff", "-a"])
def test_odd_names(write, name):
    write({f"{name}/{name}.tf": BASE, f"{name}/{name}_override.tf": OVERRIDE})
    write({f"{name}/{name}2_override.tf": ""})
    track_all()
    retire(f"./{name}")
    assert files() == {f"{name}/{name}.tf": FOLDED}


def test_a_child_beside_the_working_directory_gets_a_note(write):
    call = 'module "c" { source = "../child" }\n'
    write({"app/main.tf": call, "child/main.tf": BASE, "child/override.tf": OVERRIDE})
    track_all()
    done = run("merge", "--patch", directory="app")
    assert "git -C .. apply" in done.errors
    git("apply", input=done.output)
    assert files() == {"app/main.tf": call, "child/main.tf": FOLDED}


def test_a_child_in_another_repository_keeps_its_files(write):
    write({"main.tf": f'module "c" {{ source = "./c" }}\n{BASE}', "override.tf": OVERRIDE})
    track_all()
    write({"c/main.tf": BASE, "c/override.tf": OVERRIDE})
    git("init", "-q", cwd="c")
    assert "c keeps its override files" in retire()
    assert sorted(files()) == ["c/main.tf", "c/override.tf", "main.tf"]


def test_an_untracked_override_is_named(write):
    write({"main.tf": BASE})
    track_all()
    write({"override.tf": OVERRIDE})
    assert "override.tf is folded in too, though git does not track it" in retire()


def ignored(name):
    Path(".gitignore").write_text(name)
    git("rm", "-q", "--cached", name)


def encrypted(name):
    Path(".gitattributes").write_text(f"{name} filter=git-crypt")


def linked_from_outside(name):
    os.rename(name, f"../{name}")
    os.symlink(f"../{name}", name)


@posix
@pytest.mark.parametrize(
    "hide", [ignored, encrypted, linked_from_outside, lambda name: os.chmod(name, 0o600)]
)
def test_a_private_override_stays_unless_it_is_named(write, monkeypatch, hide):
    write({"m/main.tf": BASE, "m/a_override.tf": OVERRIDE, "m/override.tf": "locals { a = 3 }"})
    monkeypatch.chdir("m")
    os.chmod("main.tf", 0o644)
    os.chmod("a_override.tf", 0o644)
    track_all()
    hide("override.tf")
    assert "override.tf stays, since" in retire()
    assert (files()["main.tf"], "a_override.tf" in files()) == (FOLDED, False)
    assert run("merge", "--patch")[:2] == (0, b"")
    retire("--with", "override.tf")
    assert (files()["main.tf"], "override.tf" in files()) == (BASE.replace("1", "3"), False)


def test_nothing_is_folded_into_a_file_that_git_ignores(write):
    write({"local.tf": BASE, "override.tf": OVERRIDE})
    track_all()
    ignored("local.tf")
    assert run("merge", "--patch")[:2] == (1, b"")


@pytest.mark.parametrize("has_private_override", [False, True])
def test_a_file_that_would_come_to_win_cannot_stay(write, has_private_override):
    write({"main.tf": BASE, "a_override.tf": "locals { a = 3 }", "b_override.tf": OVERRIDE})
    track_all()
    if has_private_override:
        # It hides the difference here, but no other clone has it.
        write({"override.tf": "locals { a = 4 }", ".gitignore": "/override.tf"})
    status, output, errors = run("merge", "--patch", "--without", "a_override.tf")
    assert (status, output) == (1, b"")
    assert "differently: `value` of local.a" in errors


def test_the_comments_of_annotate_name_the_files_that_stay(write):
    write({"main.tf": BASE, "a_override.tf": OVERRIDE, "b_override.tf": "locals { a = 3 }"})
    run("annotate")
    retire("--without", "b_*")
    assert "# tfoverride: overridden by b_override.tf\n  a = 2" in files()["main.tf"]


@pytest.mark.parametrize("engine", ["terraform", "opentofu"])
def test_each_engine_s_base_is_patched(write, engine):
    write({"main.tf": BASE, "main.tofu": f"# Own.\n{BASE}", "override.tf": OVERRIDE})
    retire("--engine", engine)
    assert files() == {"main.tf": FOLDED, "main.tofu": f"# Own.\n{FOLDED}"}


def test_an_override_for_one_engine_is_folded_only_into_a_base_for_that_engine(write):
    write({"main.tf": BASE, "override.tofu": OVERRIDE})
    assert "Terraform would merge . differently" in run("merge", "--patch").errors
    os.rename("main.tf", "main.tofu")
    retire()
    assert files() == {"main.tofu": FOLDED}


@posix
def test_a_linked_override_goes_and_its_target_stays(write):
    write({"m/main.tf": BASE, "shared/override.tf": OVERRIDE})
    os.symlink("../shared/override.tf", "m/override.tf")
    track_all()
    retire("m")
    assert files() == {"m/main.tf": FOLDED, "shared/override.tf": OVERRIDE}


@posix
@pytest.mark.parametrize(
    ("link", "directory", "reason"),
    [
        ("main.tf", "v4", "v4/main.tf is a link to main.tf"),
        ("main.tf", ".", "would merge v4 differently: `value` of local.a"),
        ("override.tf", ".", "would merge v4 differently"),
    ],
)
def test_a_file_that_modules_share_is_refused(write, link, directory, reason):
    write({"main.tf": BASE, "override.tf": OVERRIDE, "v4/main.tf": BASE})
    if directory == "v4":
        write({"v4/override.tf": OVERRIDE})
    Path("v4", link).unlink(missing_ok=True)
    os.symlink(f"../{link}", f"v4/{link}")
    track_all()
    status, output, errors = run("merge", "--patch", directory)
    assert (status, output) == (1, b"")
    assert reason in errors


@posix
def test_a_linked_base_that_does_not_change_is_no_obstacle(write):
    write({"versions.tf": "terraform {}\n", "m/main.tf": BASE, "m/override.tf": OVERRIDE})
    os.symlink("../versions.tf", "m/versions.tf")
    retire("m")
    assert files("m") == {"main.tf": FOLDED, "versions.tf": "terraform {}\n"}


@pytest.mark.parametrize(
    "options", [("--out", "flat"), ("--format", "json"), ("--with", "main.tf")]
)
def test_options_that_contradict_it_are_refused(write, options):
    write({"main.tf": BASE, "override.tf": OVERRIDE})
    assert run("merge", "--patch", *options)[:2] == (2, b"")


def test_any_two_texts_give_a_diff_that_git_applies(write):
    random = Random(1)

    def text():
        lines = random.choices(
            [*"abcdefghijklmnop", "", "}", "}", "-- x\r"], k=random.randrange(30)
        )
        return "\n".join(lines)

    def edited(old):
        return "\n".join(text()[:3] if random.random() < 0.1 else line for line in old.split("\n"))

    old = {str(number): text() for number in range(300)}
    new = {name: random.choice([text(), edited(old[name])]) for name in old}
    write(old)
    changes = [FileChange(name, old[name], new[name]) for name in old if old[name] != new[name]]
    git("apply", input="".join(git_diff(change, ".") for change in changes).encode())
    assert files() == new


def test_values_that_change_places_give_two_small_hunks():
    middle = "".join(f"line {number}\n" for number in range(100))
    diff = git_diff(FileChange("f", f"a\n{middle}b\n", f"b\n{middle}a\n"), ".")
    assert [line for line in diff.splitlines() if line.startswith("@")] == [
        "@@ -1,4 +1,4 @@",
        "@@ -99,4 +99,4 @@",
    ]


def test_folding_all_but_the_last_override_keeps_what_a_generated_module_means(write):
    compared = 0
    for seed in range(45, 70):
        write(
            {f"{seed}/{n}": text for n, text in generate(Random(seed), "terraform").files.items()}
        )
        merge = merge_of(seed, "terraform", None)[1]
        if len(merge.module.override_files) < 2 or errors(merge):
            continue
        last = merge.module.override_files[-1].name
        done = run("merge", "--patch", "--engine=terraform", "--without", last, directory=str(seed))
        assert "would merge" not in done.errors, seed
        if done.status == 0:
            git("apply", input=done.output, cwd=str(seed))
            patched = merge_of(seed, "terraform", None)[1]
            assert [file.name for file in patched.module.override_files] == [last]
            assert meaning(patched) == meaning(merge), seed
            compared += 1
    assert compared >= 5
