"""The functions of the built-in `terraform` provider."""

from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.functions.call import CallError, Param, function
from tfoverride.lang.scope import Scope
from tfoverride.source import Source
from tfoverride.syntax.body import Argument
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_body
from tfoverride.syntax.write import aligned
from tfoverride.values.budget import Text
from tfoverride.values.printing import is_scalar, scalar_text
from tfoverride.values.text import hcl_quote, is_identifier
from tfoverride.values.types import STRING
from tfoverride.values.value import Value, object_value

_PROVIDER = "provider::terraform::"


def _is_one_line(value: Value) -> bool:
    if isinstance(value.data, dict):
        return not value.data
    return all(map(_is_one_line, value.elements))


def _write_attributes(attributes: dict[str, Value], margin: str, out: Text) -> None:
    keys = [name if is_identifier(name) else hcl_quote(name) for name in attributes]
    widths = aligned(keys, [_is_one_line(value) for value in attributes.values()])
    for key, width, value in zip(keys, widths, attributes.values(), strict=True):
        out.add(f"{margin}{key.ljust(width)} = ")
        _write(value, margin, out)
        out.add("\n")


def _write(value: Value, margin: str, out: Text) -> None:
    data = value.data
    if is_scalar(value):
        out.add(scalar_text(value))
    elif isinstance(data, dict):
        out.add("{\n" if data else "{")
        _write_attributes(data, margin + "  ", out)
        out.add(margin + "}" if data else "}")
    else:
        out.add("[")
        for position, element in enumerate(data):
            out.add(", " if position else "")
            _write(element, margin, out)
        out.add("]")


@function(Param(), returns=STRING, name=_PROVIDER + "encode_expr", whole=True)
def encode_expr(value: Value) -> str:
    out = Text()
    _write(value, "", out)
    return str(out)


@function(Param(), returns=STRING, name=_PROVIDER + "encode_tfvars", whole=True, scoped=True)
def encode_tfvars(scope: Scope, value: Value) -> str:
    if value.type.kind not in scope.runtime.engine.tfvars_sources:
        raise CallError("an object is required")
    if not all(map(is_identifier, value.data)):
        raise CallError("every key must be a valid variable name")
    out = Text()
    _write_attributes(value.data, "", out)
    return str(out)


@function(STRING, name=_PROVIDER + "decode_tfvars", scoped=True)
def decode_tfvars(scope: Scope, text: str) -> Value:
    scope.runtime.budget.spend(len(text))
    attributes = {}
    try:
        for item in parse_body(Source("tfvars", text)):
            if not isinstance(item, Argument) or item.name in attributes:
                raise CallError("the text must hold only arguments, each set once")
            attributes[item.name] = evaluate(item.expr, Scope(scope.runtime))
    except ParseError as problem:
        line = problem.diagnostic.at.span.line
        raise CallError(f"the text has a syntax error on line {line}") from None
    except EvalError as error:
        raise CallError(f"a value is not a valid constant: {error.summary}") from None
    return object_value(attributes)
