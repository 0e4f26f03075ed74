"""Numeric functions."""

import math
from functools import cmp_to_key, reduce

from tfoverride.lang.functions.call import CallError, Param, Unsure, function, integer
from tfoverride.values import numbers
from tfoverride.values.budget import check_digits
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.numbers import Number
from tfoverride.values.types import NUMBER, SEQUENCES, STRING
from tfoverride.values.value import Value, int64

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_BY_SIZE = cmp_to_key(numbers.compare)
_LN2_HIGH = 6.93147180369123816490e-01
_LN2_LOW = 1.90821492927058770002e-10
_LOG_ODD = (
    1.479819860511658591e-01,
    1.818357216161805012e-01,
    2.857142874366239149e-01,
    6.666666666666735130e-01,
)
_LOG_EVEN = (1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)


@function(NUMBER, returns=NUMBER)
def abs_(amount: Number) -> Number:
    return numbers.negate(amount) if numbers.is_negative(amount) else amount


def _to_whole(amount: Number, direction: int) -> Number:
    """Round up if `direction` is 1, and down if it is -1."""
    if numbers.is_infinite(amount):
        return amount
    top, bottom, precision = numbers.real(amount)
    whole = -(-top // bottom) if direction > 0 else top // bottom
    return numbers.rounded(whole, 1, precision)


@function(NUMBER, returns=NUMBER)
def ceil(amount: Number) -> Number:
    return _to_whole(amount, 1)


@function(NUMBER, returns=NUMBER)
def floor(amount: Number) -> Number:
    return _to_whole(amount, -1)


@function(rest=NUMBER, returns=NUMBER)
def max_(*amounts: Number) -> Number:
    if not amounts:
        raise CallError("at least one number is required")
    return max(amounts, key=_BY_SIZE)


@function(rest=NUMBER, returns=NUMBER)
def min_(*amounts: Number) -> Number:
    if not amounts:
        raise CallError("at least one number is required")
    return min(amounts, key=_BY_SIZE)


@function(NUMBER, returns=NUMBER)
def signum(amount: Number) -> Value:
    return int64(numbers.sign(integer(amount)))


@function(Param(), NUMBER, returns=NUMBER)
def parseint(given: Value, radix: Number) -> Number:
    if given.type is not STRING:
        raise CallError("a string is required", 0)
    base = integer(radix, 1)
    if not 2 <= base <= len(_DIGITS):
        raise CallError("the base must be from 2 to 62", 1)
    text: str = given.data
    check_digits(len(text))
    digits = text[1:] if text.startswith(("+", "-")) else text
    # Capitals are digits of their own only past base 36.
    spelling = digits.lower() if base <= 36 else digits
    values = [_DIGITS.find(digit) for digit in spelling]
    if not values or not digits.isascii() or not all(0 <= value < base for value in values):
        raise CallError("the string is not a whole number in that base", 0)
    total = reduce(lambda high, low: high * base + low, values)
    return numbers.rounded(-total if text[0] == "-" else total, 1, max(64, total.bit_length()))


@function(Param(), returns=NUMBER, whole=True)
def sum_(items: Value) -> Number:
    if items.type.kind not in SEQUENCES:
        raise CallError("a list, a set or a tuple is required", 0)
    if not items.data or any(item.is_null for item in items.data):
        raise CallError("at least one number is required, and no null", 0)
    try:
        total: Number = reduce(numbers.add, [convert(item, NUMBER).data for item in items.data])
    except ConversionError:
        raise CallError("every element must be a number", 0) from None
    return total


def _double(amount: Number) -> float:
    double = numbers.to_float(amount)
    if math.isinf(double) and not numbers.is_infinite(amount):
        raise CallError("the number is too large")
    return double


def _divide(top: float, bottom: float) -> float:
    return top / bottom if bottom else top * math.copysign(math.inf, bottom)


def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """By Horner's rule, from the highest power down."""
    return reduce(lambda total, coefficient: total * x + coefficient, coefficients)


def _natural_log(x: float) -> float:
    """The classic fdlibm approximation. `math.log` is closer, and so differs from the engines."""
    if x < 0:
        return math.nan
    if x == 0:
        return -math.inf
    if x == math.inf:
        return x
    if x < 2.0**-1022:
        raise Unsure("the engines' logarithm of so small a number depends on the processor")
    fraction, exponent = math.frexp(x)
    if fraction < math.sqrt(0.5):
        fraction *= 2
        exponent -= 1
    f = fraction - 1
    s = f / (2 + f)
    square = s * s
    fourth = square * square
    odd = _polynomial(_LOG_ODD, fourth)
    even = _polynomial(_LOG_EVEN, fourth)
    half = 0.5 * f * f
    correction = s * (half + (square * odd + fourth * even)) + exponent * _LN2_LOW
    return exponent * _LN2_HIGH - ((half - correction) - f)


@function(NUMBER, NUMBER, returns=NUMBER)
def log(amount: Number, base: Number) -> Number:
    return numbers.from_float(_divide(_natural_log(_double(amount)), _natural_log(_double(base))))


def _whole_power(base: float, power: int) -> float:
    """Repeated squaring, rounded at each step, with the exponent kept apart from overflow."""
    product = 1.0
    scale = 0
    square, square_scale = math.frexp(base)
    for bit in reversed(f"{abs(power):b}"):
        if bit == "1":
            product *= square
            scale += square_scale
        square, carried = math.frexp(square * square)
        square_scale = 2 * square_scale + carried
    if power < 0:
        product = 1 / product
        scale = -scale
    try:
        return math.ldexp(product, scale)
    except OverflowError:
        return math.copysign(math.inf, product)


@function(NUMBER, NUMBER, returns=NUMBER)
def pow_(amount: Number, exponent: Number) -> Number:
    base = _double(amount)
    power = _double(exponent)
    if base == 0 and power < 0:
        return numbers.from_float(_divide(1, math.pow(base, -power)))
    if base in (0, 1) or math.isinf(base) or math.isinf(power):
        return numbers.from_float(math.pow(base, power))
    if power.is_integer() and abs(power) < 2**63:
        return numbers.from_float(_whole_power(base, int(power)))
    if base < 0 and not power.is_integer():
        return numbers.from_float(math.nan)
    if abs(power) == 0.5:
        return numbers.from_float(math.sqrt(base) if power > 0 else 1 / math.sqrt(base))
    raise Unsure("the last digits of this power depend on the engine's processor")
