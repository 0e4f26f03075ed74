"""The one path that every call takes: arity, conversion, null, unknown and marks."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

from tfoverride.engines import NEWER_ENGINE_HINT
from tfoverride.lang.errors import ErrorKind, EvalError, NoSuchFile
from tfoverride.lang.files import OffLimits
from tfoverride.lang.function_names import FAMILY, looks_around, may_be_newer
from tfoverride.lang.memo import WORTH_REMEMBERING
from tfoverride.lang.reuse import converted, once_for
from tfoverride.lang.run import Run, failed
from tfoverride.lang.scope import Scope
from tfoverride.records import Record, replace
from tfoverride.syntax import tree
from tfoverride.values import numbers
from tfoverride.values.convert import ConversionError, has_untyped_unknown
from tfoverride.values.types import ANY, SEQUENCES, STRING, Type
from tfoverride.values.value import Value, from_python, list_value, marks_of, string, unknown

_CALL_STEPS = 8
# Stands in a generated file for a value that only Terragrunt knows. Its argument is the reason.
UNKNOWN_PART = "terragrunt::unknown"
_PROVIDED = {
    f"provider::terraform::{name}": "tfvars"
    for name in ("decode_tfvars", "encode_expr", "encode_tfvars")
}


class Param(Record):
    """A parameter that arrives as a `Value`. One given as a bare primitive type arrives as data.

    Unless a flag lets it through, null is an error, an unknown or an `untyped` value makes the
    result unknown, and marks at any depth move to the result.
    """

    type: Type = ANY
    null: bool = False
    unknown: bool = False
    untyped: bool = False
    marks: bool = False
    plain: bool = False


ANYTHING = Param(null=True, unknown=True, untyped=True)
ANYTHING_MARKED = replace(ANYTHING, marks=True)


class CallError(Exception):
    """A call that the engine refuses, because of the argument at `position` if that is given."""

    def __init__(self, problem: str, position: int | None = None) -> None:
        super().__init__(problem)
        self.position = position


class FileMissing(CallError):
    """The call reads a file that is not there."""

    def __init__(self, path: str, position: int | None) -> None:
        super().__init__("no file exists at this path", position)
        self.path = path


class Unsure(Exception):
    """A call whose exact result we cannot give. The message is the reason for the unknown."""


class Reads(Enum):
    """How far a function looks into a collection, which is what the budget is charged for."""

    ALL = auto()
    TOP = auto()
    NOTHING = auto()


class Function(Record):
    """A built-in function, and what the call path has to do for it.

    `returns` is the type of an unknown result, or works it out and may refuse the arguments.
    """

    body: Callable[..., Any]
    params: tuple[Param, ...]
    rest: Param | None
    returns: Type | Callable[..., Type] = ANY
    # The result can be null.
    nullable: bool = False
    # Wait until every part of every argument is known.
    whole: bool = False
    # Pass the scope first.
    scoped: bool = False
    reads: Reads = Reads.ALL
    # Looks at how the call is written.
    check: Callable[[tree.Call, Scope], None] | None = None
    # Small arguments can make much work, as a file's name does.
    is_costly: bool = False


SpecialForm: TypeAlias = Callable[[Run, tree.Call, Scope], Value]
_Body = TypeVar("_Body", bound=Callable[..., Any])
_DEFINED: dict[str, Function | SpecialForm] = {}


def function(
    *params: Type | Param, rest: Type | Param | None = None, name: str = "", **options: Any
) -> Callable[[_Body], _Body]:
    """Define a `Function`, by default under the body's name less any trailing underscore."""

    def spec(param: Type | Param) -> Param:
        return param if isinstance(param, Param) else Param(param, plain=not param.parts)

    def define(body: _Body) -> _Body:
        defined = Function(body, tuple(map(spec, params)), spec(rest) if rest else None, **options)
        _DEFINED[name or body.__name__.rstrip("_")] = defined
        return body

    return define


def integer(amount: numbers.Number, position: int | None = None) -> int:
    """An argument that has to be a whole number of 64 bits."""
    whole = numbers.whole(amount)
    if whole is None or not -(2**63) <= whole < 2**63:
        raise CallError("a whole number of at most 64 bits is required", position)
    return whole


