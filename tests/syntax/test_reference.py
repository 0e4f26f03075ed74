"""The parser's verdict against HCL's own parser, on edited files."""

from random import Random

import pytest

from tests.syntax.edits import edited
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_file

pygohcl = pytest.importorskip("pygohcl")


def hcl_accepts(text):
    try:
        pygohcl.loads(text)
    except pygohcl.HCLParseError as problem:
        return not str(problem).startswith("invalid HCL")
    except pygohcl.HCLInternalError:
        # It parsed the text, and then failed to make a dictionary of it.
        pass
    return True


def test_verdict_is_that_of_hcl():
    random = Random(1)
    verdicts = {text: hcl_accepts(text) for text in (edited(random) for _ in range(3000))}
    assert set(verdicts.values()) == {True, False}
    for text, is_valid in verdicts.items():
        assert is_valid != bool(parse_file(Source("a.tf", text)).errors), text
