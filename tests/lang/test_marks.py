import pytest

from tfoverride.lang.errors import EvalError
from tfoverride.values.equality import same
from tfoverride.values.printing import to_console, to_data
from tfoverride.values.value import NULL, Mark, from_python, string

CANARY = "canary_7"
CARRIERS = [
    '"a${s}"',
    "upper(s)",
    "[s, 1]",
    "{ (s) = 1 }",
    "toset([s])",
    'true ? "a" : s',
    "jsonencode({ a = s })",
    "merge({ a = s }, { b = 1 })",
    'lookup({}, "a", s)',
    '[for x in [1] : x if s != ""]',
    'templatestring(s, { a = "b" })',
    "try(s, 1)",
]


@pytest.mark.parametrize("text", CARRIERS)
def test_masked_travels_like_sensitive(run, text):
    plain = run(text, s=CANARY)
    masked, sensitive = (
        run(text, s=string(CANARY).marked(m)) for m in (Mark.MASKED, Mark.SENSITIVE)
    )
    assert masked.deep_marks == Mark.MASKED
    assert to_console(masked) == to_console(sensitive) != to_console(plain)
    assert same(masked, plain)


def test_masked_changes_no_result(run):
    masked = string(CANARY).marked(Mark.MASKED)
    assert run("issensitive(s)", s=masked).data is False
    assert to_data(run("nonsensitive(s)", s=masked)) == CANARY
    assert to_data(run("ephemeralasnull(s)", s=masked), reveal=True) == CANARY
    assert same(run('true ? s : "a"', s=NULL.marked(Mark.MASKED)), run('true ? null : "a"'))


@pytest.mark.parametrize(
    "text",
    [
        "tonumber(s)",
        "s + 1",
        "{ a = 1 }[s]",
        "lookup({}, s)",
        "jsondecode(s)",
        'yamldecode("*${s}")',
        'regex("(${s}", "")',
        'format("%d", s)',
        "cidrhost(s, 1)",
        "timeadd(s, s)",
        "parseint(s, 2)",
        "{ for x in [s, s] : x => 1 }",
        'true ? { (s) = [] } : { (s) = "" }',
        '[for m in sensitive([{ (nonsensitive(s)) = "x" }]) : transpose(m)]',
        'convert({ (s) = "x" }, map(number))',
        '[for t in ["$${${s}}"] : templatestring(t, {})]',
        '[for t in ["$${${s}()}"] : templatestring(t, {})]',
        'provider::terraform::decode_tfvars("a = ${s}")',
    ],
)
def test_an_error_never_holds_a_secret(run, text):
    with pytest.raises(EvalError) as raised:
        run(text, s=string(CANARY).marked(Mark.SENSITIVE))
    assert CANARY not in str(raised.value)
    assert raised.value.span.source.path == "test.tf"


def test_a_set_takes_on_the_marks_of_its_elements(run):
    result = run("toset(items)", items=from_python([[string("a").marked(Mark.EPHEMERAL)]]))
    assert result.marks == Mark.EPHEMERAL
    assert to_console(result) == "(ephemeral value)"
