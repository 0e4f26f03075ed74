"""String templates."""

from collections.abc import Iterable

from tfoverride.lang.access import require
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Scope
from tfoverride.syntax import tree
from tfoverride.values.budget import Text
from tfoverride.values.ranges import starting_with
from tfoverride.values.types import STRING
from tfoverride.values.value import Value, string, unknown

_PREFIX_BYTES = 128


def _concatenate(run: Run, parts: Iterable[tuple[tree.Expr, Value]]) -> tuple[str, int, str]:
    """The text before the first unknown, the marks of all parts, and that unknown's reason."""
    out = Text()
    marks = 0
    reason = ""
    for expr, part in parts:
        marks |= part.marks
        try:
            if part.is_null:
                raise EvalError(
                    ErrorKind.INVALID_INTERPOLATION,
                    "the value is null, and a template needs a string",
                )
            if not part.is_known:
                reason = reason or part.reason
                continue
            text = require(part, STRING, ErrorKind.INVALID_INTERPOLATION, "the value").data
        except EvalError as error:
            run.fail(error, expr)
            continue
        if not reason:
            out.add(text)
    run.budget.spend(out.length // 32)
    return str(out), marks, reason


def template(run: Run, node: tree.Template, scope: Scope) -> Value:
    text, marks, reason = _concatenate(run, ((p, run.value(p, scope)) for p in node.parts))
    if not reason:
        return string(text).marked(marks)
    prefix = text.encode("utf-8", "replace")[:_PREFIX_BYTES].decode("utf-8", "ignore")
    return starting_with(prefix, reason).marked(marks)


def join(run: Run, node: tree.Join, scope: Scope) -> Value:
    parts = run.value(node.loop, scope)
    if parts.reason:
        return unknown(STRING, parts.reason).marked(parts.deep_marks)
    text, _, _ = _concatenate(run, ((node, part) for part in parts.data))
    return string(text).marked(parts.deep_marks)
