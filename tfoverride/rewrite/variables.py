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
from tfoverride.rewrite.errors import MergeError
from tfoverride.source import Source
from tfoverride.syntax.body import Argument
from tfoverride.syntax.parser import parse_body
from tfoverride.values import numbers
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.equality import same
from tfoverride.values.printing import to_hcl
from tfoverride.values.text import hcl_key
from tfoverride.values.types import ANY, COLLECTIONS, PRIMITIVES, Type, format_type
from tfoverride.values.value import Value

_SAMPLES = {"string": '""', "number": "0", "bool": "false", "dynamic": "null"}


class _Unwritable(Exception):
    """No constant and no type constraint says this."""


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
        is_quiet = is_beside or not _has_surplus(
            evaluate_constant(default.argument.expr), variable.type
        )
        if not (is_quiet and _evaluates_alike(default.argument, constraint, variable)):
            rewritten["default"] = _default_argument(target, default.argument, constraint)
    return rewritten


def _argument(name: str, text: str) -> Argument:
    (argument,) = parse_body(Source("", f"{name} = {text}\n"))
    assert isinstance(argument, Argument)
    return argument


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
    except (_Unwritable, ConversionError):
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
        raise _Unwritable
    return f"{type.kind}({_type_text(type.element, inner(None))})"


def _attribute(type: Type, name: str, base: Constraint, inner: Constraint) -> str:
    part = type.attributes[name]
    text = _type_text(part, inner)
    if name in base.defaults:
        default = convert(inner.apply_defaults(base.defaults[name]), part)
        text = f"optional({text}, {_constant_text(default, part)})"
    elif name in type.optional:
        text = f"optional({text})"
    return f"{name} = {text}"


def _evaluates_alike(default: Argument, constraint: Constraint, variable: VariableState) -> bool:
    """Whether `default` under `constraint` alone gives the value that the layers give."""
    merged = variable.filled_default
    try:
        # The engines do this twice: as they load the block, and as they use its default.
        held = convert(constraint.apply_defaults(evaluate_constant(default.expr)), constraint.type)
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
        argument = _argument("default", _constant_text(variable.default, variable.type))
        if _evaluates_alike(argument, constraint, variable):
            return argument
    except _Unwritable:
        pass
    message = (
        f"`{target.address}` cannot be written as one block: an earlier type made its default "
        "into a value, such as a set, that no constant gives under the last type"
    )
    type = target.argument("type") or target.first_block
    also = Label(type.header, "the last type")
    help = "repeat the `default` beside the last type, or make that type exact"
    raise MergeError([error("variable-convert", message, written.header, also, help=help)])


def has_exact_literal(value: Value) -> bool:
    """Whether a literal, native or JSON, gives this value with its own type.

    None gives a list, a map, a set, a typed null or an infinite number.
    """
    if value.is_null:
        return value.type is ANY
    if value.type.kind in COLLECTIONS or numbers.is_infinite(value.data):
        return False
    return all(map(has_exact_literal, value.elements))


def _constant_text(value: Value, type: Type) -> str:
    """A constant that gives `value` once converted to `type`. Raises `_Unwritable`."""
    # Only where `type` says `any` does the constant have to bring a type of its own.
    if not type.has_any or has_exact_literal(value):
        return to_hcl(value)
    if value.is_null:
        return "null" if value.type.has_any else _unified("null", _sample(value.type))
    if not isinstance(value.data, dict | tuple):
        return to_hcl(value)

    if type.kind in COLLECTIONS:
        element_types = [type.element] * len(value.data)
    else:
        element_types = list(type.parts) or [ANY] * len(value.data)
    texts = list(map(_constant_text, value.elements, element_types))
    if isinstance(value.data, dict):
        text = _object(dict(zip(value.data, texts, strict=True)))
    else:
        text = f"[{', '.join(texts)}]"

    # Converting makes the collection, and takes its element type from the elements.
    conversion_suffices = type is not ANY and bool(value.data)
    if value.type.kind not in COLLECTIONS or conversion_suffices:
        return text
    if value.type.kind == "set" and type is ANY:
        raise _Unwritable
    is_map = isinstance(value.data, dict)
    if value.data:
        return _unified(text, "{}" if is_map else "[]")
    element = _sample(value.type.element)
    return _unified(text, f"{{ a = {element} }}" if is_map else f"[{element}]")


def _sample(type: Type) -> str:
    """Any constant of this type."""
    if type.kind in _SAMPLES:
        return _SAMPLES[type.kind]
    if type.kind == "object":
        return _object({name: _sample(part) for name, part in type.attributes.items()})
    if type.kind == "tuple":
        return f"[{', '.join(map(_sample, type.parts))}]"
    if type.kind == "map":
        return _unified(f"{{ a = {_sample(type.element)} }}", "{}")
    if type.kind == "list":
        return _unified(f"[{_sample(type.element)}]", "[]")
    raise _Unwritable


def _unified(text: str, other: str) -> str:
    """`text`, converted to the type that it has in common with `other`.

    A constant can call no function, so this does the work of `tolist` and `tomap`.
    """
    return f"(true ? {text} : {other})"


def _object(texts: dict[str, str]) -> str:
    return "{" + ", ".join(f"{hcl_key(name)} = {text}" for name, text in texts.items()) + "}"
