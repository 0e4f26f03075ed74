"""The engines' numbers: binary floats that each carry their own precision.

A plain `int` is a whole number of 512 bits, as a literal gives. An `Int64` is one of 64 bits, as
`length` or an index gives. Everything else is a `Real`. Only these functions do arithmetic.
"""

import re
from functools import lru_cache
from math import gcd, isnan
from typing import NamedTuple, TypeAlias

from tfoverride.values.budget import check_digits

FULL = 512
_SYNTAX = r"([+-]?)([0-9]*)(?:\.([0-9]*))?(?:([eEpP])([+-]?[0-9]+))?"


class Int64(int):
    """A whole number with 64 bits of precision."""

    __slots__ = ()


class Real(NamedTuple):
    """A binary floating-point number, as the fraction `top / bottom`.

    `bottom` is a power of two, or 0 for infinity. `-0` is `0 / -1`.
    """

    top: int
    bottom: int
    precision: int


Number: TypeAlias = int | Real
INFINITY = Real(1, 0, 53)


class NotANumber(ArithmeticError):
    """The result would be NaN, which the language does not have."""


def real(number: Number) -> Real:
    if isinstance(number, Real):
        return number
    return Real(int(number), 1, 64 if type(number) is Int64 else FULL)


def rounded(top: int, bottom: int, precision: int = FULL) -> Number:
    """The nearest number to `top / bottom`, ties to even."""
    if bottom < 0 and top:
        top = -top
        bottom = -bottom
    if bottom == 0:
        if top == 0:
            raise NotANumber
        return Real(1 if top > 0 else -1, 0, precision)
    if top == 0 and bottom < 0:
        return Real(0, -1, precision)
    if top == 0:
        bottom = 1
    elif bottom != 1 or top.bit_length() > precision:
        top, bottom = _round(top, bottom, precision)
    if bottom == 1 and top.bit_length() <= precision:
        if precision == FULL:
            return top
        if precision == 64:
            return Int64(top)
    return Real(top, bottom, precision)


def _round(top: int, bottom: int, precision: int) -> tuple[int, int]:
    """The nearest fraction that has `precision` bits over a power of two, in lowest terms."""
    magnitude = top.bit_length() - bottom.bit_length()
    check_digits(_decimal_digits(abs(magnitude)))
    shift = precision - magnitude
    scaled = abs(top) << max(shift, 0)
    divisor = bottom << max(-shift, 0)
    if scaled >> precision >= divisor:
        shift -= 1
        divisor <<= 1
    mantissa = nearest(scaled, divisor) * (1 if top > 0 else -1)
    if shift <= 0:
        return mantissa << -shift, 1
    common = gcd(mantissa, 1 << shift)
    return mantissa // common, (1 << shift) // common


def nearest(top: int, bottom: int) -> int:
    """The whole number nearest to `top / bottom`. A tie goes to the even one."""
    quotient, rest = divmod(top, bottom)
    is_tie = 2 * rest == bottom
    if 2 * rest > bottom or (is_tie and quotient % 2 == 1):
        return quotient + 1
    return quotient


def sign(difference: int) -> int:
    if difference == 0:
        return 0
    return 1 if difference > 0 else -1


def _decimal_digits(bits: int) -> int:
    """About how many decimal digits that many bits take: 0.30103 is the logarithm of 2."""
    return bits * 30103 // 100000


def from_int(value: int) -> Number:
    return value if value.bit_length() <= FULL else rounded(value, 1)


def from_float(value: float) -> Number:
    if isnan(value):
        raise NotANumber
    if value in (float("inf"), float("-inf")):
        return INFINITY if value > 0 else negate(INFINITY)
    return Real(0, -1, 53) if str(value) == "-0.0" else Real(*value.as_integer_ratio(), 53)


def to_float(number: Number) -> float:
    top, bottom, _ = real(number)
    try:
        return top / bottom
    except (OverflowError, ZeroDivisionError):
        return float("inf") if top > 0 else float("-inf")


