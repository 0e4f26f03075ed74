"""The final value of a variable or an output, and the conditions that values must meet."""

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.failures import EvaluationFailed, Failure, FailureKind, failed
from tfoverride.evaluate.inputs import Given
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting
from tfoverride.lang.constraints import Constraint, parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate, evaluate_constant
from tfoverride.lang.functions.json import to_json
from tfoverride.lang.memo import WORTH_REMEMBERING
from tfoverride.lang.reuse import converted
from tfoverride.lang.scope import Scope
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.records import replace
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.errors import ParseError
from tfoverride.syntax.parser import parse_expression
from tfoverride.syntax.walk import plain_text
from tfoverride.terragrunt.unit import as_decoded_json
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identity_of, result_of
from tfoverride.values.types import ANY, BOOL, STRING, without_optional
from tfoverride.values.unknown import named, one_of
from tfoverride.values.value import Mark, Value, rebuilt, string, unknown

_INVALID = "Invalid value for input variable"


def declared_marks(target: Target, side: Side) -> int:
    """The marks that `sensitive = true` and `ephemeral = true` give a variable or an output."""
    marks = 0
    if target.flag("sensitive", side):
        marks |= Mark.SENSITIVE
    if target.flag("ephemeral", side):
        marks |= Mark.EPHEMERAL
    return marks


def variable_value(setting: EvaluatedSetting) -> Value:
    block = setting.block
    target = block.target
    side = block.context.side
    variable = target.variable[side]
    value, at = _given(setting)
    setting.source_slots = (meta_arguments.TYPE, meta_arguments.NULLABLE)
    if value is None or (value.is_null and not variable.nullable):
        setting.source_slots += (meta_arguments.DEFAULT,)
        if value is not None and variable.default is None:
            summary = "Required variable not set"
            detail = f"`{target.address}` is not nullable"
            raise failed(FailureKind.VARIABLE, summary, detail, at, *_labels(block, "nullable"))
        value = variable.default
    elif variable.default and not (variable.nullable or value.is_never_null):
        # An unknown that turns out to be null gives way to the default.
        identity = one_of("null", [identity_of(value), identity_of(variable.default)])
        value = rebuilt(value, replace(value.data, identity=identity))
    if value is None:
        name = f"{block.call.prefix}{target.address}"
        of = without_optional(variable.type)
        reason = f"`{name}` has no value"
        value = unknown(of, reason, not_null=not variable.nullable, identity=named(name))
    elif value.contains(Mark.EPHEMERAL) and not target.flag("ephemeral", side):
        raise EvaluationFailed(_exposed(block, "Ephemeral value not allowed", "ephemeral"))
    # The engines keep the `optional` defaults of the base when an override changes the type.
    return _fitted(block, value, replace(variable.base, type=variable.type), at)


def _given(setting: EvaluatedSetting) -> tuple[Value | None, Span]:
    """What the caller or the user passes in, and the place to blame for the final value."""
    block = setting.block
    header = block.target.first_block.header
    (name,) = block.target.address.names
    if caller := block.module.caller:
        slot = Slot((name,), is_meta=False)
        if entry := caller.block.entry(slot):
            return setting.read(caller.setting(slot)), entry.at
    elif given := block.context.inputs.given.get(name):
        return _parsed(given, block), given.at or header
    elif reason := block.context.inputs.why_incomplete:
        default = block.target.variable[block.context.side].default
        others = block.context.inputs.others
        identity = named(name, reason, *(each and identity_of(each) for each in (default, others)))
        return unknown(ANY, reason, identity=identity), header
    written = _argument(block, "default")
    return None, written.header if written else header


def _parsed(given: Given, block: EvaluatedBlock) -> Value:
    target = block.target
    if isinstance(given.written, Value):
        return _passed_as_text(given, given.written, block)
    markers = block.context.runtime.markers
    if not isinstance(given.written, str):
        return evaluate_constant(given.written, markers)
    if target.variable[block.context.side].takes_text:
        return string(given.written)
    try:
        return evaluate_constant(parse_expression(Source(given.origin, given.written)), markers)
    except (ParseError, EvalError):
        raise failed(
            FailureKind.VARIABLE,
            _INVALID,
            f"what {given.origin} gives `{target.address}` is not a constant",
            target.first_block.header,
            *_labels(block, "type"),
            help="a variable of this type takes an expression, so text needs quotes",
        ) from None


def _passed_as_text(given: Given, value: Value, block: EvaluatedBlock) -> Value:
    """Terragrunt passes an input through the environment, as JSON unless it is a string."""
    takes_text = block.target.variable[block.context.side].takes_text
    if value.is_null or not value.is_known:
        return value
    if value.type is STRING:
        return _parsed(replace(given, written=value.data), block).marked(value.marks)
    if not takes_text:
        return as_decoded_json(value)
    if not value.is_wholly_known:
        identity = result_of("jsonencode", [value])
        return unknown(STRING, value.reason, identity=identity).marked(value.deep_marks)
    return string(to_json(value.unmarked())).marked(value.deep_marks)


