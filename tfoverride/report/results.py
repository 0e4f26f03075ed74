"""The results of `eval`."""

from typing import Any

from tfoverride.diagnostics import Diagnostic, errors_in
from tfoverride.evaluate.configuration import Configuration
from tfoverride.lang.errors import BadReference, EvalError
from tfoverride.merge.model import Side
from tfoverride.records import Record
from tfoverride.source import Source
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_expression
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.printing import UNKNOWN_TEXT
from tfoverride.values.types import ANY, Type, type_to_json
from tfoverride.values.value import Mark, Value

_TYPED_IN = "<expression>"


class Result(Record):
    """What one expression comes to: a value, an unknown or an error."""

    # The JSON form.
    fields: dict[str, Any]
    # What the console would print. An error has none.
    text: str | None = None
    # For standard error: the error, or why the value is unknown.
    remark: str | None = None

    @property
    def is_error(self) -> bool:
        return self.text is None


def failure(message: str) -> Result:
    return Result({"error": message}, remark=f"error: {message}")


def _unknown(text: str, reason: str) -> Result:
    return Result({"unknown": True, "reason": reason}, text, f"unknown: {reason}")


def blocking_errors(configuration: Configuration, side: Side) -> list[Diagnostic]:
    """The errors that leave nothing to evaluate in."""
    errors = errors_in(configuration.merge_diagnostics)
    if side is Side.BEFORE:
        # Errors in override files do not stop the evaluation without them.
        overrides = {
            file.source for merge in configuration.merges for file in merge.module.override_files
        }
        errors = [error for error in errors if overrides.isdisjoint(_sources(error))]
    return errors + configuration.inputs.errors


def _sources(diagnostic: Diagnostic) -> list[Source]:
    return [label.span.in_file.source for label in (diagnostic.at, *diagnostic.also)]


def evaluate(configuration: Configuration, side: Side, text: str) -> Result:
    try:
        # A heredoc needs the line end.
        expr = parse_expression(Source(_TYPED_IN, f"{text}\n"))
        return _result(configuration, configuration.evaluation(side).evaluate(expr))
    except ParseError as problem:
        return failure(f"{problem.diagnostic.message}; {problem.diagnostic.help}")
    except EvalError as problem:
        unavailable = configuration.root.module.unavailable
        if unavailable and isinstance(problem, BadReference):
            return _unknown(UNKNOWN_TEXT, unavailable[0].message)
        if problem.span is not None and problem.span.source.path != _TYPED_IN:
            return failure(f"{problem} ({problem.span.place})")
        return failure(str(problem))
    except LimitExceeded as problem:
        return _unknown(UNKNOWN_TEXT, str(problem))


def _result(configuration: Configuration, value: Value) -> Result:
    redactor = configuration.redactor
    text = redactor.console(value)
    if not value.is_wholly_known:
        return _unknown(text, value.reason)
    type = _visible_type(value) if redactor.hides_any_of(value) else value.type
    fields = {"value": redactor.data(value), "type": type_to_json(type)}
    if value.contains(Mark.SENSITIVE):
        fields["sensitive"] = True
    return Result(fields, text)


def _visible_type(value: Value) -> Type:
    """The type, but for that of a secret object, which would give away its keys."""
    type = value.type
    if not value.deep_marks or value.is_null or not _has_object(type):
        return type
    if value.marks or type.kind not in ("object", "tuple"):
        return ANY
    return Type(type.kind, tuple(_visible_type(part) for part in value.elements), type.names)


def _has_object(type: Type) -> bool:
    return type.kind == "object" or any(_has_object(part) for part in type.parts)
