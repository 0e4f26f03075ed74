import json

import pytest

from tfoverride.module.grammar import ArgumentKind
from tfoverride.module.json_syntax import expression
from tfoverride.source import Source
from tfoverride.syntax.json import parse_json
from tfoverride.syntax.write import native_value


def written(data):
    node = parse_json(Source("a.tf.json", json.dumps(data)))
    return native_value(expression(node, ArgumentKind.EXPRESSION), lambda _: None)


def test_json_is_laid_out_as_hcl():
    lines = written({"a": "${var.x}", "b c": 1.50, "${var.k}": None}).split("\n")
    assert lines == ["{", "  a       = var.x", '  "b c"   = 1.5', "  (var.k) = null", "}"]


@pytest.mark.parametrize("text", [" ${~ 1 ~} ", "${[not valid]}", "%{ if a }b%{ endif }", "<<A"])
def test_any_template_is_shown_as_it_was_written(text):
    assert f"a = {json.dumps(text)}" in written({"a": text})


def test_every_key_of_a_large_object_is_kept():
    keys = [f"k{n}" for n in range(300)] + ["__is_block__", "for"]
    lines = written(dict.fromkeys(keys, 1)).split("\n")[1:-1]
    assert [line.split()[0] for line in lines] == keys
