import pytest

from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.equality import same
from tfoverride.values.types import (
    ANY,
    NUMBER,
    STRING,
    format_type,
    list_of,
    map_of,
    object_of,
    set_of,
    tuple_of,
    type_from_json,
    type_to_json,
)
from tfoverride.values.value import Mark, from_python, null, open_object, string, unknown

NESTED = object_of({"a": map_of(set_of(ANY)), "b": tuple_of([STRING, NUMBER])}, optional=["b"])


def test_a_type_reads_back_from_json():
    assert {type_from_json(type_to_json(NESTED))} == {NESTED}


@pytest.mark.parametrize("data", ["text", ["list"], ["object", []], ["object", {}, [1]], None])
def test_other_json_is_not_a_type(data):
    with pytest.raises(ValueError, match="not a type"):
        type_from_json(data)


def test_a_type_prints_as_a_constraint():
    text = "object({ a = map(set(any)), b = optional(tuple([string, number])) })"
    assert format_type(NESTED) == text


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ([string("a").marked(Mark.SENSITIVE)], ["a"], True),
        ([unknown(STRING, "one")], [unknown(ANY, "another")], True),
        ([unknown(STRING, "one")], ["a"], False),
        ([unknown(ANY, "one"), 1], [unknown(ANY, "one"), True], False),
        (null(STRING), None, False),
        ({"a": 1}, {"b": 1}, False),
        (open_object({"a": string("x")}, "r"), open_object({"a": string("y")}, "r"), False),
    ],
)
def test_same_ignores_marks_and_what_is_unknown(left, right, expected):
    assert same(from_python(left), from_python(right)) is expected


def test_a_conversion_error_gives_the_path_but_no_key_or_value():
    target = list_of(object_of({"sizes": map_of(NUMBER)}))
    with pytest.raises(ConversionError) as raised:
        convert(from_python([{"sizes": {}}, {"sizes": {"key": "value"}}]), target)
    assert str(raised.value) == 'element 1: attribute "sizes": an element: a number is required'
