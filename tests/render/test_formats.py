"""Whatever a user's files hold stays text in every format."""

import re

import pytest

from tfoverride.report.pages import rule_pages

NASTY = (
    "``` <img src=x> %0A ::error::x ##[error]y ###vso[a]b ##teamcity[c] [a](b) {0} "
    "[bold]:key: \x1b[31m \u202e"
)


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
        ["check", "--format", "gitlab"],
    ],
    ids=" ".join,
)
def test_nothing_acts_on_a_terminal_or_a_runner(arguments, nasty, run):
    out = run(*arguments).out
    assert "[bold]:key:" in out and "\\u001b[31m" in out
    assert not re.search(r"\x1b|\u202e|##(vso|teamcity)?\[|^\s*::", out, re.MULTILINE)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "--format", "github"],
        ["check", "--format", "sarif"],
        ["preview", "--color", "always"],
        ["check", "--format", NASTY],
        ["check", NASTY],
        ["explain", NASTY],
    ],
)
def test_no_runner_command_gets_through_on_either_stream(arguments, nasty, run):
    result = run(*arguments)
    assert "teamcity" in result.words
    assert not re.search(r"##(vso|teamcity)?\[", result.out + result.err)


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


def test_every_rules_description_is_within_githubs_limit_for_sarif():
    assert max(len(" ".join(page.paragraphs)) for page in rule_pages()) <= 1024


def test_json_gives_the_text_as_it_is(nasty, run):
    block = run("preview", "--format", "json").json["modules"][0]["blocks"][1]
    assert NASTY in block["settings"][0]["before"]["text"]


def test_json_keeps_every_digit(module, run):
    module({"main.tf": ""})
    out = run("eval", "--format", "json", "0.12345678901234567890123", "1e30").out
    assert '"value": 0.12345678901234567890123,' in out and f'"value": 1{"0" * 30},' in out
