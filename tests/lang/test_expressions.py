import pytest

from tfoverride.lang.constraints import parse_constraint
from tfoverride.lang.errors import BadReference, ErrorKind, EvalError
from tfoverride.lang.expressions import evaluate, evaluate_constant
from tfoverride.lang.references import references
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.values.convert import convert
from tfoverride.values.printing import to_data
from tfoverride.values.types import format_type
from tfoverride.values.value import from_python


def test_the_resolver_gets_computed_keys_and_leaves_the_other_steps(parse):
    asked = []

    def resolve(reference):
        asked.append((reference.root, reference.steps, reference.names))
        return from_python({"c": [7]}), 2

    assert evaluate(parse("a.b[1 + 1].c[0]"), Scope(Runtime(), resolve)).data == 7
    assert asked == [("a", ("b", 2, "c", 0), 1)]


@pytest.mark.parametrize(
    "text", ["try(x, 1)", "can(x)", "true ? 1 : x", "false && x", "{ (x) = 1 }"]
)
def test_nothing_hides_a_bad_reference(run, text):
    with pytest.raises(BadReference) as raised:
        run(text)
    assert raised.value.span.text == "x"


def test_an_error_points_at_the_part_that_failed(run):
    with pytest.raises(EvalError) as raised:
        run('[1, join(",", [[]])]')
    assert (raised.value.summary, raised.value.span.text) == ("Invalid function argument", "[[]]")


@pytest.mark.parametrize(
    ("text", "summary"),
    [("[var.x]", "Variables not allowed"), ('upper("a")', "Function calls not allowed")],
)
def test_a_constant_has_no_references_or_calls(parse, text, summary):
    with pytest.raises(EvalError, match=summary):
        evaluate_constant(parse(text))


def test_references_mind_loop_bindings(parse):
    text = '{ for k, v in v.all : k => "${v.x}${a.b["c"][k].d}" if w[0][z.i][*].e }'
    assert [(r.root, r.steps, r.span.text) for r in references(parse(text))] == [
        ("v", ("all",), "v.all"),
        ("a", ("b", "c"), 'a.b["c"]'),
        ("w", (0,), "w[0]"),
        ("z", ("i",), "z.i"),
    ]


def test_defaults_apply_at_every_depth(parse):
    text = "list(object({ a = optional(object({ b = optional(number, 1) }), {}) }))"
    constraint = parse_constraint(parse(text))
    filled = constraint.apply_defaults(from_python([{}, {"a": {"b": "2"}}, None]))
    assert constraint.has_defaults
    assert to_data(convert(filled, constraint.type)) == [{"a": {"b": 1}}, {"a": {"b": 2}}, None]


def test_a_bare_collection_holds_any(parse):
    assert format_type(parse_constraint(parse("map")).type) == "map(any)"


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ('"string"', "Invalid quoted type constraints"),
        ("set", "Invalid type specification"),
        ("list(map)", "Invalid type specification"),
        ("optional(string)", "Invalid type specification"),
        ("object({ a = string, a = bool })", "Invalid type specification"),
        ('object({ a = optional(number, "x") })', "Invalid default value for optional attribute"),
    ],
)
def test_a_bad_constraint_is_refused(parse, text, summary):
    with pytest.raises(EvalError, match=summary):
        parse_constraint(parse(text))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("[1][1]", ErrorKind.INDEX_PAST_END),
        ("tolist([1])[1]", ErrorKind.INDEX_PAST_END),
        ('{ a = 1 }["b"]', ErrorKind.INVALID_INDEX),
        ("toset([1])[0]", ErrorKind.INVALID_INDEX),
    ],
)
def test_an_index_past_the_end_has_its_own_kind_and_the_engines_summary(run, text, kind):
    with pytest.raises(EvalError) as raised:
        run(text)
    assert (raised.value.kind, raised.value.summary) == (kind, "Invalid index")
    assert str(raised.value) == f"Invalid index: {raised.value.detail}"
