import pytest

from tfoverride.engines import OPENTOFU, TERRAFORM
from tfoverride.lang.errors import EvalError
from tfoverride.lang.function_names import FAMILY
from tfoverride.lang.scope import Runtime
from tfoverride.values.printing import to_data
from tfoverride.values.types import ANY, STRING
from tfoverride.values.value import Mark, open_object, string, unknown

REASON = "the provider computes it"
RESOURCE = open_object({"name": string("web")}, REASON)
PATHS = [
    "r",
    "[r, r][1]",
    "[for x in [r] : x][0]",
    "one([r])",
    "one(r[*])",
    "values({ a = r })[0]",
    "merge({ a = r }, { b = r }).b",
    "merge({ name = 1 }, r)",
    "(true ? r : null)",
    "(true ? [r] : [])[0]",
    "(false ? {} : { a = r }).a",
    "convert(r, any)",
    "convert({ a = r }, map(any)).a",
    "convert(r, object({ name = string, id = string }))",
    "tolist([r, r])[0]",
    "flatten([[r], r])[1]",
    "element(concat([r], [r]), 1)",
    "coalescelist([], [r])[0]",
    "coalesce(null, r)",
    'lookup({ a = r }, "a", null)',
    'zipmap(["a"], [r]).a',
    "try(r, null)",
]


@pytest.mark.parametrize("path", PATHS)
def test_an_open_object_passes_through_intact(run, path):
    reads = '[x.name, x["name"], one(x[*].name), lookup(x, "name", 1), try(x.name, 1), x.id]'
    result = run(f"[for x in [{path}] : {reads}][0]", r=RESOURCE)
    assert to_data(result) == ["web"] * 5 + [{"$unknown": True}]
    assert result.reason == REASON


@pytest.mark.parametrize(
    "text",
    [
        'lookup(r, "id", "default")',
        'try(r.id, "default")',
        "can(r.id)",
        "keys(r)",
        "length(r)",
        "[for k, v in r : k]",
        "jsonencode(r)",
        "merge({ size = 1 }, r).size",
        "tolist([r, { name = [] }])",
        "tolist([r.list, []])",
        "true ? [r.id, {}] : [[]]",
        '(true ? { a = r.id, b = 1 } : {}).a == "text"',
        'length((true ? { a = r.list, b = ["x"] } : {}).a)',
        '(true ? { a = r.list, b = ["x"] } : {}).a[2]',
    ],
)
def test_what_depends_on_the_missing_schema_is_unknown(run, text):
    result = run(text, r=RESOURCE)
    assert not result.is_known
    assert result.reason == REASON


def test_an_open_object_is_not_null(run):
    assert run("r != null", r=RESOURCE).data is True


def test_an_open_object_keeps_the_marks_of_its_attributes(run):
    resource = open_object({"a": string("x").marked(Mark.SENSITIVE), "b": string("y")}, REASON)
    assert to_data(run("[r.a, r.b]", r=resource)) == [{"$sensitive": True}, "y"]
    assert run("one([r]).a", r=resource).has(Mark.SENSITIVE)


@pytest.mark.parametrize(
    "text",
    ['"a${u}"', "-u", "u < 1", 'u == "" ? 1 : 2', "{ (u) = 1 }", "[1][u]", 'split(",", u)[*]'],
)
def test_the_reason_survives_operators(run, text):
    assert run(text, u=unknown(STRING, REASON)).reason == REASON


@pytest.mark.parametrize("name", sorted(FAMILY))
def test_the_reason_survives_every_function(run, name):
    engine = OPENTOFU if name in TERRAFORM.missing_functions else TERRAFORM
    runtime = Runtime(engine)
    if name in ("timestamp", "plantimestamp", "uuid"):
        assert name in run(f"{name}()").reason
        return
    reasons = set()
    for arguments in ("u", "u, u", "u, u, u") if name != "convert" else ["u, string"]:
        try:
            reasons.add(run(f"{name}({arguments})", runtime, u=unknown(ANY, REASON)).reason)
        except EvalError:
            continue
    assert reasons == (set() if name in ("list", "map") else {REASON})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('base64gzip(format("%65001s", ""))', "65,000 bytes"),
        ("pow(8, 1 / 3)", "processor"),
        ('regex("\\\\p{Letter}", "a")', "Unicode class"),
        ('regex("(?P<a>x)|(?P<a>y)", "y")', "one name"),
        ('textencodebase64("a", "IBM1047")', "no table"),
        ('cidrhost("::ffff:1.2.3.4/120", 1)', "IPv4-mapped"),
        ('fileset(".", "{a/b,c}")', "engines differ"),
        ('bcrypt("a")', "salt"),
        ('provider::aws::arn_parse("a")', "provider"),
    ],
)
def test_what_cannot_be_reproduced_is_unknown(run, text, reason):
    assert reason in run(text).reason