def strings(texts: Iterable[str]) -> Value:
    return list_value(STRING, map(string, texts))


def special_form(body: SpecialForm) -> SpecialForm:
    """Define a function that needs its arguments as expressions."""
    _DEFINED[body.__name__.rstrip("_")] = body
    return body


def call(run: Run, node: tree.Call, scope: Scope) -> Value:
    if scope.resolver is None:
        raise EvalError(ErrorKind.CALLS_NOT_ALLOWED, "only a constant can be used here")
    name = node.name.removeprefix("core::")
    family = FAMILY.get(name) or _PROVIDED.get(node.name)
    if family is None or name in scope.runtime.engine.missing_functions:
        return _call_unknown(run, node, scope)
    if name not in _DEFINED:
        import_module(f"{__package__}.{family}")
    defined = _DEFINED[name]
    try:
        if name in scope.barred:
            raise CallError("it cannot be called from inside this template")
        if not isinstance(defined, Function):
            return defined(run, node, scope)
        return _invoke(defined, run, node, scope)
    except CallError as error:
        raise _refusal(error, name, node) from None


def _refusal(error: CallError, name: str, node: tree.Call) -> EvalError:
    if error.position is None:
        kind = ErrorKind.CALL_FAILED
        detail = f"`{name}` failed: {error}"
        span = None
    else:
        kind = ErrorKind.INVALID_ARGUMENT
        detail = f"argument {error.position + 1} of `{name}`: {error}"
        span = node.arguments[min(error.position, len(node.arguments) - 1)].span
    if isinstance(error, FileMissing):
        return NoSuchFile(error.path, kind, detail, span)
    return EvalError(kind, detail, span)


def _call_unknown(run: Run, node: tree.Call, scope: Scope) -> Value:
    """The result of a function that a provider or a newer engine may have. Any other fails."""
    if scope.runtime.other_functions:
        return scope.runtime.other_functions(run, node, scope)
    if node.name == UNKNOWN_PART and node.arguments and node.source.generated:
        why, *_ = [run.value(argument, scope) for argument in node.arguments]
        return unknown(ANY, str(why.data))
    if node.name.count("::") > 1 and re.match("provider::(?!terraform::)", node.name):
        reason = f"`{node.name}` needs its provider"
    elif not may_be_newer(node.name):
        raise EvalError(ErrorKind.UNKNOWN_FUNCTION, f"there is no function named `{node.name}`")
    elif node.span.in_file.source.is_ordinary:
        reason = f"only a newer engine can have the function `{node.name}`"
    else:
        detail = f"there is no function named `{node.name}`; {NEWER_ENGINE_HINT}"
        raise EvalError(ErrorKind.UNKNOWN_FUNCTION, detail)
    result = unknown(ANY, reason)
    for argument in node.arguments:
        result = result.marked(run.value(argument, scope).deep_marks)
    return result


def expand(last: Value) -> list[Value] | Value:
    """The arguments that `last...` stands for, or the unknown result if that cannot be told."""
    if last.is_null or not (last.type is ANY or last.type.kind in SEQUENCES):
        raise EvalError(ErrorKind.INVALID_EXPANSION, "`...` needs a list, a set or a tuple")
    if not last.is_known:
        return unknown(ANY, last.reason).marked(last.marks)
    return [element.marked(last.marks) for element in last.data]


def check_arity(node: tree.Call, given: int, least: int, variadic: bool = False) -> None:
    if given == least or (given > least and variadic):
        return
    problem = ErrorKind.TOO_FEW_ARGUMENTS if given < least else ErrorKind.TOO_MANY_ARGUMENTS
    count = "1 argument" if least == 1 else f"{least} arguments"
    if variadic:
        count = f"at least {count}"
    raise EvalError(problem, f"`{node.name}` takes {count}")


