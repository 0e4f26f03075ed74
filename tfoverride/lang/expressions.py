"""An expression and a scope give a value."""

from collections.abc import Iterable
from functools import lru_cache

from tfoverride import limits
from tfoverride.lang import loops, operators
from tfoverride.lang.access import get_attribute, get_index, require
from tfoverride.lang.errors import BadReference, ErrorKind, EvalError
from tfoverride.lang.functions.call import call
from tfoverride.lang.memo import WORTH_REMEMBERING
from tfoverride.lang.references import make_reference, short_reference, split_steps
from tfoverride.lang.run import Handler, Run, failed
from tfoverride.lang.scope import ChooseMarkers, Runtime, Scope, no_markers
from tfoverride.records import Record
from tfoverride.syntax import tree
from tfoverride.syntax.tree import Expr
from tfoverride.values import numbers
from tfoverride.values.budget import Budget, LimitExceeded, Text, too_deep
from tfoverride.values.identity import identified, identity_of
from tfoverride.values.ranges import GAP, outline_of, outlined, starting_with
from tfoverride.values.text import nfc
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING
from tfoverride.values.unknown import one_of
from tfoverride.values.value import (
    NULL,
    Mark,
    Value,
    boolean,
    number,
    object_value,
    string,
    tuple_value,
    unknown,
)

_PREFIX_BYTES = 128
_NO_FILES = Runtime().files


def evaluate(expr: Expr, scope: Scope) -> Value:
    """Raises the first `EvalError`, or `LimitExceeded`. Both have a `span`.

    Only the references that are reached get resolved. `references` lists them all.
    """
    run = Run(_HANDLERS, scope.runtime.budget, scope.runtime.markers(expr))
    try:
        try:
            value = run.value(expr, scope)
        except RecursionError:
            raise too_deep() from None
    except LimitExceeded as exceeded:
        exceeded.span = exceeded.span or expr.span
        raise
    if run.errors:
        run.errors[0].identity = identity_of(value)
        raise run.errors[0]
    return value


