"""Replaced values and nested blocks are compared by line, and no difference is folded away."""

import random
import re
from collections import Counter

import pytest
from rich.console import Console
from rich.text import Text

from tfoverride import alignment
from tfoverride.alignment import equal_items


def block(type, *lines):
    return (
        f"{type} {{\n" + "".join(f"  {line}\n" for text in lines for line in text.split("\n")) + "}"
    )


def numbered(prefix, size):
    return [f"{prefix}{number} = {number}" for number in range(size)]


@pytest.fixture
def preview(module, run):
    """The lines of the diff, for the two bodies of one resource."""

    def preview(old, new, *options):
        header = 'resource "example_thing" "x"'
        module({"main.tf": block(header, *old), "override.tf": block(header, *new)})
        out = run("preview", "--no-values", *options).out
        lines = out.split(header)[1].splitlines()[1:]
        return lines[: next(at for at, line in enumerate(lines) if "└" in line)]

    return preview


def test_equal_runs_fold_and_the_enclosing_blocks_stay(preview):
    def disk(size):
        inner = block("limits", *numbered("b", 5), f"size = {size}")
        return [block("disk", *numbered("a", 3), inner, block("other", "c = 1"))]

    assert preview(disk(8), disk(80)) == [
        "~   disk {",
        "      ... 3 the same",
        "      limits {",
        "        ... 5 the same",
        "-       size = 8",
        "+       size = 80",
        "      }",
        "      ... 3 the same",
        "    }",
    ]
    assert "      a1 = 1" in preview(disk(8), disk(80), "--full")


def test_each_block_is_compared_with_its_closest_counterpart(preview):
    first, second, third = (numbered(prefix, 4) for prefix in "abc")
    old = [block("rule", *first), block("rule", *second, "x = 1"), block("rule", *third)]
    new = [block("rule", *third), block("rule", *second, "x = 2"), block("rule", "z = 1")]
    assert preview(old, new) == [
        "-   rule {",
        *(f"-     {line}" for line in first),
        "-   }",
        "    ... 1 block the same",
        "~   rule {",
        "      ... 4 the same",
        "-     x = 1",
        "+     x = 2",
        "    }",
        "+   rule {",
        "+     z = 1",
        "+   }",
        "~   ... the blocks are in another order",
    ]


def test_a_block_made_dynamic_shows_only_its_wrapping(preview):
    lines = numbered("a", 6)
    dynamic = block('dynamic "disk"', "for_each = [1]", block("content", *lines))
    shown = preview([block("disk", *lines)], [dynamic])
    assert [line for line in shown if "a1" in line] == []
    assert '+   dynamic "disk" {' in shown and "        ... 6 the same" in shown


def test_layout_is_no_difference_but_inside_a_heredoc_or_a_string_it_is(preview):
    old = block("job", "a = 1", 'b = [\n"x = y",\n]', "run = <<EOT\nk = v\nEOT")
    new = block("job", "a     = 1", "", 'b = [\n"x=y"\n]', "run = <<EOT\nk  = v\nEOT")
    changed = [line[0] + line[1:].strip() for line in preview([old], [new]) if line[0] in "+-"]
    assert changed == ['-"x = y",', '+"x=y"', "-k = v", "+k  = v"]


@pytest.mark.parametrize(("password", "marks"), [("old", ""), ("new", "-+")])
def test_a_secret_is_shown_as_changed_only_if_it_is(preview, password, marks):
    def login(password, user):
        return [block("login", f'password = "{password}"', 'token = "t"', f'user = "{user}"')]

    shown = preview(login("old", "a"), login(password, "b"))
    secret = [line for line in shown if "(sensitive)" in line and line[0] != " "]
    assert "".join(line[0] for line in secret) == marks
    assert all("password" in line for line in secret)


def test_only_the_changed_words_are_emphasised(module, run):
    module(
        {
            "main.tf": 'locals { a = "eu-west-1 [red]small" }',
            "override.tf": 'locals { a = "eu-west-2 [red]small" }',
        }
    )
    text = Text.from_ansi(run("preview", "--color", "always").out)
    stressed = [part.text for part in text.render(Console()) if part.style and part.style.underline]
    assert stressed == ["1", "2"] and text.plain.count("[red]small") == 2


@pytest.mark.parametrize("seed", range(25))
def test_every_line_that_differs_is_shown(preview, seed):
    chance = random.Random(seed)

    def rules():
        bodies = [
            [f"{name} = {chance.choice('0001')}" for name in "abcdefgh" if chance.random() < 0.9]
            for _ in range(chance.randint(1, 5))
        ]
        return [block("rule", *body) for body in bodies], Counter(x for b in bodies for x in b)

    (old, had), (new, has) = rules(), rules()
    shown = preview(old, new)
    removed, added = (
        Counter(line[1:].strip() for line in shown if line[0] == mark and " = " in line)
        for mark in "-+"
    )
    assert had - removed + added == has


@pytest.mark.parametrize("seed", range(20))
def test_aligned_items_are_equal_and_in_order(seed):
    chance = random.Random(seed)
    old = [chance.randrange(chance.choice([3, 50, 5000])) for _ in range(600)]
    new = [item if chance.random() < 0.95 else -1 for item in old if chance.random() < 0.97]
    pairs = equal_items(old, new)
    assert all(old[i] == new[j] for i, j in pairs) and len(pairs) > 450
    for side in zip(*pairs, strict=True):
        assert list(side) == sorted(set(side))


def test_blocks_are_paired_without_trying_every_pair():
    def blocks(note):
        return {n: {"tcp", f"port {n}", f"name {n}", note} for n in range(1000)}

    assert len(list(alignment._candidates(blocks("old"), blocks("new")))) <= 2000


def test_the_summary_gives_the_places_and_after_a_long_preview_the_messages(module, run):
    def files(size):
        return {
            name: "locals {\n m = "
            + tags
            + "\n"
            + "".join(f"n{n} = {value}\n" for n in range(size))
            + "}"
            for name, tags, value in [
                ("main.tf", "{ a = 1, b = 2 }", 1),
                ("override.tf", "{ a = 1 }", 2),
            ]
        }

    module(files(0))
    assert run("preview").out.endswith("1 warning.\n! At override.tf:2\n")
    module(files(20))
    assert re.search(
        r"1 warning.\n! override.tf:2: `m` loses b \[lost-keys\]\n$", run("preview").out
    )


@pytest.mark.parametrize(
    ("opening", "changed"), [("<<EOT", ["-text", "+text"]), ("<<-EOT", [])], ids=["plain", "flush"]
)
def test_the_indent_of_a_heredoc_counts_unless_it_is_taken_off(module, run, opening, changed):
    def job(indent, extra):
        script = f"    run = {opening}\n{indent}text\nEOT\n"
        return f'resource "example_thing" "x" {{\n  job {{\n{script}{extra}  }}\n}}\n'

    module({"main.tf": job("", ""), "override.tf": job("  ", "    a = 1\n")})
    lines = run("preview").out.splitlines()
    shown = [line for line in lines if line.startswith(("-", "+")) and "text" in line]
    assert ["".join(line.split()) for line in shown] == changed
    assert len({line[1:] for line in shown}) in (0, len(shown))
