"""`preview --format markdown`: a pull-request comment in which users' text is inert."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from tfoverride.render import gfm

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OWN_TAGS = "h3 h4 p table thead tbody tr th td ul li strong details summary pre code"
NASTY = "x|y\\|`z``</summary><img src=a> @someone #1 [a](b) *c* www.example.com :key: $d$"


def outside_code(html):
    return re.sub(r"(?s)<code.*?</code>", "", html)


def test_marker_table_findings_and_folded_diffs_come_in_order(module, run):
    resource = 'resource "terraform_data" "{}" {{\n count = {}\n input = {}\n}}\n'.format
    module(
        {
            "a/main.tf": resource("x", 1, "{ k = 1, l = 2 }") + resource("y", 3, 1),
            "a/override.tf": resource("x", 3, "{ k = 1 }") + resource("y", 0, 1),
            "b/main.tf": "locals { a = 1 }",
            "b/override.tf": "locals { b = 1 }",
        }
    )
    out = run("preview", "-r", "--format", "markdown").out
    assert out.startswith("<!-- tfoverride -->\n")
    expected = [
        "-   terraform_data.y[0], [1], [2]",
        "| `a` | 2 | 1 | 0 | 3 | 1 warning |",
        # A module with an error has no values to count.
        "| `b` |  |  |  |  | 1 error |",
        "- **Error** at `b/override.tf:1`",
        "- **Warning** at `a/override.tf:3`: `input` loses l (`lost-keys`)",
        "<details><summary><code>b</code>",
        "<details open><summary><code>a</code>: 2 blocks overridden: 2 to add, 1 to change, 0 to",
    ]
    positions = [out.index(text) for text in expected]
    assert positions == sorted(positions)


def test_users_text_is_inert_in_the_table_the_findings_the_summary_and_the_fence(module, run):
    directory = NASTY.replace("/", "")
    key = NASTY.replace("\\", "\\\\")
    heredoc = "<<EOT\n````\n</details>{}\nEOT\n".format
    module(
        {
            f"{directory}/main.tf": f'locals {{\na = {{ "{key}" = 1, b = 2 }}\nt = {heredoc(1)}}}',
            f"{directory}/override.tf": f"locals {{\na = {{ b = 2 }}\nt = {heredoc(2)}}}",
        }
    )
    html = MARKDOWN.render(run("preview", "-r", "--format", "markdown").out)
    assert set(re.findall(r"<(\w+)", html)) == set(OWN_TAGS.split())
    assert html.count("</details>") == html.count("</summary>") == 1
    assert "<td>1 warning</td>" in html and "someone" in html
    assert not re.search(r"@|#|www|:key:|\$|img", outside_code(html))


@pytest.mark.parametrize("seed", range(5))
def test_any_sentence_is_only_text_and_code(seed):
    chance = random.Random(seed)
    pieces = [*"`` *_\\[]()<>@#&|~!.,:a", "  ", "<b>", "&lt;", "http://a.b"]
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 14)))
        html = MARKDOWN.renderInline(f"x {gfm.prose(text)} (`y`)")
        assert re.fullmatch(r"[a-z ().,:;]*", outside_code(html)), text


def test_a_long_diff_is_cut_to_fit_and_the_cut_is_counted(module, run):
    def names(value):
        return "locals {\n" + "".join(f'n{i} = "{value * 40}"\n' for i in range(600)) + "}\n"

    module({"main.tf": names("é"), "override.tf": names("ü")})
    out = run("preview", "--format", "markdown", "--no-values").out
    cut = int(re.search(r"(\d+) lines of the diffs", out)[1])
    shown = re.search(r"(?s)```diff\n(.*)\n```\n\n</details>", out)[1].count("\n") + 1
    assert 60_000 < len(out.encode()) < 65_536
    assert shown + cut == 1 + 600 * 7


def test_many_modules_and_findings_leave_room_for_diffs(module, run):
    files = {}
    for number in range(150):
        directory = f"{'long-name-' * 20}{number}"
        files[f"{directory}/main.tf"] = "locals { a = { x = 1, y = 2 } }"
        files[f"{directory}/override.tf"] = "locals { a = { x = 1 } }"
    module(files)
    out = run("preview", "-r", "--format", "markdown", "--no-values").out
    assert len(out.encode()) < 65_536
    assert out.count("<details>") == out.count("</details>") > 10
    assert re.search(r"\d+ rows of the table, \d+ findings, \d+ lines of the diffs", out)


def test_a_finding_in_a_shared_file_is_told_once_and_counts_for_each_module(module, run):
    top = module({"a/override.tf": "", "b/override.tf": ""})
    for root in "ab":
        (top / root / "terragrunt.hcl").write_text('terraform { source = "../base" }')
    module({"base/main.tf": "locals {\n a = [1 2]\n}"})
    out = run("preview", "-r", "--format", "markdown").out
    assert out.count("**Error**") == 1 and out.count("| 1 error |") >= 2


def test_environments_that_share_a_section_name_their_root_once(module, run):
    table = '[module.environments.{0}]\nvar-files = ["{0}.tfvars"]\n'
    sizes = {"dev": 1, "test": 1, "prod": 2}
    files = {f"{name}.tfvars": f"size = {size}" for name, size in sizes.items()}
    files[".tfoverride.toml"] = '[[module]]\npath = "app"\n' + "".join(map(table.format, sizes))
    files["app/main.tf"] = 'variable "size" {}\nresource "terraform_data" "a" { count = var.size }'
    module(files | {"app/override.tf": 'resource "terraform_data" "a" { count = 2 * var.size }'})
    words = run("preview", "app").words
    assert "In app (dev, test), Terraform" in words and "In app (prod), Terraform" in words
    comment = run("preview", "app", "--format", "markdown").out
    assert "<summary><code>app (dev, test)</code>" in comment and "| `app (test)` |" in comment
