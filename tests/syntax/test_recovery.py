"""One run reports every broken block, and nothing that merely follows from one."""

import pytest

BROKEN = {
    "on one line": "locals { a = 1 2 }\n",
    "in a body": "locals {\n  a = 1 2\n}\n",
    "in a header": "variable “x” {\n  default = 1\n}\n",
    "no closing quote": 'locals {\n  a = "x\n}\n',
    "no closing bracket": "locals {\n  a = [1,\n}\n",
    "a brace too many": "locals {\n}\n}\n",
    "with no indent": 'resource "a" "b" {\na = @\nx {\n}\ndynamic "y" {\n}\n}\n',
    "before a heredoc": 'locals {\n  a = @\n  b = <<EOT\n}\nvariable "x" {\n$\nEOT\n}\n',
    "in a heredoc": 'locals {\n  b = <<EOT\n${@}\n}\nvariable "x" {\n$\nEOT\n}\n',
    "before a comment": 'locals {\n  a = "s3/*" @\n}\n/*\nvariable "x" {\n}\n*/\n',
    "a conflict": "<<<<<<< a\nlocals {\n  a = 1\n}\n=======\nlocals {\n  a = 2\n}\n>>>>>>> b\n",
}


def good(name):
    return f'variable "{name}" {{\n  default = 2\n}}\n'


def preview(module, run, text):
    module({"main.tf": "".join(map(good, "pqr")), "override.tf": text})
    report = run("preview", "--format", "json").json
    blocks = [block["address"] for block in report["modules"][0]["blocks"]]
    return blocks, [(found["code"], found["line"]) for found in report["diagnostics"]]


@pytest.mark.parametrize("kind", BROKEN)
def test_each_error_is_reported_once_and_good_blocks_are_previewed(module, run, kind):
    text = good("p") + BROKEN[kind] + good("q")
    blocks, ((code, first), second) = preview(module, run, text + BROKEN[kind] + good("r"))
    assert blocks == ["var.p", "var.q", "var.r"]
    assert (code, second) == ("syntax", ("syntax", first + text.count("\n") - 3))


def test_blocks_after_a_missing_brace_are_previewed(module, run):
    text = "locals {\n  a = 1\n" + good("p") + good("q")
    assert preview(module, run, text) == (["var.p", "var.q"], [("syntax", 1)])


def test_broken_base_is_not_reported_as_missing(module, run):
    base = 'variable "p" {\n  default = 1 2\n}\noutput "o" {\n  value = var.p\n}\n'
    module({"main.tf": base, "override.tf": good("p")})
    assert [d["code"] for d in run("check", "--format", "json").json["diagnostics"]] == ["syntax"]
