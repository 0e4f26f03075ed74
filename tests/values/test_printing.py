import random
from decimal import Decimal

import pytest

from tfoverride.lang.expressions import evaluate_constant
from tfoverride.source import Source
from tfoverride.syntax.parser import parse_expression
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.equality import same
from tfoverride.values.printing import inline, to_console, to_data, to_hcl, to_plain
from tfoverride.values.value import Mark, from_python, string

PIECES = ["$", "%", "{", "}", '"', "\\", "\n", "\0", "é", "😀", "\u2028", " ", "-", "a", "1", "for"]


def random_data(rng, depth):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(0, 4)))

    if depth == 0:
        fraction = numbers.divide(rng.randint(-9, 9) or 1, rng.randint(0, 9))
        return rng.choice([text(), text(), None, True, fraction])
    items = [random_data(rng, rng.randrange(depth)) for _ in range(rng.randint(0, 4))]
    return rng.choice([items, {text(): item for item in items}])


def test_a_literal_reads_back_as_the_same_value():
    rng = random.Random(1)
    for _ in range(500):
        value = from_python(random_data(rng, 3))
        text = to_hcl(value, 2)
        assert same(evaluate_constant(parse_expression(Source("test.tf", text))), value), text


def test_a_literal_is_laid_out_as_fmt_would():
    value = from_python({"a": 1, "bcd": ["x"], "e": {"f": None}})
    assert to_hcl(value) == '{\n  a   = 1\n  bcd = ["x"]\n  e = {\n    f = null\n  }\n}'


@pytest.mark.parametrize("mark", list(Mark))
@pytest.mark.parametrize("show", [to_console, to_plain, to_data])
def test_marked_parts_show_only_on_request(mark, show):
    value = from_python({"open": "shown", "closed": from_python({"key": "text"}).marked(mark)})
    hidden, revealed = str(show(value, False)), str(show(value, True))
    assert "shown" in hidden and "key" not in hidden and "text" not in hidden
    assert "key" in revealed and "text" in revealed


def test_inline_text_is_short():
    assert (
        inline(to_plain(from_python([numbers.divide(1, 3), 10**30]))) == "[~0.333333333333, 1e+30]"
    )
    assert inline(["a\nb"] * 100, width=20) == '["a\\nb", "a\\nb", ...'


def test_data_keeps_every_digit():
    third = to_data(from_python(numbers.divide(1, 3)))
    assert third == Decimal("0." + "3" * 154 + "5")


def test_text_that_indentation_would_blow_up_is_refused():
    value = string("\n" * 100_000)
    for _ in range(100):
        value = from_python([value])
    with pytest.raises(LimitExceeded):
        to_console(value)
