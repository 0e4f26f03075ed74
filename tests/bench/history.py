"""Changes that grow in one way each, for `--since HEAD`. `scale` is 1 or 10."""

import subprocess

from tests.bench.monorepo import write_files

GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]


def git(top, *arguments):
    subprocess.run([*GIT, *arguments], cwd=top, check=True, capture_output=True)


def commit_all(top):
    git(top, "init")
    git(top, "add", "--all")
    # Git would otherwise pack the objects in the background, while we measure.
    git(top, "-c", "gc.auto=0", "commit", "--no-gpg-sign", "--no-verify", "--message", "Start")


def _change(directory, old, new):
    """Commit the files of `old`, and then write those of `new` over them."""
    write_files(directory, old)
    commit_all(directory)
    for name, text in new.items():
        (directory / name).write_bytes(text.encode())


def _resources(name, size, scale):
    block = 'resource "terraform_data" "{}{}" {{\n  input = {{ size = {} }}\n}}\n'.format
    return "".join(block(name, number, size) for number in range(int(200 * scale)))


def edits(directory, scale):
    old = {"main.tf": _resources("r", 1, scale)}
    _change(directory, old, {"main.tf": _resources("r", 2, scale)})


def masked_edits(directory, scale):
    old = {"main.tf": _resources("r", 1, scale), "override.tf": _resources("r", 3, scale)}
    _change(directory, old, {"main.tf": _resources("r", 2, scale)})


def moved_blocks(directory, scale):
    block = "moved {{\n  from = terraform_data.old{0}\n  to   = terraform_data.new{0}\n}}\n".format
    moves = "".join(block(number) for number in range(int(200 * scale)))
    old = {"main.tf": _resources("old", 1, scale)}
    _change(directory, old, {"main.tf": _resources("new", 1, scale), "moved.tf": moves})


def edited_modules(directory, scale):
    """Each root changes in its own way, and reads a template that changes too."""
    block = 'resource "terraform_data" "a" {{\n  input = [{}, file("note.txt")]\n}}\n'.format
    roots = [directory / f"root-{number}" for number in range(int(30 * scale))]
    for root in roots:
        write_files(root, {"main.tf": block(0), "note.txt": "old"})
    commit_all(directory)
    for number, root in enumerate(roots):
        (root / "main.tf").write_text(block(number + 1))
        (root / "note.txt").write_text("new")


HISTORY = (edits, masked_edits, moved_blocks, edited_modules)
