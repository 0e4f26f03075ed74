import operator
import random
from decimal import Decimal

import pytest

from tfoverride.values import numbers

OPERATIONS = [
    (numbers.add, operator.add),
    (numbers.subtract, operator.sub),
    (numbers.divide, operator.truediv),
]


def doubles(count):
    rng = random.Random(1)
    return [rng.uniform(-1, 1) * 10.0 ** rng.randint(-9, 9) for _ in range(count)]


@pytest.mark.parametrize(("ours", "hardware"), OPERATIONS)
def test_53_bit_arithmetic_rounds_as_the_hardware_does(ours, hardware):
    values = doubles(400)
    for a, b in zip(values[::2], values[1::2], strict=True):
        result = ours(numbers.from_float(a), numbers.from_float(b))
        assert result == numbers.from_float(hardware(a, b))


def test_53_bit_text_is_the_shortest_that_reads_back():
    for double in doubles(500):
        assert Decimal(numbers.to_text(numbers.from_float(double))) == Decimal(repr(double))


def test_full_precision_text_reads_back():
    rng = random.Random(2)
    for _ in range(200):
        number = numbers.divide(rng.randint(-(10**9), 10**9), rng.randint(1, 10**9))
        assert numbers.parse(numbers.to_text(number)) == number


def test_a_whole_number_is_a_plain_int_however_it_arose():
    half = numbers.parse("0.5")
    for number in (numbers.parse("1.0e3"), numbers.add(half, half), numbers.divide(6, 3)):
        assert type(number) is int
