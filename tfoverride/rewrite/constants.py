"""A value as a constant expression that has exactly its type.

A constant can call no function, so `tolist` and `tomap` are not available. A conditional does
their work, since it unifies its two results to a list or a map: `(true ? ["a"] : [])`.
"""

from tfoverride.values import numbers
from tfoverride.values.printing import to_hcl
from tfoverride.values.text import hcl_key
from tfoverride.values.types import ANY, COLLECTIONS, Type
from tfoverride.values.value import Value

_SAMPLES = {"string": '""', "number": "0", "bool": "false", "dynamic": "null"}


class Unwritable(Exception):
    """No constant and no type constraint says this."""


def has_exact_literal(value: Value) -> bool:
    """Whether a literal, native or JSON, gives this value with its own type.

    None gives a list, a map, a set, a typed null or an infinite number.
    """
    if value.is_null:
        return value.type is ANY
    if value.type.kind in COLLECTIONS or numbers.is_infinite(value.data):
        return False
    return all(map(has_exact_literal, value.elements))


def constant_text(value: Value, type: Type) -> str:
    """A constant that gives `value` once converted to `type`. Raises `Unwritable`."""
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
    texts = list(map(constant_text, value.elements, element_types))
    if isinstance(value.data, dict):
        text = _object(dict(zip(value.data, texts, strict=True)))
    else:
        text = f"[{', '.join(texts)}]"

    # Converting makes the collection, and takes its element type from the elements.
    conversion_suffices = type is not ANY and bool(value.data)
    if value.type.kind not in COLLECTIONS or conversion_suffices:
        return text
    if value.type.kind == "set" and type is ANY:
        raise Unwritable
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
    raise Unwritable


def _unified(text: str, other: str) -> str:
    """`text`, converted to the type that it has in common with `other`."""
    return f"(true ? {text} : {other})"


def _object(texts: dict[str, str]) -> str:
    return "{" + ", ".join(f"{hcl_key(name)} = {text}" for name, text in texts.items()) + "}"
