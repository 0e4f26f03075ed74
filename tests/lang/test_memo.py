"""Work on one large value is done once, and reuse never changes a result."""

import random
from functools import cache

import pytest

from tfoverride.lang.errors import EvalError
from tfoverride.lang.memo import Memo
from tfoverride.lang.scope import Runtime
from tfoverride.values.printing import to_console
from tfoverride.values.types import ANY, STRING
from tfoverride.values.unknown import named
from tfoverride.values.value import Mark, from_python, int64, list_value, null, string, unknown


def later(of, name=""):
    return unknown(of, "later", identity=named(name))


# Each is evaluated once for every `i` and key `k` of the collections that it uses.
USES = """
    lookup(table, k, null)
    lookup(hidden, k)
    lookup(pending, k).id
    pending[k].id
    keys(table)[i]
    values(table)[i]
    length(keys(table))
    length(pending)
    contains(names, k)
    contains(names, later)
    contains(keys(table), "absent-${k}")
    contains(sensitive(names), k)
    index(names, k)
    element(names, i)
    slice(names, i, i + 1)
    matchkeys(rows, names, [k])
    setintersection(names, [k])
    setsubtract([k], names)
    (rows[*].name)[0]
    element(rows[*].name, i)
    [for row in rows : upper(row.name) if row.name != prefix][i]
    { for row in rows : row.name => row }[k]
    [for row in rows : row if lower(row.name) == k]
    { for name, row in table : name => row if k == name }
    (i < 0 ? {} : table)[k]
    (i < 0 ? [] : names)[i]
    (i < 0 ? tolist(names) : names)[i]
    tolist(names)[i]
    tomap(table)[k]
    length(toset(names))
    sort(names)[i]
    concat(names, names)[i]
    merge(table, { extra = prefix })[k]
    flatten([rows])[i]
    nonsensitive(hidden)[k]
    names == keys(table)
    jsondecode(jsonencode(table))[k]
    try(jsondecode("${prefix}x"), can(tonumber(jsonencode(table))))
    jsondecode(templatestring(page, { rows = rows }))[i]
"""


@pytest.fixture
def parse(parse):
    """The instances of a block share its syntax tree."""
    return cache(parse)


def collections(count):
    names = [f"k{n:05}" for n in range(count)]
    table = from_python({name: {"name": name} for name in names})
    return {
        "names": from_python(names),
        "table": table,
        "hidden": table.marked(Mark.SENSITIVE),
        "rows": from_python([{"name": name} for name in names]),
        "pending": from_python({name: {"id": later(STRING, name)} for name in names}),
        "later": later(ANY),
        "prefix": "p",
        "page": "${jsonencode(rows)}",
    }


def in_each_instance(run, use, count, runtime):
    given = collections(count)
    return [run(use, runtime, i=i, k=f"k{i:05}", **given) for i in range(count)]


@pytest.mark.parametrize("use", [line.strip() for line in USES.strip().split("\n")])
def test_ten_times_the_instances_take_at_most_eleven_times_the_steps(run, use):
    def steps(count):
        runtime = Runtime()
        in_each_instance(run, use, count, runtime)
        return runtime.budget.steps - runtime.budget.left

    assert steps(300) <= 11 * steps(30)
    # An impure evaluation remembers no call and no loop.
    remembered = in_each_instance(run, use, 30, Runtime())
    fresh = in_each_instance(run, use, 30, Runtime(impure=True))
    memo = Memo()
    assert list(map(memo.key, remembered)) == list(map(memo.key, fresh))


def test_values_that_an_expression_can_tell_apart_have_different_keys():
    pair = from_python(["a", "b"])
    values = [
        *map(from_python, [1, True, "1", None, [], {}, [1], [True], {"a": 1}, {"b": 1}]),
        int64(1),
        null(STRING),
        pair,
        pair.marked(Mark.MASKED),
        from_python(["a", string("b").marked(Mark.SENSITIVE)]),
        list_value(STRING, pair.data),
        unknown(STRING, "one reason"),
        unknown(STRING, "another"),
        unknown(STRING, "another", prefix="a"),
    ]
    memo = Memo()
    assert len(set(map(memo.key, values))) == len(values)
    assert memo.key(from_python(["a", "b"])) == memo.key(pair)


@pytest.mark.parametrize(
    "text",
    [
        "[for n in range(20) : n + x][0]",
        "[for y in [x] : [for n in range(20) : n + y]][0][0]",
        "([for n in range(20) : [0, 1, 2]][*][x])[0]",
        "[for n in range(20) : try([0][x], x)][0]",
    ],
)
def test_a_loop_is_evaluated_again_when_a_name_in_it_changes(run, text):
    runtime = Runtime()
    assert [run(text, runtime, x=x).data for x in (0, 1, 2, 0)] == [0, 1, 2, 0]


@pytest.mark.parametrize("text", ["[for n in range(20) : [][n]]", "tonumber(range(50))"])
def test_an_error_is_raised_each_time(run, text):
    runtime = Runtime()
    for _ in range(2):
        with pytest.raises(EvalError):
            run(text, runtime)


def test_an_impure_template_is_rendered_each_time(run):
    text = "[for n in [1, 2] : templatestring(page, {})]"
    first, second = run(text, Runtime(impure=True), page="${uuid()}").data
    assert first.data != second.data


def test_a_search_agrees_with_comparing_each_element(run):
    pick = random.Random(1)
    choices = ["1", '"1"', "true", "null", "tostring(null)", "[1]", "[true]", "later", "[later]"]
    for _ in range(300):
        items = pick.choices(choices, k=pick.choice([2, 30]))
        wanted = pick.choice(["1", '"1"', "true", "[1]", "[later]"])
        names = {"later": later(STRING)}
        found = run(f"contains([{', '.join(items)}], {wanted})", **names)
        compared = run(f"anytrue([for x in [{', '.join(items)}] : x == {wanted}])", **names)
        assert to_console(found) == to_console(compared), (items, wanted)


@pytest.mark.parametrize("odd", ["1", "null", "later", 'sensitive("k")', "[]"])
@pytest.mark.parametrize("wanted", ['"k"', '"1"', "null", "later", 'sensitive("z")'])
def test_a_filter_by_equality_gives_what_testing_each_element_gives(run, odd, wanted):
    items = ", ".join(['"k"', '"j"'] * 10 + [odd])

    def outcome(condition):
        text = f"[for w in [{wanted}] : [for n, x in [{items}] : n if {condition}]][0]"
        try:
            value = run(text, later=later(ANY))
        except EvalError as error:
            return str(error)
        return to_console(value, reveal=True), value.deep_marks

    assert outcome("tostring(x) == w") == outcome("!(tostring(x) != w)")
