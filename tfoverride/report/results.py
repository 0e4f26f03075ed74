"""The results of `eval`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tfoverride.diagnostics import Diagnostic, errors_in
from tfoverride.evaluate.configuration import Configuration
from tfoverride.lang.errors import EvalError
from tfoverride.merge.model import Side
from tfoverride.report import redact
from tfoverride.source import Source
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.printing import UNKNOWN_TEXT
from tfoverride.values.types import ANY, Type, type_to_json
from tfoverride.values.value import Mark, Value


class Result(NamedTuple):
    """`fields` is the JSON form, and `text` what the console would print."""

    fields: dict[str, Any]
    text: str | None = None


def blocking_errors(configuration: Configuration, side: Side) -> list[Diagnostic]:
    """Errors in override files do not stop the evaluation without them."""
    errors = errors_in(configuration.merge_diagnostics)
    if side is Side.BEFORE:
        overrides = {
            file.source for merge in configuration.merges for file in merge.module.override_files
        }
        errors = [
            d
            for d in errors
            if not any(x.span.in_file.source in overrides for x in (d.at, *d.also))
        ]
    return errors + configuration.inputs.errors


def evaluate_all(configuration: Configuration, side: Side, texts: Sequence[str]) -> list[Result]:
    return [_evaluate(configuration, side, text) for text in texts]


def _evaluate(configuration: Configuration, side: Side, text: str) -> Result:
    try:
        # A heredoc needs the line end.
        expr = parse_expression(Source("<expression>", f"{text}\n"))
        return _result(configuration, configuration.evaluation(side).evaluate(expr))
    except ParseError as problem:
        return Result({"error": f"{problem.diagnostic.message}; {problem.diagnostic.help}"})
    except EvalError as problem:
        span = problem.span
        is_in_module = span is not None and span.source.path != "<expression>"
        return Result(
            {"error": f"{problem} ({span.place})" if span and is_in_module else str(problem)}
        )
    except LimitExceeded as problem:
        return Result({"unknown": True, "reason": str(problem)}, UNKNOWN_TEXT)


def _result(configuration: Configuration, value: Value) -> Result:
    redactor = configuration.redactor
    text = redactor.console(value)
    if not value.is_wholly_known:
        return Result({"unknown": True, "reason": value.reason}, text)
    # An object's type would give away its keys.
    type = type_to_json(_visible_type(value) if redactor.hides_any_of(value) else value.type)
    sensitive = {"sensitive": True} if value.contains(Mark.SENSITIVE) else {}
    return Result(
        {"value": redact.data(configuration.redactor, value), "type": type, **sensitive}, text
    )


def _visible_type(value: Value) -> Type:
    type = value.type
    if not value.deep_marks or value.is_null or "object" not in str(type_to_json(type)):
        return type
    if value.marks or type.kind not in ("object", "tuple"):
        return ANY
    return Type(type.kind, tuple(map(_visible_type, value.elements)), type.names)
