import pytest

from tfoverride.rewrite.errors import MergeError
from tfoverride.rewrite.flatten import flatten

PORT = "object({ port = optional(number, 80) })"


@pytest.fixture
def flat(merged):
    def flat_variable(type, default, new_type):
        default = f"default = {default}\n" if default else ""
        base = f'variable "v" {{\ntype = {type}\n{default}}}\n'
        merge = merged({"main.tf": base, "override.tf": f'variable "v" {{ type = {new_type} }}'})
        return " ".join(flatten(merge).texts["main.tf"].split()[3:-1])

    return flat_variable


@pytest.mark.parametrize(
    ("type", "default", "new_type", "wanted"),
    [
        ("number", '"007"', "string", '"7"'),
        ("number", "7", "string", "7"),
        ("set(string)", '["b", "a"]', "list(string)", '["a", "b"]'),
        ("map(number)", "{ a = 1, b = 2 }", "object({ a = number })", "{ a = 1 }"),
        ("list(string)", "[1]", "any", '(true ? ["1"] : [])'),
        ("list(string)", "[]", "list(any)", '(true ? [] : [""])'),
        ("map(bool)", "{}", "any", "(true ? {} : { a = false })"),
        ("string", "null", "any", '(true ? null : "")'),
    ],
)
def test_the_default_keeps_what_earlier_types_made_of_it(flat, type, default, new_type, wanted):
    assert flat(type, default, new_type) == f"type = {new_type} default = {wanted}"


@pytest.mark.parametrize(
    ("type", "new_type", "wanted"),
    [
        (PORT, "object({ port = string })", 'object({ port = optional(string, "80") })'),
        (PORT, "object({ a = optional(bool, true) })", "object({ a = optional(bool) })"),
        (f"list({PORT})", "set(object({ port = number }))", f"set({PORT})"),
        (f"map({PORT})", "object({ a = object({ port = number }) })", f"object({{ a = {PORT} }})"),
    ],
)
def test_the_type_takes_the_optional_defaults_of_the_base(flat, type, new_type, wanted):
    assert flat(type, "", new_type) == f"type = {wanted}"


@pytest.mark.parametrize(
    ("type", "default", "new_type"),
    [
        (PORT, "", "any"),
        (PORT, "", "map(string)"),
        (PORT, "", "object({ port = bool })"),
        (f"tuple([{PORT}])", "", "list(object({ port = number }))"),
        ("set(string)", '["a"]', "any"),
    ],
)
def test_a_variable_that_no_single_block_equals_is_refused(flat, type, default, new_type):
    with pytest.raises(MergeError, match="cannot be written as one block"):
        flat(type, default, new_type)
