"""What the engines demand of each kind of meta-argument when they load a file."""

import re
from collections.abc import Callable, Sequence

from tfoverride.diagnostics import Diagnostic, error
from tfoverride.lang.constraints import parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.module.grammar import ArgumentKind
from tfoverride.providers.versions import is_constraint
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_null, plain_text, traversal
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import BOOL, STRING, Type

CODE = "invalid-argument"
_PROVIDER_SOURCE = r"([^/\s]+/){0,2}[^/\s]+"


class _Malformed(Exception):
    """An expression that is not of the kind that its argument takes."""

    def __init__(self, message: str, expr: Expr, help: str) -> None:
        self.diagnostic = error(CODE, message, expr.span, help=help)


def check_argument(argument: Argument, kind: ArgumentKind) -> Diagnostic | None:
    check = _CHECKS.get(kind)
    try:
        if check:
            check(argument.expr)
    except _Malformed as problem:
        return problem.diagnostic
    except (EvalError, LimitExceeded) as problem:
        return constant_failure(problem, argument)
    return None


def constant_failure(problem: EvalError | LimitExceeded, argument: Argument) -> Diagnostic:
    if isinstance(problem, LimitExceeded):
        return error("limit", str(problem), argument.header, help="make the value smaller")
    help = f"`{argument.name}` is read before anything is evaluated, so write it out in full"
    message = f"{problem.summary}: {problem.detail}" if problem.detail else problem.summary
    return error(CODE, message, problem.span or argument.expr.span, help=help)


def flag_value(argument: Argument | None, default: bool = False) -> bool:
    """The value of a `FLAG` argument, or `default` if it is absent or malformed."""
    if argument is None or check_argument(argument, ArgumentKind.FLAG):
        return default
    return convert(evaluate_constant(argument.expr), BOOL).data is True


def _constant(expr: Expr, type: Type, wanted: str) -> object:
    value = evaluate_constant(expr)
    try:
        if not value.is_null:
            return convert(value, type).data
    except ConversionError:
        pass
    raise _Malformed(f"Unsuitable value type: {wanted} is required", expr, f"write {wanted}")


def _text(expr: Expr) -> None:
    if plain_text(expr) is None:
        _constant(expr, STRING, "a string")


def _flag(expr: Expr) -> None:
    if not (isinstance(expr, tree.Literal) and isinstance(expr.value, bool)):
        _constant(expr, BOOL, "`true` or `false`")


def _version(expr: Expr) -> None:
    if not is_null(expr):
        text = str(_constant(expr, STRING, "a string"))
        if not is_constraint(text):
            raise _Malformed("Invalid version constraint", expr, 'write it like ">= 1.2, < 2.0"')


def _items(expr: Expr) -> Sequence[Expr]:
    if not isinstance(expr, tree.TupleExpr):
        message = "Invalid expression: a static list expression is required"
        raise _Malformed(message, expr, "write the list out, as in `[a, b]`")
    return expr.items


def _reference(expr: Expr) -> None:
    # In JSON, `"*"` does not parse as a reference, so only its text is left.
    if plain_text(expr) == "*" or expr.span.text == '"*"':
        raise _Malformed("Invalid ignore_changes wildcard", expr, "write `ignore_changes = all`")
    # Quoted references are deprecated, but accepted.
    if traversal(expr) is None and not isinstance(expr, tree.Literal):
        message = "Invalid expression: a single static variable reference is required"
        raise _Malformed(message, expr, "write a plain name, with no calculation")


def _references(expr: Expr) -> None:
    for item in _items(expr):
        _reference(item)


def _references_or_all(expr: Expr) -> None:
    if traversal(expr) != ("all",):
        _references(expr)


def _provider(expr: Expr) -> None:
    if isinstance(expr, tree.Index):
        expr = expr.target  # OpenTofu picks an instance of a provider by a key.
    names = traversal(expr)
    is_reference = names is not None and len(names) <= 2
    # Quoted references are deprecated, but accepted.
    if not is_reference and not isinstance(expr, tree.Literal):
        message = "Invalid provider configuration reference"
        raise _Malformed(message, expr, "write `NAME` or `NAME.ALIAS`")


def _providers(expr: Expr) -> None:
    if not isinstance(expr, tree.ObjectExpr):
        message = "Invalid expression: a static map expression is required"
        raise _Malformed(message, expr, "write the map out, as in `{ aws = aws.west }`")
    for _, value in expr.items:
        _provider(value)


def _requirement(expr: Expr) -> None:
    if isinstance(expr, tree.Literal | tree.Number):
        _version(expr)  # The older spelling is a bare version.
        return
    wrong = "Invalid required_providers object"
    help = "an entry is an object with `source`, `version` and `configuration_aliases`"
    if not isinstance(expr, tree.ObjectExpr):
        raise _Malformed(wrong, expr, help)
    for key, value in expr.items:
        name = plain_text(key)
        text = plain_text(value)
        if name == "version":
            if text is None:
                raise _Malformed("Invalid version constraint", value, "write it as a string")
            _version(value)
        elif name == "source":
            if text is None or not re.fullmatch(_PROVIDER_SOURCE, text):
                raise _Malformed("Invalid provider source string", value, 'write "NAMESPACE/NAME"')
        elif name == "configuration_aliases":
            _references(value)
        else:
            raise _Malformed(wrong, key, help)


_CHECKS: dict[ArgumentKind, Callable[[Expr], object]] = {
    ArgumentKind.TEXT: _text,
    ArgumentKind.FLAG: _flag,
    ArgumentKind.VERSION: _version,
    ArgumentKind.TYPE: parse_constraint,
    ArgumentKind.REFERENCE: _reference,
    ArgumentKind.REFERENCES: _references,
    ArgumentKind.REFERENCES_OR_ALL: _references_or_all,
    ArgumentKind.PROVIDER: _provider,
    ArgumentKind.PROVIDERS: _providers,
    ArgumentKind.REQUIREMENT: _requirement,
}
