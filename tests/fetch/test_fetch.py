"""`fetch` with the real engines. Every source is on this machine. `make engines` installs them."""

import io
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from tests.fetch.library import HOST, Library, git, registry, serving

ENGINES = Path(__file__).parents[2] / ".engines/env/bin"
PROGRAMS = {"terraform": "terraform", "opentofu": "tofu"}
OLD = 'resource "terraform_data" "old" {}\n'
NEW = 'resource "terraform_data" "new" {}\n'
RENAMED = {"terraform_data.old": "removed", "terraform_data.new": "added"}


@pytest.fixture(params=PROGRAMS)
def engine(request, tmp_path, monkeypatch):
    """One engine, an empty cache, and an empty repository as the working directory."""
    if not shutil.which(PROGRAMS[request.param], path=ENGINES):
        if os.environ.get("REQUIRE_ENGINES"):
            pytest.fail("run `make engines`")
        pytest.skip("run `make engines`")
    monkeypatch.setenv("PATH", f"{ENGINES}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TFOVERRIDE_ENGINE", request.param)
    monkeypatch.setenv("TFOVERRIDE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "cli.tfrc"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "cli.tfrc").touch()
    (tmp_path / "live").mkdir()
    git(tmp_path / "live", "init", "-q")
    monkeypatch.chdir(tmp_path / "live")
    return request.param


@pytest.fixture
def library(engine, tmp_path):
    library = Library(tmp_path / "library")
    library.release("v1.0.0", {"main.tf": OLD})
    library.release("v2.0.0", {"main.tf": NEW})
    return library


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def change(old, new):
    write(old)
    git(".", "add", "-A")
    git(".", "commit", "-qm", "old")
    write(new)


def call(source, version=None, name="m"):
    constraint = f'  version = "{version}"\n' if version else ""
    return f'module "{name}" {{\n  source = "{source}"\n{constraint}}}\n'


def effects(run, *arguments):
    modules = run("preview", "--format=json", *arguments).json["modules"]
    found = {each["address"]: each["action"] for module in modules for each in module["effects"]}
    return {address.removeprefix("module.m."): action for address, action in found.items()}


def values(run, *expressions):
    results = run("eval", *expressions, "--format=json").json["results"]
    return ["unknown" if each.get("unknown") else each["value"] for each in results]


def cached(tmp_path):
    return sorted(path.name for path in tmp_path.glob("cache/modules/packages/*"))


def test_both_revisions_are_fetched_once_and_outside_the_repository(library, run, monkeypatch):
    monkeypatch.setenv("TF_DATA_DIR", os.path.abspath("data"))
    change({"main.tf": call(library.source("v1.0.0"))}, {"main.tf": call(library.source("v2.0.0"))})
    assert "tfoverride fetch" in run("preview", "--since=HEAD").words
    result = run("fetch", "--since=HEAD")
    assert (result.status, result.out) == (0, "2 modules fetched, 0 already in the cache.\n")
    assert f"fetching {library.source('v1.0.0')}" in result.err
    assert sorted(os.listdir()) == [".git", "main.tf"]
    library.remove()
    assert run("fetch", "--since=HEAD").out == "0 modules fetched, 2 already in the cache.\n"
    assert effects(run, "--since=HEAD") == RENAMED


def test_upgrade_follows_the_modules_moved_blocks_and_hides_its_source(library, run):
    moved = "moved {\n from = terraform_data.old\n to = terraform_data.new\n}\n"
    library.release("v3.0.0", {"main.tf": NEW + moved + "locals { inner = 1 }"})
    change({"main.tf": call(library.source("v1.0.0"))}, {"main.tf": call(library.source("v3.0.0"))})
    run("fetch", "--since=HEAD")
    assert effects(run, "--since=HEAD") == {"terraform_data.new": "moved"}
    assert "inner" not in run("preview", "--since=HEAD").out
    assert "inner" in run("preview", "--since=HEAD", "--full").out


def test_both_sides_of_an_override_and_their_children(library, run, tmp_path):
    outer = Library(tmp_path / "outer")
    for tag in library.tags:
        # The engine would refuse this module, but that is no reason not to fetch it.
        refusal = 'terraform { required_version = "< 0.12" }\n'
        child = call(library.source(tag), name="inner")
        outer.release(tag, {"a/main.tf": refusal + call("../b", name="b"), "b/main.tf": child})
    old, new = (call(outer.source(tag, "//a")) for tag in outer.tags)
    write({"main.tf": old, "override.tf": new})
    assert run("fetch").out.startswith("4 modules fetched")
    assert effects(run) == {f"module.b.module.inner.{name}": how for name, how in RENAMED.items()}


def test_a_new_parent_does_not_download_a_cached_child_again(library, run, tmp_path):
    child = call(f"{HOST}/acme/child/aws", "1.0.0", name="inner")
    for tag in ("v3.0.0", "v4.0.0", "v5.0.0"):
        library.release(tag, {"main.tf": f"# {tag}\n{child}"})
    parents = [call(library.source(tag)) for tag in ("v3.0.0", "v4.0.0")]
    with registry(library, tmp_path / "cli.tfrc") as requests:
        for parent in (*parents, call(f"{HOST}/acme/parent/aws", "5.0.0")):
            write({"main.tf": parent})
            assert run("fetch").status == 0
    assert len([path for path in requests if "/child/" in path and "download" in path]) == 1


def test_subdirectory_may_be_a_pattern(library, run):
    library.release("v3.0.0", {"app-3/main.tf": 'output "n" { value = 3 }', "other/main.tf": ""})
    write({"main.tf": call(library.source("v3.0.0", "//app-*"))})
    assert (run("fetch").status, values(run, "module.m.n")) == (0, [3])
    write({"main.tf": call(library.source("v3.0.0", "//*"))})
    assert "matches 2 paths" in run("fetch").err


def test_since_fetches_only_for_the_roots_that_are_reached(library, run, tmp_path):
    roots = {
        "a/main.tf": call(library.source("v1.0.0")),
        "b/main.tf": call(library.source("v2.0.0")),
    }
    change(roots, {"a/more.tf": NEW})
    assert run("fetch", "-r", "--since=HEAD").status == 0
    assert [name.rpartition("-")[0] for name in cached(tmp_path)] == ["library-v1.0.0"]
    shutil.rmtree("b")
    run("fetch", "-r", "--since=HEAD")
    assert effects(run, "-r", "b", "--since=HEAD") == {"terraform_data.new": "removed"}


def test_branch_is_fetched_again(library, run):
    write({"main.tf": call(library.source("main"))})
    for number in (1, 2):
        library.release(f"v3.0.{number}", {"main.tf": f'output "n" {{ value = {number} }}'})
        assert run("fetch").out.startswith("1 module fetched")
        assert values(run, "module.m.n") == [number]


def test_commit_is_not_fetched_again(library, run):
    write({"main.tf": call(library.source(git(library.directory, "rev-parse", "v1.0.0").strip()))})
    assert [run("fetch").out[0] for _ in range(2)] == ["1", "0"]


def test_failure_names_the_source_and_the_reason_and_spares_the_rest(library, run, tmp_path):
    bad = call(library.source("v9"), name="tag") + call(
        library.source("v1.0.0", "//no"), name="dir"
    )
    write({"main.tf": bad + call(library.source("v2.0.0"))})
    result = run("fetch")
    assert (result.status, len(cached(tmp_path))) == (1, 2)
    tag, directory = sorted(line for line in result.err.splitlines() if "error" in line)[::-1]
    assert library.source("v9") in tag and "v9" in tag.partition("error downloading")[2]
    assert "no such directory" in directory
    assert "main.tf.json" not in result.err and "nowhere" not in result.err


def test_registry_range_is_resolved_by_the_registry_alone(library, run, tmp_path):
    source = f"{HOST}/acme/store/aws"
    change({"main.tf": call(source, "1.0.0")}, {"main.tf": call(source, "= 1.0.0")})
    with registry(library, tmp_path / "cli.tfrc") as requests:
        assert run("fetch").status == 0
        write({"main.tf": call(source, ">= 1.0")})
        # The version at hand fits the range, but is not the one that the engine would take.
        assert "tfoverride fetch" in run("preview", "--since=HEAD").words
        assert "is 2.0.0" in run("fetch", "--since=HEAD").err
        assert effects(run, "--since=HEAD") == RENAMED
        requests.clear()
        write({"main.tf": call(source, "2.0.0")})
        assert (run("fetch", "--since=HEAD").status, requests) == (0, [])


def test_registry_module_in_a_subdirectory_of_its_package(library, run, tmp_path):
    library.release("v3.0.0", {"top/modules/a/main.tf": 'output "at" { value = path.module }'})
    write({"main.tf": call(f"{HOST}/acme/store/aws//modules/a", "3.0.0")})
    with registry(library, tmp_path / "cli.tfrc", "//top"):
        assert run("fetch").status == 0
    assert values(run, "module.m.at") == [".terraform/modules/m/top/modules/a"]


def test_terragrunt_sources(library, run, tmp_path):
    def units(version):
        by_git = library.source(f"v{version}")
        by_registry = f"tfr://{HOST}/acme/store/aws?version={version}"
        sources = {"git": by_git, "tfr": by_registry}
        return {
            f"{n}/terragrunt.hcl": f'terraform {{ source = "{s}" }}' for n, s in sources.items()
        }

    change(units("1.0.0"), units("2.0.0"))
    with registry(library, tmp_path / "cli.tfrc"):
        assert run("fetch", "-r", "--since=HEAD").status == 0
    assert effects(run, "git", "--since=HEAD") == effects(run, "tfr", "--since=HEAD") == RENAMED


def test_terragrunt_source_in_a_repository_by_its_relative_path(library, run):
    unit = 'terraform { source = "git::../library?ref=%s" }'
    change({"terragrunt.hcl": unit % "v1.0.0"}, {"terragrunt.hcl": unit % "v2.0.0"})
    assert run("fetch", "--since=HEAD").status == 0
    assert effects(run, "--since=HEAD") == RENAMED
    assert '+ resource "terraform_data"' not in run("preview", "--since=HEAD").out
    assert '+ resource "terraform_data"' in run("preview", "--since=HEAD", "--full").out


def test_stack_with_a_remote_template(library, run, tmp_path):
    catalogue = Library(tmp_path / "catalogue")
    for tag in library.tags:
        unit = f'terraform {{ source = "{library.source(tag)}" }}'
        catalogue.release(tag, {"units/a/terragrunt.hcl": unit})
    block = 'unit "a" {\n source = "%s"\n path = "a"\n}\n'
    stacks = [
        {"terragrunt.stack.hcl": block % catalogue.source(t, "//units/a")} for t in library.tags
    ]
    change(*stacks)
    assert effects(run, "-r", "--since=HEAD") == {}
    assert "tfoverride fetch" in run("preview", "-r", "--since=HEAD").words
    assert run("fetch", "-r", "--since=HEAD").out.startswith("4 modules fetched")
    assert effects(run, "-r", "--since=HEAD") == RENAMED


def test_override_file_in_a_fetched_module_counts(library, run):
    library.release("v3.0.0", {"main.tf": OLD, "override.tf": NEW})
    write({"main.tf": call(library.source("v3.0.0"))})
    assert run("check").status == 0
    run("fetch")
    found = run("check", "--format=json").json["diagnostics"]
    assert [each["code"] for each in found] == ["missing-base"]


def test_fetched_module_reads_only_its_own_package(library, run, tmp_path):
    write({"private.txt": "private", "private/main.tf": 'output "o" { value = "private" }'})
    paths = ["${path.module}/own.txt", "${path.module}/link.txt", "private.txt"]
    reads = ", ".join(f'file("{path}")' for path in paths)
    outputs = f'output "o" {{ value = [{reads}] }}\noutput "child" {{ value = module.c.o }}\n'
    links = {"link.txt": Path("private.txt").resolve(), "linked": Path("private").resolve()}
    for number in "34":
        files = {"main.tf": outputs + call("./linked", name="c"), "own.txt": number}
        library.release(f"v{number}.0.0", files, links)
    reader = 'locals { own = file("private.txt") }\noutput "o" { value = module.m.o[0] }\n'
    write({"main.tf": call(library.source("v3.0.0")) + reader})
    write({"override.tf": call(library.source("v4.0.0"))})
    assert run("fetch").status == 0
    found = values(run, "local.own", *(f"module.m.o[{n}]" for n in range(3)), "module.m.child")
    assert found == ["private", "4", "unknown", "unknown", "unknown"]
    assert effects(run) == {"output.o": "changed"}
    assert values(run, 'file(".terraform/modules/m/own.txt")') == ["unknown"]


def archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr("main.tf", 'output "n" { value = 1 }')
    return data.getvalue()


@pytest.mark.parametrize("status", [200, 403])
def test_no_credential_is_printed_or_stored(status, engine, run, tmp_path):
    with serving(lambda path: (status, {}, archive())) as address:
        sources = [
            f"http://bot:canary-one@{address}/m.zip?signature=canary-two",
            f"git::http://canary-three@{address}/m.git?ref=v1",
        ]
        write({"main.tf": call(sources[0]) + call(sources[1], name="git")})
        result = run("fetch")
    assert address in result.err and "canary" not in result.words
    assert values(run, "module.m.n") == [1 if status == 200 else "unknown"]
    for path in (tmp_path / "cache").rglob("*"):
        assert "canary" not in path.name and not (path.is_file() and b"canary" in path.read_bytes())


def start():
    command = [sys.executable, "-m", "tfoverride", "fetch"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def test_runs_at_the_same_time_share_one_entry(library, run, tmp_path):
    write({"main.tf": call(library.source("v1.0.0"))})
    assert [process.wait() for process in [start(), start()]] == [0, 0]
    assert len(cached(tmp_path)) == 1
    assert not list(tmp_path.glob("cache/modules/.staging*"))


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_interrupted_run_leaves_no_entry(engine, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def stall(path):
        asked.set()
        released.wait(60)
        return 500, {}, b""

    with serving(stall) as address:
        write({"main.tf": call(f"http://{address}/m.zip")})
        process = start()
        assert asked.wait(60)
        process.terminate()
        status = process.wait(30)
        released.set()
    assert status == 130 and not list(tmp_path.glob("cache/modules/*/*"))


def test_cache_inside_the_repository_is_no_part_of_it(library, run, monkeypatch):
    monkeypatch.setenv("TFOVERRIDE_CACHE_DIR", ".cache")
    library.release("v3.0.0", {"main.tf": OLD, "example/override.tf": NEW})
    change({"main.tf": call(library.source("v3.0.0"))}, {})
    assert run("fetch").status == 0
    assert (git(".", "status", "--porcelain"), run("check", "-r").status) == ("", 0)


def test_without_an_engine_it_says_so(module, run, monkeypatch, tmp_path):
    module({"main.tf": call(f"git::{(tmp_path / 'library').as_uri()}")})
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run("fetch")
    assert result.status == 2 and "PATH has no `terraform` or `tofu`" in result.words


def test_source_that_is_not_known_is_a_failure(module, run):
    module({"main.tofu": 'variable "from" {}\nmodule "m" { source = var.from }\n'})
    result = run("fetch")
    assert result.status == 1 and "main.tofu:2" in result.err
