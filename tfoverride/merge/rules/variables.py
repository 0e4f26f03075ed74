"""Variables, whose default is converted after every layer, and outputs."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, Severity, error
from tfoverride.lang.constraints import UNTYPED, Constraint, parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.model import Decision, Outcome, OverrideLayer, Side, VariableState
from tfoverride.merge.slots import meta_slot
from tfoverride.merge.step import Rule, Step, rule
from tfoverride.module.argument_kinds import constant_failure, flag_value
from tfoverride.records import replace
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.equality import same
from tfoverride.values.types import ANY, PRIMITIVES, Type
from tfoverride.values.value import Value, unknown

_DEFAULT = meta_slot("default")
_NULLABLE = meta_slot("nullable")
_TYPE = meta_slot("type")
_INVALID = "Invalid default value for variable"
# An unknown converts to any type, so later layers do not report the error again.
_INVALID_DEFAULT = unknown(ANY, "the default is invalid")
# Modules and revisions declare the same variables over and over. By the text of the arguments.
_DECLARED: dict[tuple[str, ...], VariableState] = {}
_MOST_REMEMBERED = 512


@rule("variable-nullable", "variable.nullable")
def variable_nullable(step: Step) -> Iterator[Decision]:
    """`nullable` is replaced. With `false`, a null default is an error, whichever file set it.

    main.tf:
        variable "name" { default = null }
    override.tf:
        variable "name" { nullable = false }
    """
    yield step.apply()


@rule("variable-optional", "variable.type")
def variable_optional(step: Step) -> Iterator[Decision]:
    """The defaults in `optional(T, D)` always come from the base's type.

    If an override's type has such defaults, they apply only to a `default` in that same override
    block, and never to a value that is passed in. Here a caller that leaves out `port` still gets
    80.

    main.tf:
        variable "service" { type = object({ port = optional(number, 80) }) }
    override.tf:
        variable "service" { type = object({ port = optional(number, 8080) }) }
    """
    base = step.ledger.variable[Side.BEFORE].base
    names = list(_defaults_not_in(_constraint(step.entry.argument), base))
    if names:
        reason = f"the `optional()` default of {', '.join(names)} applies to no value passed in"
        message = f"`type` takes effect only in part: {reason}"
        help = f"change the type in the base block at {step.block.first_block.header.place}"
        at = Label(step.entry.at, "its `optional()` defaults are dropped")
        before = step.ledger.base_entries.get(_TYPE)
        also = (Label(before.at, "the defaults come from here"),) if before else ()
        finding = Diagnostic(step.rule, Severity.WARNING, message, at, also, help)
        yield step.apply(reason, finding)


def _defaults_not_in(new: Constraint, base: Constraint) -> Iterator[str]:
    for name, value in new.defaults.items():
        old = base.defaults.get(name)
        # With no default in the base's type, the attribute is null anyway.
        is_as_in_base = same(old, value) if old else value.is_null
        if not is_as_in_base:
            yield f"`{name}`"
    for key, child in new.children.items():
        yield from _defaults_not_in(child, base.children.get(key, UNTYPED))


@rule("variable-arguments", "variable.*")
def variable_arguments(step: Step) -> Iterator[Decision]:
    """A variable's arguments are replaced one by one, even by `""`, `false` or a null default.

    main.tf:
        variable "size" {
          type    = number
          default = 3
        }
    override.tf:
        variable "size" { default = 2 }
    """
    yield step.apply()


def declare_variable(ledger: Ledger) -> None:
    """Hold the base as the engine does before any override."""
    block = ledger.block.first_block
    written = [block.argument(name) for name in ("type", "default", "nullable")]
    text = tuple(argument.span.text if argument else "" for argument in written)
    variable = _DECLARED.get(text)
    if variable is None:
        type, _, nullable = written
        constraint = _constraint(type)
        takes_text = type is None or constraint.type.kind in PRIMITIVES
        default = _written_default(ledger, block, constraint)
        is_nullable = flag_value(nullable, default=True)
        variable = VariableState(constraint.type, constraint, default, is_nullable, takes_text)
        if len(_DECLARED) > _MOST_REMEMBERED:
            _DECLARED.clear()
        if not ledger.findings:
            _DECLARED[text] = variable
    ledger.variable = {Side.BEFORE: variable, Side.AFTER: variable}


def convert_default(ledger: Ledger, layer: OverrideLayer) -> None:
    """A default is converted to the base's type, and again after each override block.

    Each step must succeed, and starts from the result of the last: `"007"` as a number is 7, so
    that as a string it is `"7"`.

    main.tf:
        variable "id" {
          type    = number
          default = "007"
        }
    override.tf:
        variable "id" { type = string }
    """
    (block,) = layer.blocks
    variable = ledger.variable[Side.AFTER]
    known_errors = len(ledger.findings)
    constraint = _constraint(block.argument("type"))
    if block.argument("type"):
        takes_text = constraint.type.kind in PRIMITIVES
        variable = replace(variable, type=constraint.type, takes_text=takes_text)
    nullable = flag_value(block.argument("nullable"), variable.nullable)
    default = _written_default(ledger, block, constraint) or variable.default
    if default is not None:
        default = _converted(ledger, default, variable.type, block.header) or default
        if default.is_null and not nullable:
            ledger.findings.append(_null_default(ledger, block.header))
    ledger.variable[Side.AFTER] = replace(variable, default=default, nullable=nullable)
    if len(ledger.findings) > known_errors:
        _reject_layer(ledger, layer, ledger.findings[-1])
    elif default and variable.default and not block.argument("default"):
        _record_conversion(ledger, variable.default, default)


VARIABLE_CONVERT = Rule("variable-convert", convert_default.__doc__)


def _constraint(type: Argument | None) -> Constraint:
    try:
        return parse_constraint(type.expr) if type else UNTYPED
    except (EvalError, LimitExceeded):
        return UNTYPED  # Reported when the file was loaded.


def _written_default(ledger: Ledger, block: Block, constraint: Constraint) -> Value | None:
    """A block's default, converted to the type in that same block."""
    argument = block.argument("default")
    if argument is None:
        return None
    try:
        value = constraint.apply_defaults(evaluate_constant(argument.expr))
    except (EvalError, LimitExceeded) as problem:
        ledger.findings.append(constant_failure(problem, argument))
        return _INVALID_DEFAULT
    if value.is_null and not flag_value(block.argument("nullable"), default=True):
        ledger.findings.append(_null_default(ledger, argument.expr.span))
    return _converted(ledger, value, constraint.type, argument.expr.span) or _INVALID_DEFAULT


