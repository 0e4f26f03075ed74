"""`count`, `for_each` and `enabled`, checked as the engines check them."""

from tfoverride import limits
from tfoverride.engines import Engine
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import EvaluationFailed, FailureKind, failed
from tfoverride.merge.slots import Slot
from tfoverride.syntax.body import Argument
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, BOOL, MAPPINGS, NUMBER, STRING, Type, describe
from tfoverride.values.value import Mark, Value, int64, unknown

_LARGEST_COUNT = 2**63 - 1


def checked_expansion(slot: Slot, argument: Argument, value: Value, engine: Engine) -> Value:
    """A whole number, a bool, a map or a set of strings; unknown unless every key is known."""
    if value.is_null:
        help = f"`null` does not unset `{argument.name}`, and an override cannot remove it"
        raise _invalid(argument, "it is null", help)
    if not value.is_known and value.data.retyped:
        # Its type may be only that of its neighbours, and so is no reason to refuse it.
        value = unknown(ANY, value.reason).marked(value.marks)
    takes_ephemeral = slot == meta_arguments.COUNT and engine.takes_ephemeral_count
    if value.has(Mark.EPHEMERAL) and not takes_ephemeral:
        raise _invalid(argument, "it is ephemeral", "derive it from a value that can be stored")
    if value.has(Mark.SENSITIVE) and slot != meta_arguments.COUNT:
        help = "it shows in the addresses of instances, so derive it from what is not secret"
        raise _invalid(argument, "it is sensitive", help)
    if slot == meta_arguments.FOR_EACH:
        return _for_each(argument, value, engine)
    if slot == meta_arguments.ENABLED:
        return _converted(argument, value, BOOL)
    return _count(argument, value)


def _count(argument: Argument, value: Value) -> Value:
    value = _converted(argument, value, NUMBER)
    if not value.is_known:
        return value
    count = numbers.whole(value.data)
    if count is None or not 0 <= count <= _LARGEST_COUNT:
        raise _invalid(argument, "it is not a whole number of zero or more")
    if count > limits.INSTANCES:
        raise LimitExceeded(limits.INSTANCES, "instances")
    return int64(count).marked(value.marks)


def _invalid(argument: Argument, why: str, help: str = "") -> EvaluationFailed:
    summary = f"Invalid {argument.name} argument"
    return failed(FailureKind.REPETITION, summary, why, argument.expr.span, help=help)


def _converted(argument: Argument, value: Value, type: Type) -> Value:
    try:
        return convert(value, type)
    except ConversionError as problem:
        raise _invalid(argument, str(problem)) from None


def _for_each(argument: Argument, value: Value, engine: Engine) -> Value:
    kind = value.type.kind
    if kind not in (*MAPPINGS, "set", "dynamic"):
        why = f"it is a {describe(value.type)}, and not a map or a set of strings"
        raise _invalid(argument, why, "use `toset(...)`, or build a map with `for`")
    if not value.is_known or (kind == "set" and value.reason):
        return unknown(ANY, value.reason).marked(value.marks)
    if kind != "set":
        return value
    is_allowed_as_empty = not value.data and (engine.takes_any_empty_set or value.type.has_any)
    if value.type.element is not STRING and not is_allowed_as_empty:
        why = f"it is a {describe(value.type)}, and not a set of strings"
        raise _invalid(argument, why, "build a map with `for`")
    if any(element.is_null for element in value.data):
        raise _invalid(argument, "the set holds null", "drop it with `compact(...)`")
    return value
