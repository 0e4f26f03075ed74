"""The final value of a variable or an output, and the conditions that values must meet."""

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.cells import EvaluatedSetting
from tfoverride.evaluate.failures import Failure, Kind, Refused, refuse
from tfoverride.evaluate.inputs import Given
from tfoverride.lang.constraints import Constraint, parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate, evaluate_constant
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.source import Source, Span
from tfoverride.syntax.errors import SyntaxFault
from tfoverride.syntax.parser import parse_expression
from tfoverride.syntax.walk import plain_text
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import BOOL, without_optional
from tfoverride.values.value import Mark, Value, string, unknown

_INVALID = "Invalid value for input variable"


def declared_marks(target: Target, side: Side) -> int:
    sensitive = Mark.SENSITIVE if target.flag("sensitive", side) else 0
    return sensitive | (Mark.EPHEMERAL if target.flag("ephemeral", side) else 0)


def variable_value(cell: EvaluatedSetting) -> Value:
    module, target = cell.instance.block.module, cell.instance.block.target
    side = module.evaluation.side
    variable = target.variable[side]
    value, at = _given(cell)
    cell.settings = (meta_arguments.TYPE, meta_arguments.NULLABLE)
    if value is None or (value.is_null and not variable.nullable):
        cell.settings += (meta_arguments.DEFAULT,)
        if value is not None and variable.default is None:
            message = f"Required variable not set: `{target.address}` is not nullable"
            raise refuse(Kind.VARIABLE, message, at, *_labels(target, side, "nullable"))
        value = variable.default
    if value is None:
        reason = f"`{module.call.prefix}{target.address}` has no value"
        value = unknown(without_optional(variable.type), reason, not_null=not variable.nullable)
    elif value.contains(Mark.EPHEMERAL) and not target.flag("ephemeral", side):
        raise Refused(_exposed(target, side, "Ephemeral value not allowed", "ephemeral"))
    return _fitted(cell, value, variable.base._replace(type=variable.type), at)


def _given(cell: EvaluatedSetting) -> tuple[Value | None, Span]:
    """What the caller or the user passes in, and the place to blame for the final value."""
    module, target = cell.instance.block.module, cell.instance.block.target
    side, (name,) = module.evaluation.side, target.address.names
    if module.caller:
        slot = Slot((name,), is_meta=False)
        if entry := module.caller.block.target.entry(slot, side):
            return cell.read(module.caller.cell(slot)), entry.at
    elif given := module.evaluation.inputs.given.get(name):
        return _parsed(given, target, side), given.at or target.first_block.header
    default = target.argument("default", side)
    return None, default.header if default else target.first_block.header


def _parsed(given: Given, target: Target, side: Side) -> Value:
    if not isinstance(given.written, str):
        return evaluate_constant(given.written)
    if target.variable[side].takes_text:
        return string(given.written)
    try:
        return evaluate_constant(parse_expression(Source(given.origin, given.written)))
    except (SyntaxFault, EvalError):
        message = f"{_INVALID}: what {given.origin} gives `{target.address}` is not a constant"
        help = "a variable of this type takes an expression, so text needs quotes"
        at, related = target.first_block.header, _labels(target, side, "type")
        raise refuse(Kind.VARIABLE, message, at, *related, help=help) from None


def _labels(target: Target, side: Side, name: str) -> list[Label]:
    argument = target.argument(name, side)
    return [Label(argument.header, f"`{name}` is set here")] if argument else []


def _fitted(cell: EvaluatedSetting, value: Value, constraint: Constraint, at: Span) -> Value:
    module, target = cell.instance.block.module, cell.instance.block.target
    side, is_output = module.evaluation.side, target.address.type == "output"
    # Marking it first keeps the keys of a secret out of the message.
    value = constraint.apply_defaults(value).marked(declared_marks(target, side))
    value = module.evaluation.mask(
        module.call.merge, target, "value" if is_output else "default", value
    )
    try:
        return convert(value, constraint.type)
    except ConversionError as problem:
        summary = "Invalid output value" if is_output else _INVALID
        message = f"{summary}: it does not fit the type of `{target.address}`: {problem.message}"
        kind, related = (
            Kind.EXPRESSION if is_output else Kind.VARIABLE,
            _labels(target, side, "type"),
        )
        raise refuse(kind, message, at, *related, help="change the value or the type") from None


def output_value(cell: EvaluatedSetting, value: Value, at: Span) -> Value:
    module, target = cell.instance.block.module, cell.instance.block.target
    side, is_root = module.evaluation.side, module.caller is None
    cell.settings = (meta_arguments.TYPE, meta_arguments.VALUE)
    marks = declared_marks(target, side)
    if is_root and marks & Mark.EPHEMERAL:
        message = f"Ephemeral output not allowed: `{target.address}` is in the root module"
        at, related = target.first_block.header, tuple(_labels(target, side, "ephemeral"))
        help = "use `ephemeralasnull(...)`, or remove the output"
        raise Refused(Failure(Kind.EXPOSED, message, at, related, help, root_only=True))
    if value.contains(Mark.EPHEMERAL) and not marks & Mark.EPHEMERAL:
        raise Refused(_exposed(target, side, "Ephemeral value not allowed", "ephemeral"))
    if is_root and value.contains(Mark.SENSITIVE) and not marks & Mark.SENSITIVE:
        failure = _exposed(target, side, "Output refers to sensitive values", "sensitive")
        raise Refused(failure._replace(root_only=True))
    type = target.argument("type", side)
    return _fitted(cell, value, parse_constraint(type.expr), at) if type else value.marked(marks)


def _exposed(target: Target, side: Side, summary: str, flag: str) -> Failure:
    message = f"{summary}: `{target.address}` gets a value that is {flag}, but is not declared so"
    help = f"set `{flag} = true` on it"
    at, related = target.first_block.header, tuple(_labels(target, side, flag))
    return Failure(Kind.EXPOSED, message, at, related, help)


def check_conditions(cell: EvaluatedSetting, scope: Scope) -> None:
    """Refuse the first `validation`, `precondition` or `postcondition` that is known to fail."""
    block = cell.instance.block
    entry = block.target.entry(cell.slot, block.module.evaluation.side)
    for rule in entry.blocks if entry else ():
        condition, explanation = rule.argument("condition"), rule.argument("error_message")
        if condition is None:
            continue
        try:
            if convert(evaluate(condition.expr, scope), BOOL).data not in (False, None):
                continue
        except ConversionError:
            message = "Invalid condition result: a bool is required"
            raise refuse(Kind.EXPRESSION, message, condition.expr.span) from None
        # A message with interpolations could hold a secret.
        help = (explanation and plain_text(explanation.expr)) or "make the condition hold"
        help = " ".join(help.split())
        if cell.slot != meta_arguments.VALIDATION:
            message = f"The {rule.type} of `{block.name}` fails"
            raise refuse(Kind.CONDITION, message, condition.expr.span, help=help)
        message = f"Invalid value for variable: `{block.name}` fails its validation"
        related = Label(condition.expr.span, "this is false")
        declared = Label(block.target.first_block.header, "declared here")
        raise refuse(Kind.VARIABLE, message, _given(cell)[1], related, declared, help=help)