def _converted(ledger: Ledger, value: Value, type: Type, at: Span) -> Value | None:
    """`value` as `type`. If it does not fit, that is recorded."""
    try:
        return convert(value, type)
    except LimitExceeded as problem:
        ledger.findings.append(error("limit", str(problem), at, help="make the default smaller"))
    except ConversionError as problem:
        message = f"{_INVALID}: it does not fit the type: {problem}"
        help = "make the default fit the type; it is converted again after each override block"
        also = _labels(ledger, at, default="the default", type="the type")
        ledger.findings.append(error("variable-convert", message, at, *also, help=help))
    return None


def _null_default(ledger: Ledger, at: Span) -> Diagnostic:
    also = _labels(ledger, at, default="null", nullable="not nullable")
    help = "give it another default, or set `nullable = true`"
    message = f"{_INVALID}: it is null, but the variable is not nullable"
    return error("variable-nullable", message, at, *also, help=help)


def _labels(ledger: Ledger, at: Span, **phrases: str) -> list[Label]:
    """A label on each named argument that is in effect, but for the one that the error is at."""
    labels = []
    for name, phrase in phrases.items():
        entry = ledger.entry(meta_slot(name))
        if entry and entry.argument and entry.argument.expr.span != at:
            labels.append(Label(entry.argument.header, phrase))
    return labels


def _reject_layer(ledger: Ledger, layer: OverrideLayer, finding: Diagnostic) -> None:
    """Reject the layer's default and the argument that it clashes with."""
    clashing = _NULLABLE if finding.code == "variable-nullable" else _TYPE
    ledger.overrule(_DEFAULT, layer.number, finding)
    ledger.overrule(clashing, layer.number, finding)


def _record_conversion(ledger: Ledger, old: Value, new: Value) -> None:
    """Note a default that a layer changed without writing it."""
    entry = ledger.entry(_DEFAULT)
    if entry and not same(old, new):
        reason = "converted to the new type"
        conversion = Decision(entry, Outcome.CONVERTED, "variable-convert", reason)
        ledger.record(_DEFAULT, conversion)


@rule("output-description", "output.description")
def output_description(step: Step) -> Iterator[Decision]:
    """On an output, unlike on a variable, `description = ""` is dropped.

    main.tf:
        output "id" {
          description = "The network."
          value       = "net-1"
        }
    override.tf:
        output "id" { description = "" }
    """
    if step.text == "":
        decision = step.ignore("an empty description counts as not set")
        if step.current is None:
            decision = replace(decision, finding=None)  # There is no description to clear.
        yield decision


@rule("output-arguments", "output.*")
def output_arguments(step: Step) -> Iterator[Decision]:
    """An output's arguments are replaced one by one. The override needs no `value`.

    main.tf:
        output "id" { value = "net-1" }
    override.tf:
        output "id" { sensitive = true }
    """
    yield step.apply()
