import hcl2
import pytest

from tfoverride.options import Options
from tfoverride.pipeline import Pipeline
from tfoverride.rewrite.dictionary import DictionaryError, merged_dictionary
from tfoverride.workspace.disk import Disk


def dictionary():
    return merged_dictionary(Pipeline(Disk(), Options()).load(".").root)


def test_equals_what_hcl2_reads_from_the_merged_module(write):
    write({"a.tf": '\ufeffresource "x" "y" {\r\n  a = 1\r\n  b { c = 1 }\r\n}'})
    write({"b.tf.json": '{"locals": {"l": "${x.y.a}"}}'})
    write({"override.tf": 'resource "x" "y" {\n  b { d = "e" }\n}\nprovider "x" {}\n'})
    text = 'resource "x" "y" {\na = 1\nb { d = "e" }\n}\nlocals { l = x.y.a }\nprovider "x" {}\n'
    assert dictionary() == hcl2.loads(text)


def test_text_that_hcl2_refuses_gives_its_place_and_no_value(write):
    write({"a.tf": "locals { a = 1 }\n", "b.tf": 'locals {\n  b = ["secret", !!true]\n}\n'})
    with pytest.raises(DictionaryError, match=r"cannot read line 2 of b\.tf") as raised:
        dictionary()
    assert "secret" not in str(raised.value)


def test_a_module_that_does_not_merge_is_an_error_too(write):
    write({"override.tf": "locals { a = 1 }\n"})
    with pytest.raises(DictionaryError, match=r"override\.tf:1: Missing base"):
        dictionary()