def _argument(block: EvaluatedBlock, name: str) -> Argument | None:
    return block.target.argument(name, block.context.side)


def _labels(block: EvaluatedBlock, name: str) -> tuple[Label, ...]:
    """A label on one argument of the block, if it is set."""
    argument = _argument(block, name)
    if argument is None:
        return ()
    return (Label(argument.header, f"`{name}` is set here"),)


def _fitted(block: EvaluatedBlock, value: Value, constraint: Constraint, at: Span) -> Value:
    """The value of a variable or an output, converted to its type."""
    target = block.target
    if block.type == "output":
        name = "value"
        kind = FailureKind.EXPRESSION
        summary = "Invalid output value"
    else:
        name = "default"
        kind = FailureKind.VARIABLE
        summary = _INVALID
    # Marking it first keeps the keys of a secret out of the message.
    value = _with_defaults(block, constraint, value)
    value = block.context.mask(block.call.merge, target, name, value)
    try:
        return converted(block.context.runtime, value, constraint.type)
    except ConversionError as problem:
        detail = f"it does not fit the type of `{target.address}`: {problem}"
        help = "change the value or the type"
        raise failed(kind, summary, detail, at, *_labels(block, "type"), help=help) from None


def _with_defaults(block: EvaluatedBlock, constraint: Constraint, value: Value) -> Value:
    """All the instances of a module are often given one large value, and then share the result."""

    def work_out() -> Value:
        marks = declared_marks(block.target, block.context.side)
        return constraint.apply_defaults(value).marked(marks)

    if value.size < WORTH_REMEMBERING:
        return work_out()
    memo = block.context.runtime.memo
    key = (_with_defaults, block.target, block.context.side, memo.key(value))
    return memo.once(key, value.size, work_out)


def output_value(setting: EvaluatedSetting, value: Value, at: Span) -> Value:
    block = setting.block
    is_root = block.module.caller is None
    setting.source_slots = (meta_arguments.TYPE, meta_arguments.VALUE)
    marks = declared_marks(block.target, block.context.side)
    if is_root and marks & Mark.EPHEMERAL:
        failure = Failure(
            FailureKind.EXPOSED,
            "Ephemeral output not allowed",
            f"`{block.target.address}` is in the root module",
            block.target.first_block.header,
            _labels(block, "ephemeral"),
            help="use `ephemeralasnull(...)`, or remove the output",
            root_only=True,
        )
        raise EvaluationFailed(failure)
    if value.contains(Mark.EPHEMERAL) and not marks & Mark.EPHEMERAL:
        raise EvaluationFailed(_exposed(block, "Ephemeral value not allowed", "ephemeral"))
    if is_root and value.contains(Mark.SENSITIVE) and not marks & Mark.SENSITIVE:
        failure = _exposed(block, "Output refers to sensitive values", "sensitive")
        raise EvaluationFailed(replace(failure, root_only=True))
    if declared_type := _argument(block, "type"):
        return _fitted(block, value, parse_constraint(declared_type.expr), at)
    return value.marked(marks)


def _exposed(block: EvaluatedBlock, summary: str, flag: str) -> Failure:
    return Failure(
        FailureKind.EXPOSED,
        summary,
        f"`{block.target.address}` gets a value that is {flag}, but is not declared so",
        block.target.first_block.header,
        _labels(block, flag),
        help=f"set `{flag} = true` on it",
    )


def check_conditions(setting: EvaluatedSetting, scope: Scope) -> None:
    """Fail at the first `validation`, `precondition` or `postcondition` that is surely false."""
    entry = setting.block.entry(setting.slot)
    if entry is None:
        return
    for rule in entry.blocks:
        condition = rule.argument("condition")
        if condition and _is_false(condition, scope):
            raise _false_condition(setting, rule, condition.expr.span)


def _is_false(condition: Argument, scope: Scope) -> bool:
    try:
        result = convert(evaluate(condition.expr, scope), BOOL)
    except ConversionError:
        summary = "Invalid condition result"
        at = condition.expr.span
        raise failed(FailureKind.EXPRESSION, summary, "a bool is required", at) from None
    return result.is_null or result.data is False


def _false_condition(setting: EvaluatedSetting, rule: Block, at: Span) -> EvaluationFailed:
    block = setting.block
    explanation = rule.argument("error_message")
    # A message with interpolations could hold a secret, so only plain text is shown.
    text = plain_text(explanation.expr) if explanation else None
    help = " ".join((text or "make the condition hold").split())
    if setting.slot != meta_arguments.VALIDATION:
        summary = f"The {rule.type} of `{block.name}` fails"
        return failed(FailureKind.CONDITION, summary, "", at, help=help)
    _, given_at = _given(setting)
    return failed(
        FailureKind.VARIABLE,
        "Invalid value for variable",
        f"`{block.name}` fails its validation",
        given_at,
        Label(at, "this is false"),
        Label(block.target.first_block.header, "declared here"),
        help=help,
    )
