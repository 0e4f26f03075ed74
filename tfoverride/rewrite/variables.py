"""One type and one default that evaluate as a variable's layers do together.

The engines fill in the `optional()` defaults of the base's type and then convert to the last
type. They convert the default after every layer.
"""

from tfoverride.diagnostics import Label, error
from tfoverride.lang.constraints import UNTYPED, Constraint, parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import Side, Target, VariableState
from tfoverride.merge.slots import meta_slot
from tfoverride.rewrite.constants import Unwritable, constant_text
from tfoverride.rewrite.errors import MergeError
from tfoverride.source import Source
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parser import parse_body
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, COLLECTIONS, PRIMITIVES, Type, format_type
from tfoverride.values.value import Value, same


def rewritten_arguments(target: Target) -> dict[str, Argument]:
    """`type` and `default`, where the text in effect would mean something else in one block."""
    variable = target.variable[Side.AFTER]
    type = target.entry(meta_slot("type"))
    default = target.entry(meta_slot("default"))
    rewritten: dict[str, Argument] = {}
    constraint = UNTYPED
    if type and type.argument:
        constraint = parse_constraint(type.argument.expr)
        if type.layer > 0 and not _fills_alike(constraint, variable.base):
            rewritten["type"] = _type_argument(target, type.argument)
            constraint = parse_constraint(rewritten["type"].expr)
    if default and default.argument and variable.default:
        # OpenTofu warns of surplus attributes, but only beside the type that lacks them.
        is_beside = type is None or type.layer == default.layer
        is_quiet = is_beside or not _has_surplus(_constant(default.argument), variable.type)
        if not (is_quiet and _evaluates_alike(default.argument, constraint, variable)):
            rewritten["default"] = _default_argument(target, default.argument, constraint)
    return rewritten


def _argument(name: str, text: str) -> Argument:
    (argument,) = parse_body(Source("", f"{name} = {text}\n"))
    assert isinstance(argument, Argument)
    return argument


def _constant(argument: Argument) -> Value:
    return evaluate_constant(argument.expr)


def _fills_alike(new: Constraint, base: Constraint) -> bool:
    """Whether two constraints have the same `optional()` defaults, at every depth."""
    return (
        new.defaults.keys() == base.defaults.keys()
        and new.children.keys() == base.children.keys()
        and all(same(value, base.defaults[name]) for name, value in new.defaults.items())
        and all(_fills_alike(child, base.children[key]) for key, child in new.children.items())
    )


def _type_argument(target: Target, written: Argument) -> Argument:
    variable = target.variable[Side.AFTER]
    try:
        return _argument("type", _type_text(variable.type, variable.base))
    except (Unwritable, ConversionError):
        message = (
            f"`{target.address}` cannot be written as one block: the base type's `optional()` "
            "defaults still apply, and this type has no place for them"
        )
        base = target.argument("type", Side.BEFORE) or target.first_block
        also = Label(base.header, "the defaults come from here")
        help = "change the type in the base block, or keep these attributes in the new type"
        problem = error("variable-optional", message, written.header, also, help=help)
        raise MergeError([problem]) from None


def _type_text(type: Type, base: Constraint) -> str:
    """`type`, with the defaults of `base` wherever a value that fits it would meet them."""
    if not base.has_defaults or type.kind in PRIMITIVES:
        return format_type(type)

    def inner(key: str | int | None) -> Constraint:
        return base.children.get(None) or base.children.get(key) or UNTYPED

    if type.kind == "object":
        attributes = (_attribute(type, name, base, inner(name)) for name in type.names)
        return f"object({{ {', '.join(attributes)} }})" if type.names else format_type(type)
    if type.kind == "tuple":
        parts = (_type_text(part, inner(position)) for position, part in enumerate(type.parts))
        return f"tuple([{', '.join(parts)}])"
    # The elements of a collection share one type, so it cannot give a default to just one of
    # them: to one name of a map, or to one position of a list.
    key_type = str if type.kind == "map" else int
    if type is ANY or any(isinstance(key, key_type) for key in (*base.defaults, *base.children)):
        raise Unwritable
    return f"{type.kind}({_type_text(type.element, inner(None))})"


def _attribute(type: Type, name: str, base: Constraint, inner: Constraint) -> str:
    part = type.attributes[name]
    text = _type_text(part, inner)
    if name in base.defaults:
        default = convert(inner.apply_defaults(base.defaults[name]), part)
        text = f"optional({text}, {constant_text(default, part)})"
    elif name in type.optional:
        text = f"optional({text})"
    return f"{name} = {text}"


def _evaluates_alike(default: Argument, constraint: Constraint, variable: VariableState) -> bool:
    """Whether `default` under `constraint` alone gives the value that the layers give."""
    merged = variable.filled_default
    try:
        # The engines do this twice: as they load the block, and as they use its default.
        held = convert(constraint.apply_defaults(_constant(default)), constraint.type)
        flat = convert(constraint.apply_defaults(held), constraint.type)
        return merged is not None and same(flat, merged)
    except (ConversionError, EvalError):
        return False


def _has_surplus(value: Value, type: Type) -> bool:
    """Whether an object in `value` has an attribute that `type` lacks."""
    if not isinstance(value.data, dict | tuple) or type is ANY:
        return False
    if type.kind in COLLECTIONS:
        return any(_has_surplus(element, type.element) for element in value.elements)
    if isinstance(value.data, dict):
        parts = type.attributes if type.kind == "object" else {}
        return any(
            name not in parts or _has_surplus(element, parts[name])
            for name, element in value.data.items()
        )
    return any(map(_has_surplus, value.data, type.parts))


def _default_argument(target: Target, written: Argument, constraint: Constraint) -> Argument:
    variable = target.variable[Side.AFTER]
    assert variable.default
    try:
        argument = _argument("default", constant_text(variable.default, variable.type))
        if _evaluates_alike(argument, constraint, variable):
            return argument
    except Unwritable:
        pass
    message = (
        f"`{target.address}` cannot be written as one block: an earlier type made its default "
        "into a value, such as a set, that no constant gives under the last type"
    )
    type = target.argument("type") or target.first_block
    also = Label(type.header, "the last type")
    help = "repeat the `default` beside the last type, or make that type exact"
    raise MergeError([error("variable-convert", message, written.header, also, help=help)])