def _invoke(defined: Function, run: Run, node: tree.Call, scope: Scope) -> Value:
    if defined.check:
        defined.check(node, scope)
    errors = len(run.errors)
    arguments = [run.value(argument, scope) for argument in node.arguments]
    if len(run.errors) > errors:
        return failed()
    if node.expands:
        expanded = expand(arguments.pop())
        if isinstance(expanded, Value):
            return expanded
        run.budget.spend(len(expanded))
        arguments += expanded
    check_arity(node, len(arguments), len(defined.params), defined.rest is not None)
    run.budget.spend(_CALL_STEPS)
    is_large = sum([argument.size for argument in arguments]) >= WORTH_REMEMBERING
    is_costly = defined.is_costly or (is_large and defined.reads is not Reads.NOTHING)
    # With `--impure`, a template may call `uuid()`.
    if is_costly and not scope.runtime.impure:
        return _apply_once(node.name, defined, arguments, scope)
    return _apply_and_charge(defined, arguments, scope)


def _apply_once(name: str, defined: Function, arguments: list[Value], scope: Scope) -> Value:
    """A refusal is remembered too, since `try` and `can` let the evaluation go on after it."""
    memo = scope.runtime.memo
    surroundings = scope.runtime.surroundings if looks_around(name) else None
    key = (defined.body, surroundings, *map(memo.key, arguments))
    outcome: Value | CallError | None = memo.get(key)
    if outcome is None:
        try:
            outcome = _apply_and_charge(defined, arguments, scope)
            memo.put(key, outcome, outcome.size)
        except CallError as error:
            outcome = error
            memo.put(key, outcome, 1)
    if isinstance(outcome, CallError):
        raise outcome.with_traceback(None)
    return outcome


def _apply_and_charge(defined: Function, arguments: list[Value], scope: Scope) -> Value:
    result = _apply(defined, arguments, scope)
    if defined.reads is Reads.ALL:
        scope.runtime.budget.spend(result.size)
    return result


def _reading_cost(defined: Function, argument: Value) -> int:
    if isinstance(argument.data, str):
        return argument.size if argument.data.isascii() else 4 * argument.size
    if defined.reads is Reads.ALL:
        return argument.size
    if defined.reads is Reads.NOTHING:
        return 0
    if type(argument.data) in (tuple, dict):
        return len(argument.data) // 4
    return argument.type.size // 4


def _apply(defined: Function, arguments: list[Value], scope: Scope) -> Value:
    runtime = scope.runtime
    params = defined.params
    if defined.rest:
        params += (defined.rest,) * (len(arguments) - len(params))
    values = []
    marks = 0
    reason = ""
    untyped = ""
    for position, (param, argument) in enumerate(zip(params, arguments, strict=True)):
        runtime.budget.spend(_reading_cost(defined, argument))
        try:
            value = converted(runtime, argument, param.type)
        except ConversionError as error:
            raise CallError(str(error), position) from None
        if value.is_null and not param.null:
            raise CallError("it must not be null", position)
        if value.deep_marks and not param.marks:
            marks |= value.deep_marks
            value = once_for(runtime, Value.unmarked, value)
        if value.type is ANY and not param.untyped:
            untyped = untyped or value.reason or "an argument is a null of no type"
        if value.reason and (defined.whole or not (param.unknown or value.is_known)):
            reason = reason or value.reason
        values.append(value)
    of = ANY
    try:
        if untyped:
            return unknown(ANY, untyped).marked(marks_of(values) | marks)
        of = defined.returns if isinstance(defined.returns, Type) else defined.returns(*values)
        if not reason:
            data = [v.data if param.plain else v for param, v in zip(params, values, strict=True)]
            result = defined.body(scope, *data) if defined.scoped else defined.body(*data)
            return from_python(result).marked(marks)
    except (Unsure, OffLimits) as error:
        reason = str(error)
    except numbers.NotANumber:
        raise CallError("the result is not a number") from None
    except ConversionError as error:
        if not any(map(has_untyped_unknown, values)):
            raise CallError(str(error)) from None
        reason = next(value.reason for value in values if value.reason)
    not_null = not defined.nullable and of is not ANY
    return unknown(of, reason, not_null=not_null).marked(marks_of(values) | marks)
