"""What a provider's schema adds to the values that the configuration writes."""

from tfoverride.providers.schema import BodySchema, Json
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, Type, object_of, type_from_json, without_optional
from tfoverride.values.value import (
    Mark,
    Value,
    list_value,
    null,
    object_value,
    set_value,
    tuple_value,
    unknown,
)


def attribute_type(facts: Json) -> Type:
    nested = facts.get("nested_type")
    if not isinstance(nested, dict):
        try:
            return type_from_json(facts.get("type"))
        except ValueError:
            return ANY
    attributes = BodySchema({"block": nested}).attributes
    optional = [name for name, inner in attributes.items() if not inner.get("required")]
    element = object_of({name: attribute_type(a) for name, a in attributes.items()}, optional)
    mode = nested.get("nesting_mode")
    return Type(mode, (element,)) if mode in ("list", "set", "map") else element


def has_hidden_defaults(schema: BodySchema) -> bool:
    """The older plugin SDK, which gives `id` this form, does not list its defaults as computed."""
    facts = schema.attributes.get("id", {})
    return bool(facts.get("optional") and facts.get("computed"))


def in_set_order(blocks: list[Value], schema: BodySchema) -> list[Value]:
    """Sorted and without duplicates. The engines sort by all attributes, set or not."""
    whole = [_with_nulls(block.unmarked(), schema) for block in blocks]
    written = {id(key): block for key, block in zip(whole, blocks, strict=True)}
    marks = tuple_value(blocks).deep_marks
    return [written[id(key)].marked(marks) for key in set_value(ANY, whole).data]


def _with_nulls(block: Value, schema: BodySchema) -> Value:
    attributes = dict.fromkeys(schema.attributes, null())
    for name, facts in schema.block_types.items():
        inner = BodySchema(facts)
        written = block.data.get(name, tuple_value(()))
        if written.is_known:
            filled = [_with_nulls(each, inner) for each in written.elements]
            is_single = inner.nesting == "single"
            written = next(iter(filled), null()) if is_single else list_value(ANY, filled)
        attributes[name] = written
    return object_value(
        attributes | {n: v for n, v in block.data.items() if n in schema.attributes}
    )


class Planner:
    """Gives an attribute or a type of nested block the value that a reference to it has."""

    def __init__(self, schema: BodySchema, reason: str) -> None:
        self._reason = reason
        self._has_hidden_defaults = has_hidden_defaults(schema)

    def member(self, schema: BodySchema, name: str, written: Value | None) -> Value:
        if inner := schema.nested(name):
            return self._blocks(inner, written or tuple_value(()))
        facts = schema.attributes[name]
        type = attribute_type(facts)
        pending = unknown(without_optional(type), self._reason)
        if facts.get("write_only"):
            value = null(pending.type)
        elif written is None or written.is_null:
            is_filled = facts.get("computed") or self._has_hidden_defaults
            value = pending if is_filled else null(pending.type)
        elif _has_computed_parts(facts):
            value = pending.marked(written.deep_marks)
        else:
            try:
                value = convert(written, type)
            except ConversionError:  # Written as blocks, which may leave attributes out.
                value = pending.marked(written.deep_marks)
        return value.marked(Mark.SENSITIVE if facts.get("sensitive") else 0)

    def _blocks(self, schema: BodySchema, written: Value) -> Value:
        is_open = schema.nesting in ("map", "group") or self._has_hidden_defaults
        if not written.is_known or schema.nesting == "map" or (is_open and not written.data):
            return unknown(ANY, written.reason or self._reason).marked(written.marks)
        names = [*schema.attributes, *schema.block_types]
        blocks = [
            object_value({n: self.member(schema, n, block.data.get(n)) for n in names}).marked(
                block.marks
            )
            for block in written.data
        ]
        if schema.nesting not in ("list", "set"):
            return blocks[0] if blocks else null()
        if not blocks or any(block.type != blocks[0].type for block in blocks):
            return tuple_value(blocks)
        return (list_value if schema.nesting == "list" else set_value)(blocks[0].type, blocks)


def _has_computed_parts(facts: Json) -> bool:
    attributes = BodySchema({"block": facts.get("nested_type")}).attributes.values()
    return any(inner.get("computed") or _has_computed_parts(inner) for inner in attributes)
