"""A native argument's value as JSON, where the argument's kind decides what a string means."""

import json
import re
from collections.abc import Sequence

from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.module.grammar import ArgumentKind
from tfoverride.rewrite.constants import has_exact_literal
from tfoverride.rewrite.templates import enclosed, json_template
from tfoverride.syntax import tree
from tfoverride.syntax.layout import INDENT
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import plain_text, unwrap, walk
from tfoverride.values import numbers
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import NUMBER
from tfoverride.values.value import Value

_CONSTANTS = (ArgumentKind.CONSTANT, ArgumentKind.TEXT, ArgumentKind.FLAG, ArgumentKind.VERSION)
_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"
_TEMPLATE_SEQUENCE = r"[$%]\{"
_LINE_WIDTH = 80


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def indented(text: str, margin: str) -> str:
    return text.replace("\n", f"\n{margin}")


def json_array(texts: Sequence[str]) -> str:
    line = f"[{', '.join(texts)}]"
    if "\n" not in line and len(line) <= _LINE_WIDTH:
        return line
    return f"[{_one_per_line(texts)}]"


def json_object(members: Sequence[tuple[str, str]]) -> str:
    if not members:
        return "{}"
    return "{" + _one_per_line([f"{quote(name)}: {text}" for name, text in members]) + "}"


def _one_per_line(texts: Sequence[str]) -> str:
    return indented("\n" + ",\n".join(texts), INDENT) + "\n"


def json_value(expr: Expr, kind: ArgumentKind) -> str:
    if kind is ArgumentKind.EXPRESSION:
        return _expression(expr)
    if kind in _CONSTANTS:
        return _data(evaluate_constant(expr))
    if kind is ArgumentKind.REQUIREMENT:
        return _requirement(expr)
    if isinstance(expr, tree.TupleExpr):
        return json_array([quote(_name(item)) for item in expr.items])
    if isinstance(expr, tree.ObjectExpr):
        return json_object([(_name(key), quote(_name(value))) for key, value in expr.items])
    return quote(_name(expr))


def suits_json(expr: Expr, kind: ArgumentKind) -> bool:
    """Whether JSON says this as well as the native syntax does."""
    value = _constant(expr)
    if kind in _CONSTANTS:
        return value is not None and has_exact_literal(value)
    if kind is not ArgumentKind.EXPRESSION:
        return True
    if value is None and any(isinstance(node, tree.Variable) for node in walk(expr)):
        return True
    # In a plan, the engines print a JSON template with no reference as if it were its own value.
    return not re.search(_TEMPLATE_SEQUENCE, _expression(expr))


def _constant(expr: Expr) -> Value | None:
    try:
        return evaluate_constant(expr)
    except (EvalError, LimitExceeded):
        return None


def _data(value: Value) -> str:
    if isinstance(value.data, dict):
        return json_object([(name, _data(element)) for name, element in value.data.items()])
    if isinstance(value.data, tuple):
        return json_array([_data(element) for element in value.data])
    if value.type is NUMBER and not value.is_null:
        return numbers.to_text(value.data)
    return json.dumps(value.data, ensure_ascii=False)


def _name(expr: Expr) -> str:
    """A reference, a keyword or a type."""
    return plain_text(expr) or enclosed(expr)


def _requirement(expr: Expr) -> str:
    """An entry of `required_providers`: constants, but for the references to aliases."""
    if not isinstance(expr, tree.ObjectExpr):
        return json_value(expr, ArgumentKind.CONSTANT)
    values = {_name(key): value for key, value in expr.items}
    members = []
    for name, value in values.items():
        is_aliases = name == "configuration_aliases"
        kind = ArgumentKind.REFERENCES if is_aliases else ArgumentKind.CONSTANT
        members.append((name, json_value(value, kind)))
    return json_object(members)


def _expression(expr: Expr) -> str:
    expr = unwrap(expr)
    if isinstance(expr, tree.TupleExpr):
        return json_array([_expression(item) for item in expr.items])
    if isinstance(expr, tree.ObjectExpr):
        members = {plain_text(key) or "": value for key, value in expr.items}
        are_plain = all(name and not re.search(_TEMPLATE_SEQUENCE, name) for name in members)
        # JSON refuses a key that comes twice, even a computed one.
        if are_plain and len(members) == len(expr.items):
            return json_object([(name, _expression(value)) for name, value in members.items()])
    if isinstance(expr, tree.Literal) and not isinstance(expr.value, str):
        return json.dumps(expr.value)
    if re.fullmatch(_NUMBER, expr.span.text):
        return expr.span.text
    return quote(json_template(expr))
