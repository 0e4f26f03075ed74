"""String templates."""

from collections.abc import Iterable
from typing import NamedTuple

from tfoverride.lang.access import require
from tfoverride.lang.errors import ErrorKind, EvalError
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Scope
from tfoverride.syntax import tree
from tfoverride.values.budget import Text
from tfoverride.values.outlines import GAP, outline_of, outlined
from tfoverride.values.ranges import starting_with
from tfoverride.values.types import STRING
from tfoverride.values.value import Value, string, unknown

_PREFIX_BYTES = 128


class _Joined(NamedTuple):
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
    try:
        if part.is_null:
            detail = "the value is null, and a template needs a string"
            raise EvalError(ErrorKind.INVALID_INTERPOLATION, detail)
        text: str = require(part, STRING, ErrorKind.INVALID_INTERPOLATION, "the value").data
    except EvalError as error:
        run.fail(error, expr)
        return ""
    return text


def template(run: Run, node: tree.Template, scope: Scope) -> Value:
    joined = _concatenate(run, ((part, run.value(part, scope)) for part in node.parts))
    if not joined.reason:
        return string(joined.text).marked(joined.marks)
    # The engines remember only this much of how an unknown string starts.
    prefix = joined.text.encode("utf-8", "replace")[:_PREFIX_BYTES].decode("utf-8", "ignore")
    pending = starting_with(prefix, joined.reason)
    return outlined(pending, joined.text + joined.rest).marked(joined.marks)


def join(run: Run, node: tree.Join, scope: Scope) -> Value:
    parts = run.value(node.loop, scope)
    if not parts.is_known:
        return unknown(STRING, parts.reason).marked(parts.deep_marks)
    joined = _concatenate(run, ((node, part) for part in parts.data))
    if not joined.reason:
        return string(joined.text).marked(parts.deep_marks)
    pending = unknown(STRING, joined.reason)
    return outlined(pending, joined.text + joined.rest).marked(parts.deep_marks)
