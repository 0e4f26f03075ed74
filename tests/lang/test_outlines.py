import pytest

from tfoverride.values.ranges import GAP, differ_in_known_text, outline_of
from tfoverride.values.types import ANY
from tfoverride.values.value import Mark, unknown

LATER = unknown(ANY, "known after apply")


@pytest.mark.parametrize(
    ("text", "outline"),
    [
        ('"a-${id}-${1}"', "a-?-1"),
        ('"<${"${id}/*"}>"', "<?/*>"),
        ('"%{ for n in [1, id] }n=${n};%{ endfor }"', "n=1;n=?;"),
        ('"a%{ if id }b%{ else }c%{ endif }d"', "a?d"),
        ('jsonencode({ a = [1, id], b = "${id}\\n" })', '{"a":[1,?],"b":"?\\n"}'),
        ('yamlencode({ a = [1, id], b = "x${id}" })', '"a":\n- 1\n- ?\n"b": "x?"\n'),
        ("templatestring(page, { name = id })", "Dear ?,"),
        ('"${id}${id}"', ""),
        ("jsonencode(id)", ""),
        ("yamlencode(id)", ""),
        ("jsonencode([id, 1 / 0])", ""),
        ('upper("a-${id}")', ""),
    ],
)
def test_an_unknown_string_keeps_its_known_text(run, text, outline):
    value = run(text, id=LATER, page="Dear ${name},")
    assert value.reason == LATER.reason
    assert outline_of(value).replace(GAP, "?") == outline


@pytest.mark.parametrize("text", ['"${id}${s}"', "jsonencode([id, s])", "yamlencode([id, s])"])
def test_a_secret_in_the_known_text_marks_the_whole(run, text):
    assert run(text, id=LATER, s=run('sensitive("s")')).has(Mark.SENSITIVE)


def test_an_outline_decides_no_expression(run):
    assert run('"${id}-a" == "${id}-b"', id=LATER).reason


def test_a_string_with_no_outline_may_be_any_other(run):
    one, other, hidden = run('["${id}-a", "${id}-b", lower("${id}-a")]', id=LATER).data
    assert differ_in_known_text(one, other)
    assert not differ_in_known_text(one, hidden)


def test_an_outline_that_doubles_is_dropped_before_it_meets_a_limit(run):
    text = "x"
    for _ in range(60):
        text = f'[for x in ["${{x}}-${{x}}"] : {text}][0]'
    assert run(text, x=LATER).reason == LATER.reason
