"""A carriage return with no line feed, as both engines read it."""

from tfoverride.source import Source
from tfoverride.syntax.parser import parse_file


def test_lone_carriage_return_is_refused_in_a_heredoc():
    (error,) = parse_file(Source("a.tf", "locals {\n  v = <<E\na\rb\nE\n}\n")).errors
    assert (error.at.span.line, error.message.partition(":")[0]) == (3, "Invalid character")


def test_lone_carriage_return_makes_the_rest_of_a_template_file_plain_text(module, run):
    module({"main.tf": "", "t": b"${1} a\rb $${1} %%{ ${2}\n"})
    (result,) = run("eval", 'templatefile("t", {})', "--format", "json").json["results"]
    assert result["value"] == "1 a\rb ${1} %{ ${2}\n"