@lru_cache(maxsize=4096)
def parse(text: str) -> Number | None:
    """Read a literal, or a string that is being converted. `None` if it is no number."""
    if len(text) < 19 and text.isdigit() and text.isascii():
        return int(text)
    if text in ("inf", "Inf", "+inf", "+Inf", "-inf", "-Inf"):
        return Real(-1 if text[0] == "-" else 1, 0, FULL)
    found = re.fullmatch(_SYNTAX, text)
    if not found or not (found[2] or found[3]):
        return None
    sign, before, after, marker, power = found.groups("")
    check_digits(len(text))
    top = int(before + after)
    bottom = 10 ** len(after)
    exponent = int(power or 0)
    if exponent.bit_length() > 63:
        return None
    if top and exponent:
        binary = marker in "pP"
        check_digits(abs(exponent) // (4 if binary else 1))
        scale = (2 if binary else 10) ** abs(exponent)
        if exponent > 0:
            top *= scale
        else:
            bottom *= scale
    return rounded(top, -bottom if sign == "-" else bottom)


def whole(number: Number) -> int | None:
    """The number as an `int`, if it is whole."""
    if isinstance(number, int):
        return int(number)
    return number.top if abs(number.bottom) == 1 else None


def is_infinite(number: Number) -> bool:
    return isinstance(number, Real) and number.bottom == 0


def is_negative(number: Number) -> bool:
    """True for `-0` too."""
    return number < 0 if isinstance(number, int) else number.top < 0 or number.bottom < 0


def truncate(number: Number) -> int:
    top, bottom, _ = real(number)
    return -(-top // bottom) if top < 0 else top // bottom


def negate(number: Number) -> Number:
    top, bottom, precision = real(number)
    return rounded(-top, bottom if top else -bottom, precision)


def add(left: Number, right: Number) -> Number:
    if type(left) is int and isinstance(right, int):
        return from_int(left + right)
    if type(left) is type(right) is Int64:
        return rounded(int(left) + int(right), 1, 64)
    a = real(left)
    b = real(right)
    precision = max(a.precision, b.precision)
    if a.bottom == b.bottom and a.bottom <= 0:
        return rounded(a.top + b.top, a.bottom, precision)
    top = a.top * abs(b.bottom) + b.top * abs(a.bottom)
    return rounded(top, abs(a.bottom * b.bottom), precision)


def subtract(left: Number, right: Number) -> Number:
    return add(left, negate(right))


def _signed(top: int, bottom: int, left: Number, right: Number, precision: int) -> Number:
    """`top / bottom`, with the sign of the product of `left` and `right`, which a zero has too."""
    size = rounded(abs(top), abs(bottom), precision)
    return negate(size) if is_negative(left) != is_negative(right) else size


def multiply(left: Number, right: Number) -> Number:
    a = real(left)
    b = real(right)
    top, bottom, _ = real(_signed(a.top * b.top, a.bottom * b.bottom, a, b, FULL))
    # A product keeps as much precision as it needs. `top & -top` is the lowest bit that is set.
    needed = (top // (top & -top)).bit_length() if top else 0
    return rounded(top, bottom, max(a.precision, b.precision, needed))


def divide(left: Number, right: Number) -> Number:
    a = real(left)
    b = real(right)
    return _signed(a.top * b.bottom, a.bottom * b.top, a, b, max(a.precision, b.precision))


def modulo(left: Number, right: Number) -> Number:
    if is_infinite(left) or is_infinite(right):
        raise NotANumber
    if whole(right) == 0:
        return left
    a = real(left)
    b = real(right)
    times = real(rounded(truncate(divide(a, b)), 1, a.precision))
    taken = real(_signed(b.top * times.top, b.bottom, b, times, a.precision))
    return subtract(a, taken)


def compare(left: Number, right: Number) -> int:
    """Negative, zero or positive."""
    if isinstance(left, int) and isinstance(right, int):
        return left - right
    a = real(left)
    b = real(right)
    if a.bottom == b.bottom == 0:
        return a.top - b.top
    return a.top * abs(b.bottom) - b.top * abs(a.bottom)


def equality_key(number: Number) -> int | str:
    """What `==` compares: whole numbers exactly, and others by their text."""
    exact = whole(number)
    return to_text(number) if exact is None else exact


def to_text(number: Number) -> str:
    """The shortest decimal that reads back at the number's precision, with no exponent."""
    if isinstance(number, int):
        return str(number)
    if number.bottom == 0:
        return "+Inf" if number.top > 0 else "-Inf"
    return ("-" if is_negative(number) else "") + _positional(*_shortest(number))


def _positional(digits: str, point: int) -> str:
    if point <= 0:
        return "0." + "0" * -point + digits
    if point >= len(digits):
        return digits.ljust(point, "0")
    return f"{digits[:point]}.{digits[point:]}"


def _decimal(scaled: int, places: int) -> tuple[str, int]:
    text = str(scaled)
    return text.rstrip("0"), len(text) - places


def _scale(top: int, bottom: int, places: int) -> tuple[int, int]:
    return (top * 10**places, bottom) if places >= 0 else (top, bottom * 10**-places)


@lru_cache(maxsize=4096)
def _shortest(number: Real) -> tuple[str, int]:
    """The significant digits, and how many of them stand before the decimal point."""
    if number.top == 0:
        return "0", 1
    # Widen the mantissa by one bit, so that the halfway points are its two neighbours.
    widen = number.precision + 1 - number.top.bit_length()
    mantissa = abs(number.top) << widen if widen >= 0 else abs(number.top) >> -widen
    exponent = -widen - (number.bottom.bit_length() - 1)
    places = 2 - _decimal_digits(exponent)
    step, bottom = _scale(1 << max(exponent, 0), 1 << max(-exponent, 0), places)
    # A halfway point reads back as this number only if the mantissa was even before it widened.
    margin = 1 if mantissa & 2 else 0
    low = -(-((mantissa - 1) * step + margin) // bottom)
    high = ((mantissa + 1) * step - margin) // bottom
    # The coarsest decimal place that has a round number between the two.
    upper = str(high)
    lower = str(low - 1).zfill(len(upper))
    shared_digits = next(i for i, digit in enumerate(upper) if digit != lower[i])
    unit = 10 ** (len(upper) - 1 - shared_digits)
    closest = nearest(mantissa * step, bottom * unit) * unit
    if closest < low:
        closest += unit
    elif closest > high:
        closest -= unit
    return _decimal(closest, places)


def significant(number: Number, count: int | None) -> tuple[str, int]:
    """As `_shortest`, but rounded to `count` digits if that is given."""
    top, bottom, _ = exact = real(number)
    if count is None or top == 0:
        return _shortest(exact)
    check_digits(count + 4)
    places = count + 1 - _decimal_digits(top.bit_length() - bottom.bit_length())
    scaled, divisor = _scale(abs(top), bottom, places)
    spare = len(str(scaled // divisor)) - count
    return _decimal(nearest(scaled, divisor * 10**spare), places - spare)


def scientific(digits: str, point: int) -> str:
    mantissa = f"{digits[0]}.{digits[1:]}" if len(digits) > 1 else digits
    return f"{mantissa}e{point - 1:+03d}"


def to_general(number: Number, count: int | None = None) -> str:
    """The `%g` form, which has an exponent when the number is large or small."""
    if is_infinite(number):
        return to_text(number)
    digits, point = significant(number, count)
    plain = -4 < point <= (count or 6)
    text = _positional(digits, point) if plain else scientific(digits, point)
    return "-" + text if is_negative(number) else text
