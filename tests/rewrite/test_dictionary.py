import json

import hcl2
import pytest

from tests.conformance.product import run
from tfoverride import LoadError, load


def test_equals_what_hcl2_reads_from_the_merged_module(write):
    write({"a.tf": '\ufeffresource "x" "y" {\r\n  a = 1\r\n  b { c = 1 }\r\n}'})
    write({"b.tf.json": '{"locals": {"l": "${x.y.a}"}}'})
    write({"override.tf": 'resource "x" "y" {\n  b { d = "e" }\n}\nprovider "x" {}\n'})
    text = 'resource "x" "y" {\na = 1\nb { d = "e" }\n}\nlocals { l = x.y.a }\nprovider "x" {}\n'
    assert load() == hcl2.loads(text)


def test_merge_prints_the_same_dictionary_as_json(write):
    write({"main.tf": "# Why.\nlocals {\n  a = 1\n  b = [0.0000001, 1e999, null]\n}\n"})
    write({"override.tf": 'locals { a = "größe ##[error]" }\n'})
    status, output, _ = run("merge", "--format", "json")
    assert (status, json.loads(output, parse_constant=pytest.fail)) == (0, load())
    assert b"##[" not in output


def test_text_that_hcl2_refuses_gives_its_line_and_no_value(write, monkeypatch):
    # Each of its releases refuses other valid text, so this makes it refuse one word.
    loads = hcl2.loads
    monkeypatch.setattr(hcl2, "loads", lambda text: loads(text.replace("true", "? ?")))
    write({"a.tf": "locals { a = 1 }\n", "b.tf": 'locals {\n  b = ["secret", true]\n}\n'})
    with pytest.raises(LoadError, match=r"cannot read line 2 of b\.tf") as raised:
        load()
    assert "secret" not in str(raised.value)
    assert run("merge", "--format", "json") == (2, b"", f"error: {raised.value}\n")


def test_a_module_that_does_not_merge_is_an_error_too(write):
    write({"override.tf": "locals { a = 1 }\n"})
    with pytest.raises(LoadError, match=r"override\.tf:1: Missing base"):
        load()
