"""Whatever a user's files hold stays text in every format."""

import re

import pytest
from markdown_it import MarkdownIt

NASTY = "``` <img src=x> %0A ::error::x ##[error]y [a](b) {0} [bold]:key: \x1b[31m \u202e"


@pytest.fixture
def nasty(module):
    heredoc = f"<<EOT\n{NASTY}\n````\n::error::alone\nEOT\n"
    changed = heredoc.replace("<img", "<b")
    return module(
        {
            "main.tf": f'locals {{\n a = {{ "{NASTY}" = 1, b = 2 }}\n text = {heredoc}}}\n',
            "a,b%_override.tf": f"locals {{\n a = {{ b = 2 }}\n text = {changed}}}\n",
        }
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["preview"],
        ["preview", "--format", "json"],
        ["preview", "--format", "markdown"],
        ["explain", "local.text"],
        ["eval", "local.text"],
        ["check"],
        ["check", "--format", "concise"],
    ],
    ids=" ".join,
)
def test_nothing_acts_on_a_terminal_or_a_runner(arguments, nasty, run):
    out = run(*arguments).out
    assert "[bold]:key:" in out and "\\u001b[31m" in out
    assert not re.search(r"\x1b|\u202e|##\[|^\s*::", out, re.MULTILINE)


def test_markdown_keeps_the_users_text_inside_fences(nasty, run):
    html = MarkdownIt().render(run("preview", "--format", "markdown").out)
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "p", "pre", "code"}
    assert "alone" not in re.sub(r"(?s)<pre>.*?</pre>", "", html)


def test_markdown_is_cut_to_fit_a_comment_and_counts_the_cut(module, run):
    def names(value):
        return "locals {\n" + "".join(f'n{i} = "{value * 40}"\n' for i in range(600)) + "}\n"

    module({"main.tf": names("é"), "override.tf": names("ü")})
    out = run("preview", "--format", "markdown", "--no-values").out
    lines, sections = map(int, re.search(r"(\d+) lines of (\d+) sections", out).groups())
    shown = len(re.findall(r"(?m)^(?:──|[-+] |  )", out))
    assert 60_000 < len(out.encode()) < 65_536
    assert shown + lines == 600 * 6 and sections >= 600 - out.count("── local")
    assert out.count("```") % 2 == 0


def test_github_annotation_is_one_escaped_line(nasty, run):
    (line,) = run("check", "--format", "github").out.splitlines()
    head, message = line.removeprefix("::").split("::", 1)
    assert head == (
        "warning file=a%2Cb%25_override.tf,line=2,endLine=2,col=2,endColumn=2,"
        "title=tfoverride lost-keys"
    )
    assert "%250A" in message and "%0Amain.tf:2: " in message and "\x1b" not in message


def test_sarif_has_the_rule_the_place_and_a_plain_message(nasty, run):
    document = run("check", "--format", "sarif").json
    (found,) = document["runs"]
    (result,) = found["results"]
    assert document["version"] == "2.1.0"
    assert found["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%25_override.tf"},
        "region": {"startLine": 2, "startColumn": 2, "endLine": 2, "endColumn": 3},
    }
    assert r"\[a\](b) {{0}}" in result["message"]["text"]


def test_json_gives_the_text_as_it_is(nasty, run):
    block = run("preview", "--format", "json").json["modules"][0]["blocks"][1]
    assert NASTY in block["settings"][0]["before"]["text"]


def test_json_keeps_every_digit(module, run):
    module({"main.tf": ""})
    out = run("eval", "--format", "json", "0.12345678901234567890123", "1e30").out
    assert '"value": 0.12345678901234567890123,' in out and f'"value": 1{"0" * 30},' in out
