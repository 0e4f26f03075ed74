"""The parser against the engines' recorded verdicts."""

import json
from pathlib import Path

import pytest

from tfoverride.source import Source
from tfoverride.syntax.parser import parse_file

CASES = Path(__file__).parents[1] / "cases" / "syntax"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def errors_of(name):
    return parse_file(Source.decode(name, (CASES / name).read_bytes())).errors


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if case["valid"]])
def test_valid_file_parses(name):
    assert [error.message for error in errors_of(name)] == []


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if not case["valid"]])
def test_invalid_file_fails_on_the_engines_line_in_the_engines_words(name):
    error = errors_of(name)[0]
    assert error.at.span.line == EXPECTED[name]["line"]
    assert error.message.startswith(EXPECTED[name]["summary"])
    assert error.help