def evaluate_constant(expr: Expr, markers: ChooseMarkers = no_markers) -> Value:
    """For a variable's default or a tfvars file, where nothing can be referred to or called."""
    if isinstance(expr, tree.Literal):
        return _plain(expr.value)
    # Each constant has a budget of its own, so that has to be small unless its text is long.
    budget = Budget(limits.EVALUATION_STEPS // 20 + 4 * (expr.end - expr.start))
    return evaluate(expr, Scope(Runtime(files=_NO_FILES, budget=budget, markers=markers)))


def _literal(run: Run, node: tree.Literal, scope: Scope) -> Value:
    if isinstance(node.value, str) and not node.value.isascii():
        run.budget.spend(len(node.value) // 64)
    return _plain(node.value)


# Modules spell the same few keys and strings over and over.
@lru_cache(maxsize=4096)
def _plain(written: str | bool | None) -> Value:
    if isinstance(written, str):
        return string(written)
    return NULL if written is None else boolean(written)


def _number(run: Run, node: tree.Number, scope: Scope) -> Value:
    amount = numbers.parse(node.digits)
    if amount is None:
        raise EvalError(ErrorKind.INVALID_NUMBER, "this is not a number that the engines can read")
    return number(amount)


def _invalid(run: Run, node: tree.Invalid, scope: Scope) -> Value:
    raise EvalError(ErrorKind.INVALID_EXPRESSION, node.message)


def _step_key(key: Value | str) -> str | int | None:
    """A key as a step of a reference, or `None` if the resolver should not see it."""
    if isinstance(key, str):
        return key
    # Our own mark must not change which instances a reference is seen to read.
    if key.has(Mark.SENSITIVE | Mark.EPHEMERAL) or key.reason or key.is_null:
        return None
    if key.type is NUMBER:
        return numbers.whole(key.data)
    return key.data if key.type is STRING else None


def _traverse(run: Run, node: tree.Variable | tree.GetAttr | tree.Index, scope: Scope) -> Value:
    if scope.resolver and (short := short_reference(node, scope.bindings)):
        value, taken = scope.resolver(short)
        run.budget.spend(1)
        if value.is_anonymous:
            value = identified(value, identity_of(value))
        return value if taken else get_attribute(value, str(short.steps[0]))
    start, steps = split_steps(node)
    keys = [
        nfc(step.name) if isinstance(step, tree.GetAttr) else run.value(step.key, scope)
        for step in steps
    ]
    taken = 0
    if not isinstance(start, tree.Variable):
        value = run.value(start, scope)
    elif start.name in scope.bindings:
        value = scope.bindings[start.name]
    elif scope.resolver is None:
        raise EvalError(
            ErrorKind.VARIABLES_NOT_ALLOWED, "only a constant can be used here", start.span
        )
    else:
        value, taken = scope.resolver(make_reference(start, steps, list(map(_step_key, keys))))
    run.budget.spend(len(steps))
    if value.is_anonymous:
        # It comes from outside, so the text that names it says nothing of which value it is.
        value = identified(value, identity_of(value))
    # A step may fail, and then only these tell one failure from another.
    run.operands.append(value)
    for key in keys[taken:]:
        value = get_attribute(value, key) if isinstance(key, str) else get_index(value, key)
    return value


def _tuple(run: Run, node: tree.TupleExpr, scope: Scope) -> Value:
    return tuple_value([run.value(item, scope) for item in node.items])


def _object_key(run: Run, expr: Expr, scope: Scope) -> Value:
    try:
        if isinstance(expr, (tree.GetAttr, tree.Index)) and _is_dotted_name(expr):
            raise EvalError(ErrorKind.AMBIGUOUS_KEY, "put a reference in parentheses")
        key = run.value(expr, scope)
        if type(key.data) is str:
            return key
        if key.is_null:
            raise EvalError(ErrorKind.NULL_KEY, "a key cannot be null")
        return require(key, STRING, ErrorKind.INCORRECT_KEY_TYPE, "the key")
    except BadReference:
        raise
    except EvalError as error:
        return run.fail(error, expr)


def _is_dotted_name(expr: Expr) -> bool:
    start, steps = split_steps(expr)
    keys = (step.key for step in steps if isinstance(step, tree.Index))
    constant = all(isinstance(key, tree.Literal | tree.Number) for key in keys)
    return constant and isinstance(start, tree.Variable)


def _object(run: Run, node: tree.ObjectExpr, scope: Scope) -> Value:
    attributes = {}
    marks = 0
    reason = ""
    for key_expr, value_expr in node.items:
        key = _object_key(run, key_expr, scope)
        value = run.value(value_expr, scope)
        marks |= key.marks
        reason = reason or key.reason
        if not reason:
            run.budget.spend(key.size)
            attributes[key.data] = value
    if reason:
        return unknown(ANY, reason).marked(marks)
    return object_value(attributes).marked(marks)


def _unary(run: Run, node: tree.Unary, scope: Scope) -> Value:
    value = run.value(node.operand, scope)
    try:
        return operators.unary(node.operator, value)
    except EvalError as error:
        return run.fail(error, node, BOOL if node.operator == "!" else NUMBER)


def _binary(run: Run, node: tree.Binary, scope: Scope) -> Value:
    left, left_errors = run.attempt(node.left, scope)
    right, right_errors = run.attempt(node.right, scope)
    of = NUMBER if node.operator in operators.ARITHMETIC else BOOL
    try:
        if node.operator in ("&&", "||"):
            result, left_counts, right_counts = operators.logical(node.operator, left, right)
            if left_counts:
                run.errors += left_errors
            if right_counts:
                run.errors += right_errors
            return result
        if left_errors or right_errors:
            run.errors += left_errors + right_errors
            return failed(of)
        if of is BOOL and min(left.size, right.size) >= WORTH_REMEMBERING:
            memo = scope.runtime.memo
            key = (node.operator, memo.key(left), memo.key(right))
            return memo.once(key, 1, lambda: _operate(run, node.operator, left, right))
        return _operate(run, node.operator, left, right)
    except EvalError as error:
        return run.fail(error, node, of)


def _operate(run: Run, operator: str, left: Value, right: Value) -> Value:
    if operator in operators.ARITHMETIC:
        run.budget.spend(max(left.size, right.size) // 2)
    else:
        # A comparison stops with the shorter operand.
        run.budget.spend(min(left.size, right.size) // 2)
    return operators.binary(operator, left, right)


def _conditional(run: Run, node: tree.Conditional, scope: Scope) -> Value:
    condition, errors = run.attempt(node.condition, scope)
    then, then_errors = run.attempt(node.then, scope)
    otherwise, otherwise_errors = run.attempt(node.otherwise, scope)
    sound = []
    if not then_errors:
        sound.append(then)
    if not otherwise_errors:
        sound.append(otherwise)
    of = operators.result_type(scope.runtime, then, otherwise, sound)
    run.errors += errors
    marks = condition.marks | then.marks | otherwise.marks
    if not condition.is_known:
        result = operators.either(then, otherwise, of or ANY, condition.reason)
        arms = [identity_of(then), identity_of(otherwise)]
        return identified(result, one_of(identity_of(condition), arms)).marked(marks)
    try:
        if condition.is_null:
            raise EvalError(ErrorKind.NULL_CONDITION, "the condition must be true or false")
        truth = require(condition, BOOL, ErrorKind.INCORRECT_CONDITION_TYPE, "the condition").data
    except EvalError as error:
        return run.fail(error, node.condition, of or ANY)
    run.errors += then_errors if truth else otherwise_errors
    arm = then if truth else otherwise
    if of is None:
        reason = sound[0].reason or sound[-1].reason
        return unknown(ANY, reason, identity=identity_of(arm)).marked(marks)
    return operators.chosen(scope.runtime, arm, of).marked(marks)


class _Joined(Record):
    """The parts of a template, put together."""

    # All that comes before the first unknown part.
    text: str
    marks: int
    # The reason of the first unknown part, and the outline from there on.
    reason: str
    rest: str


def _concatenate(run: Run, parts: Iterable[tuple[tree.Expr, Value]]) -> _Joined:
    start = Text()
    rest = Text()
    marks = 0
    reason = ""
    for expr, part in parts:
        marks |= part.marks
        if not part.is_known:
            reason = reason or part.reason
            rest.add(outline_of(part) or GAP)
        elif reason:
            rest.add(_text_of(run, expr, part))
        else:
            start.add(_text_of(run, expr, part))
    run.budget.spend((start.length + rest.length) // 32)
    return _Joined(str(start), marks, reason, str(rest))


def _text_of(run: Run, expr: tree.Expr, part: Value) -> str:
    if type(part.data) is str:
        return part.data
    try:
        if part.is_null:
            detail = "the value is null, and a template needs a string"
            raise EvalError(ErrorKind.INVALID_INTERPOLATION, detail)
        text: str = require(part, STRING, ErrorKind.INVALID_INTERPOLATION, "the value").data
    except EvalError as error:
        run.fail(error, expr)
        return ""
    return text


def _template(run: Run, node: tree.Template, scope: Scope) -> Value:
    joined = _concatenate(run, ((part, run.value(part, scope)) for part in node.parts))
    if not joined.reason:
        return string(joined.text).marked(joined.marks)
    # The engines remember only this much of how an unknown string starts.
    prefix = joined.text.encode("utf-8", "replace")[:_PREFIX_BYTES].decode("utf-8", "ignore")
    pending = starting_with(prefix, joined.reason)
    return outlined(pending, joined.text + joined.rest).marked(joined.marks)


def _join(run: Run, node: tree.Join, scope: Scope) -> Value:
    parts = run.value(node.loop, scope)
    if not parts.is_known:
        return unknown(STRING, parts.reason).marked(parts.deep_marks)
    joined = _concatenate(run, ((node, part) for part in parts.data))
    if not joined.reason:
        return string(joined.text).marked(parts.deep_marks)
    pending = unknown(STRING, joined.reason)
    return outlined(pending, joined.text + joined.rest).marked(parts.deep_marks)


_HANDLERS: dict[type, Handler] = {
    tree.Literal: _literal,
    tree.Number: _number,
    tree.BareKey: lambda run, node, scope: _plain(node.name),
    tree.Wrapped: lambda run, node, scope: run.value(node.inner, scope),
    tree.Template: _template,
    tree.Join: _join,
    tree.Variable: _traverse,
    tree.GetAttr: _traverse,
    tree.Index: _traverse,
    tree.Splat: loops.splat,
    tree.SplatItem: lambda run, node, scope: scope.bindings[loops.SPLAT_ITEM],
    tree.For: loops.loop,
    tree.Call: call,
    tree.Unary: _unary,
    tree.Binary: _binary,
    tree.Conditional: _conditional,
    tree.TupleExpr: _tuple,
    tree.ObjectExpr: _object,
    tree.Invalid: _invalid,
}
