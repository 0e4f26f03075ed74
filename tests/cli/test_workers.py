"""Worker processes change how long a large run takes, and nothing else."""

import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from tests.sandbox import Sandbox
from tfoverride.cli import workers
from tfoverride.cli.progress import Progress
from tfoverride.evaluate.loader import Loader
from tfoverride.workspace.disk import Disk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")

ROOTS = [f"root-{number:02}" for number in range(24)]
BASE = """
    module "child" { source = "../child" }
    resource "terraform_data" "a" {
      input = { size = 1.5, password = "hunter2", zones = ["a", "b"] }
    }
    output "size" { value = terraform_data.a.input.size }
"""


@pytest.fixture
def cores(monkeypatch):
    return lambda count: monkeypatch.setattr(workers, "_cores_for_forks", lambda: count)


@pytest.fixture
def tree(module):
    """Roots with findings and a shared child, and a broken one whose child is thus a root."""
    files = {
        "child/main.tf": "locals { a = { x = 1, y = 2 } }",
        "child/override.tf": "locals { a = { x = 1 } }",
        "broken/main.tf": 'module "own" { source = "./own" }',
        "broken/override.tf": "locals { missing = 1 }",
        "broken/own/main.tf": "locals { b = 1 }",
        "broken/own/override.tf": "locals { b = local.nothing }",
    }
    for number, root in enumerate(ROOTS):
        files[f"{root}/main.tf"] = BASE
        override = f'resource "terraform_data" "a" {{ input = {{ size = {number}.25 }} }}'
        files[f"{root}/override.tf"] = override
    return module(files)


@pytest.fixture
def loaded_here(monkeypatch):
    """The roots that this process loads. A worker adds to its own copy of the list."""
    directories = []
    load = Loader.load

    def noting_load(self, directory, *arguments):
        directories.append(directory)
        return load(self, directory, *arguments)

    monkeypatch.setattr(Loader, "load", noting_load)
    return directories


@pytest.mark.parametrize(
    "command",
    ["check", "check --format sarif", "preview --color always", "preview --format json"],
)
def test_output_is_the_same_with_workers(tree, run, cores, loaded_here, command):
    cores(2)
    shared = run(*command.split(), "-r")
    assert set(loaded_here) == {"broken/own"}
    cores(1)
    assert run(*command.split(), "-r") == shared
    assert set(ROOTS) < set(loaded_here)
    assert shared.status == 1 and "root-23" in shared.out
    assert multiprocessing.active_children() == []


def test_only_finds_its_block_in_a_large_run(tree, run, cores):
    cores(2)
    (tree / "broken/override.tf").unlink()
    (tree / "broken/own/override.tf").unlink()
    assert run("preview", "-r", "--only", "terraform_data.a").status == 0


def test_the_first_error_in_order_is_the_one_told(tree, run, cores):
    for root in ("root-05", "root-06"):
        (tree / root / ".tfoverride.toml").write_text('schema = "none.json"')
    cores(2)
    shared = run("check", "-r")
    cores(1)
    assert run("check", "-r") == shared
    assert shared.status == 2 and "root-05" in shared.err


def test_a_change_is_the_same_with_workers(tree, tmp_path_factory, run, cores, loaded_here):
    top = Sandbox(tmp_path_factory.mktemp("repository"), tree, "roots").directory / "roots"
    (top / "child/main.tf").write_text("locals { a = { x = 1, y = 3 } }")
    command = ("preview", "-r", "--since", "HEAD")
    cores(2)
    shared = run(*command, cwd=top)
    assert loaded_here == []
    cores(1)
    assert run(*command, cwd=top) == shared
    assert "masked-edit" in shared.out


def test_every_worker_has_a_variable_file_that_is_a_pipe(module, run, cores):
    files = {
        "main.tf": 'variable "a" {}\noutput "b" { value = 1 }',
        "override.tf": 'output "b" { value = var.a }',
    }
    module({f"{root}/{name}": text for root in ROOTS for name, text in files.items()})
    reader, writer = os.pipe()
    os.write(writer, b"a = 7")
    os.close(writer)
    cores(2)
    document = run("preview", "-r", "--var-file", f"/dev/fd/{reader}", "--format", "json").json
    os.close(reader)
    effects = [effect for root in document["modules"] for effect in root["effects"]]
    assert [each["arguments"]["value"]["after"] for each in effects] == [7] * len(ROOTS)


def test_a_small_run_starts_no_worker(cores):
    cores(8)
    done_by = workers.spread(Disk(), Progress(), lambda root: os.getpid(), ROOTS[:7])
    assert set(done_by) == {os.getpid()}


def test_the_roots_of_a_worker_that_dies_are_done_all_the_same(cores):
    parent = os.getpid()

    def work(root):
        if root == "root-10" and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return root.upper()

    cores(2)
    assert list(workers.spread(Disk(), Progress(), work, ROOTS)) == [r.upper() for r in ROOTS]
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(
    ("stop", "status"),
    [("os.killpg(job, signal.SIGINT)", 130), ("os.kill(job, signal.SIGKILL)", -signal.SIGKILL)],
)
def test_workers_end_quietly_with_their_parent(tree, stop, status):
    script = f"""
import os, signal
from tfoverride.cli import main, workers
from tfoverride.evaluate.loader import Loader

def load(self, directory, *arguments, load=Loader.load):
    if directory == "root-10":
        {stop}
    return load(self, directory, *arguments)

job = os.getpid()
signal.signal(signal.SIGINT, signal.default_int_handler)
workers._cores_for_forks = lambda: 2
Loader.load = load
main.main()
"""
    # This returns only when every process that holds the two streams has ended.
    command = [sys.executable, "-c", script, "check", "-r"]
    done = subprocess.run(command, capture_output=True, start_new_session=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (status, b"", b"")


def test_a_secret_that_one_worker_finds_is_masked_in_the_roots_of_another(module):
    """In a new process, so that each worker imports the code for secrets itself."""
    user = 'module "m" {{ source = "../m" }}\nresource "terraform_data" "a" {{ input = {} }}'.format
    files = {f"{root}/main.tf": user("upper(module.m.o)") for root in ROOTS[:10]}
    files["z/main.tf"] = user("{ password = module.m.o }")
    files["m/main.tf"] = 'output "o" { value = "canaryold" }'
    files["m/override.tf"] = 'output "o" { value = "canarynew" }'
    module(files)
    script = "from tfoverride.cli import main, workers\n"
    script += "workers._cores_for_forks = lambda: 2\nmain.main()"
    command = [sys.executable, "-c", script, "preview", "-r"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "(sensitive)" in shown and "canary" not in shown.lower()
