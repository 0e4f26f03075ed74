"""Text, Markdown and JSON tell of the same effects, with the same numbers."""

import os
import random
import re
import subprocess
from collections import Counter

import pytest

WORDS = {
    "add": "to add",
    "change": "to change",
    "replace": "to replace",
    "remove": "to remove",
    "move": "to move",
    "forget": "to forget",
    "imports": "to import",
    "may_change": "that may change",
    "may_replace": "that may be replaced",
    "outputs": "outputs? to change",
    "outputs_may_change": "outputs? that may change",
}


def resource(name, body="", type="terraform_data"):
    return f'resource "{type}" "{name}" {{\n{body}\n}}\n'


# Each takes a name. It gives the text before, the text after, and what a plan would count.
EDITS = [
    lambda n: (resource(n), resource(n), {}),
    lambda n: ("", resource(n, "count = 2"), {"add": 2}),
    lambda n: (resource(n, "count = 3"), resource(n, "count = 1"), {"remove": 2}),
    lambda n: (resource(n, "input = 1"), resource(n, "input = 2"), {"change": 1}),
    lambda n: (*(resource(n, f"triggers_replace = {key}") for key in (1, 2)), {"replace": 1}),
    lambda n: (
        *(resource(n, f"size = {size}", "acme_disk") for size in (1, 2)),
        {"change": 1, "may_replace": 1},
    ),
    lambda n: (
        *(resource(n, f"input = {i}\nlifecycle {{ ignore_changes = [input] }}") for i in (1, 2)),
        {},
    ),
    lambda n: ("", f'data "acme_thing" "{n}" {{}}\n', {}),
    lambda n: (f'output "{n}" {{ value = 1 }}\n', "", {"outputs": 1}),
    lambda n: (
        resource(f"{n}_old"),
        resource(n) + f"moved {{\nfrom = terraform_data.{n}_old\nto = terraform_data.{n}\n}}\n",
        {"move": 1},
    ),
    lambda n: (
        resource(n),
        f"removed {{\nfrom = terraform_data.{n}\nlifecycle {{ destroy = false }}\n}}\n",
        {"forget": 1},
    ),
    lambda n: (
        *(
            resource(f"{n}_key", f"input = {key}")
            + resource(n, f"lifecycle {{ replace_triggered_by = [terraform_data.{n}_key] }}")
            for key in (1, 2)
        ),
        {"change": 1, "replace": 1},
    ),
    lambda n: (
        *(
            resource(n, f"input = {key}")
            + f'output "{n}" {{ value = terraform_data.{n}.output }}\n'
            for key in (1, 2)
        ),
        {"change": 1, "outputs_may_change": 1},
    ),
]


def commit(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init -q", "add -A", "commit -qm first"):
        subprocess.run([*git, *step.split()], check=True)


def in_sentence(text):
    found = {name: re.search(rf"(\d+) {words}", text) for name, words in WORDS.items()}
    return +Counter({name: int(match[1]) for name, match in found.items() if match})


def in_table(markdown):
    head, _, *rows = (line.split("|")[2:-2] for line in markdown.splitlines() if line[:1] == "|")
    names = [title.strip().lower().replace(" ", "_") for title in head]
    return sum((Counter(dict(zip(names, map(int, row), strict=True))) for row in rows), Counter())


@pytest.mark.parametrize("seed", range(8))
def test_every_format_has_one_tally_and_names_what_is_destroyed(seed, module, run, monkeypatch):
    chance = random.Random(seed)
    before, after, expected = {}, {}, Counter()
    for root in ("a", "b"):
        edits = [edit(f"n{at}") for at, edit in enumerate(chance.choices(EDITS, k=5))]
        before[f"{root}/main.tf"] = resource("kept") + "".join(edit[0] for edit in edits)
        after[f"{root}/main.tf"] = resource("kept") + "".join(edit[1] for edit in edits)
        expected += sum((Counter(edit[2]) for edit in edits), Counter())
    module(before)
    commit(monkeypatch)
    module(after)

    text, markdown, data = (
        run("preview", "-r", "--since", "HEAD", "--format", format)
        for format in ("text", "markdown", "json")
    )
    assert +Counter(data.json["tally"]) == expected
    assert in_sentence(text.words) == expected
    assert in_sentence(markdown.out.partition("|")[0]) == expected
    assert in_table(markdown.out) == expected
    destroyed = {
        effect["address"].partition("[")[0]
        for root in data.json["modules"]
        for effect in root["effects"]
        if effect["action"] in ("removed", "replaced")
        and not (effect.get("keeps_object") or effect["address"].startswith("output."))
    }
    unfolded = markdown.out.partition("<details")[0]
    for shown in (text.out, unfolded):
        assert (
            set(re.findall(r"(?m)^(?:-/\+|-  ) (terraform_data\.\w+)[^:\n]*(?:: .*)?$", shown))
            == destroyed
        )
