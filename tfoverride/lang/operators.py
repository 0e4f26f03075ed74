"""Operators and the conditional, applied to values."""

from tfoverride.lang.access import require
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.reuse import converted, unified
from tfoverride.lang.scope import Runtime
from tfoverride.values import numbers
from tfoverride.values.convert import ConversionError, has_untyped_unknown
from tfoverride.values.identity import identified, identity_of
from tfoverride.values.ranges import bounded, equal, length_range, number_range
from tfoverride.values.types import ANY, BOOL, COLLECTIONS, NUMBER, Type, describe
from tfoverride.values.value import Mark, Value, boolean, null, number, unknown

ARITHMETIC = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.modulo,
}


def operand(value: Value, of: Type) -> Value:
    return require(value, of, ErrorKind.INVALID_OPERAND, "the operand")


def _refuse_null(*operands: Value) -> None:
    if any(value.is_null for value in operands):
        raise EvalError(ErrorKind.OPERATION_FAILED, "an operand is null")


def verdict(truth: bool | None, reason: str) -> Value:
    return unknown(BOOL, reason, not_null=True) if truth is None else boolean(truth)


def unary(operator: str, value: Value) -> Value:
    value = operand(value, BOOL if operator == "!" else NUMBER)
    _refuse_null(value)
    if not value.is_known:
        return unknown(value.type, value.reason, not_null=True).marked(value.marks)
    result = boolean(not value.data) if operator == "!" else number(numbers.negate(value.data))
    return result.marked(value.marks)


def binary(operator: str, left: Value, right: Value) -> Value:
    """Any operator but `&&` and `||`."""
    marks = left.deep_marks | right.deep_marks
    reason = left.reason or right.reason
    if operator in ("==", "!="):
        truth = equal(left, right)
        if operator == "!=" and truth is not None:
            truth = not truth
        return verdict(truth, reason).marked(marks)
    left = operand(left, NUMBER)
    right = operand(right, NUMBER)
    _refuse_null(left, right)
    if operator not in ARITHMETIC:
        return verdict(_ordered(operator, left, right), reason).marked(marks)
    if reason:
        return unknown(NUMBER, reason, not_null=True).marked(marks)
    try:
        return number(ARITHMETIC[operator](left.data, right.data)).marked(marks)
    except numbers.NotANumber:
        raise EvalError(ErrorKind.OPERATION_FAILED, "the result is not a number") from None


def _ordered(operator: str, left: Value, right: Value) -> bool | None:
    if operator[0] == ">":
        return _ordered(operator.replace(">", "<"), right, left)
    less: bool | None = None
    if left.is_known and right.is_known:
        less = numbers.compare(left.data, right.data) < 0
    elif numbers.compare(number_range(left)[1], number_range(right)[0]) < 0:
        less = True
    elif numbers.compare(number_range(left)[0], number_range(right)[1]) > 0:
        less = False
    if less or operator == "<":
        return less
    alike = equal(left, right)
    if alike or less is False:
        return alike
    return None


def logical(operator: str, left: Value, right: Value) -> tuple[Value, bool, bool]:
    """The result, and for each side whether its errors count: the side that decides wins."""
    left = operand(left, BOOL)
    right = operand(right, BOOL)
    marks = left.marks | right.marks
    deciding = operator == "||"
    # Null counts as false for as long as one side decides.
    if left.is_known and bool(left.data) == deciding:
        return boolean(deciding).marked(marks), True, False
    if right.is_known and bool(right.data) == deciding:
        return boolean(deciding).marked(marks), False, True
    if left.is_known and right.is_known:
        _refuse_null(left, right)
        return boolean(not deciding).marked(marks), True, True
    result = verdict(None, left.reason or right.reason).marked(marks)
    if left.is_known or right.is_known:
        # The known side leaves the result to the other.
        result = identified(result, identity_of(right if left.is_known else left))
    return result, not left.is_known, left.is_known


def result_type(runtime: Runtime, then: Value, otherwise: Value, sound: list[Value]) -> Type | None:
    """Both arms of a conditional shape its type. `None` if that takes a type that we lack.

    `sound` has the arms that did not fail; an unknown in any other only stands for the failure.
    """
    for arm, other in ((then, otherwise), (otherwise, then)):
        if arm.type is ANY and arm.is_null and not arm.has(Mark.SENSITIVE | Mark.EPHEMERAL):
            return other.type
    if ANY in (then.type, otherwise.type):
        return ANY
    shared = unified(runtime, then.type, otherwise.type)
    if shared is not None:
        return shared
    if any(map(has_untyped_unknown, sound)):
        return None
    first = describe(then.type)
    second = describe(otherwise.type)
    detail = f"one is {first}, the other {second}" if first != second else f"the {first}s differ"
    raise EvalError(
        ErrorKind.INCONSISTENT_RESULTS, f"the two results need a common type, but {detail}"
    )


def chosen(runtime: Runtime, arm: Value, of: Type) -> Value:
    try:
        return converted(runtime, arm, of)
    except ConversionError as error:
        detail = f"the result is unsuitable: {error}"
        raise EvalError(ErrorKind.INCONSISTENT_RESULTS, detail) from None


def either(then: Value, otherwise: Value, of: Type, reason: str) -> Value:
    """What is true of both arms, for a condition that is unknown."""
    if then.is_null and otherwise.is_null:
        return null(of)
    not_null = of is not ANY and then.is_never_null and otherwise.is_never_null
    if then.type is NUMBER and otherwise.type is NUMBER:
        low, high = number_range(then)
        other_low, other_high = number_range(otherwise)
        low = low if numbers.compare(low, other_low) < 0 else other_low
        high = high if numbers.compare(high, other_high) > 0 else other_high
        return bounded(of, reason, low, high, not_null=not_null)
    if of.kind in COLLECTIONS and then.type == otherwise.type:
        fewest, most = length_range(then)
        other_fewest, other_most = length_range(otherwise)
        most = None if most is None or other_most is None else max(most, other_most)
        return bounded(of, reason, min(fewest, other_fewest), most, not_null=not_null)
    return unknown(of, reason, not_null=not_null)
