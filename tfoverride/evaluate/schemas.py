"""What a provider's exact schema adds to the values that the configuration writes."""

from tfoverride.providers.model import Attribute, BodySchema, Nesting
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, without_optional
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

_NO_BLOCKS = tuple_value(())


class Planner:
    """Gives an attribute or a type of nested block the value that a reference to it has.

    `schema` is that of the whole resource, and `reason` says why a computed value is unknown.
    """

    def __init__(self, schema: BodySchema, reason: str) -> None:
        self._reason = reason
        self._has_hidden_defaults = schema.has_hidden_defaults

    def member(self, schema: BodySchema, name: str, written: Value | None) -> Value:
        if name in schema.block_types:
            return self._blocks(schema.block_types[name], written or _NO_BLOCKS)
        attribute = schema.attributes[name]
        value = self._attribute(attribute, written)
        if attribute.is_sensitive:
            return value.marked(Mark.SENSITIVE)
        return value

    def _attribute(self, attribute: Attribute, written: Value | None) -> Value:
        pending = unknown(without_optional(attribute.type), self._reason)
        if attribute.is_write_only:
            return null(pending.type)
        if written is None or written.is_null:
            if attribute.is_computed or self._has_hidden_defaults:
                return pending
            return null(pending.type)
        if attribute.has_computed_parts:
            return pending.marked(written.deep_marks)
        try:
            return convert(written, attribute.type)
        except ConversionError:
            # It is written as blocks, which may leave attributes out.
            return pending.marked(written.deep_marks)

    def _blocks(self, schema: BodySchema, written: Value) -> Value:
        if not self._are_as_written(schema, written):
            return unknown(ANY, written.reason or self._reason).marked(written.marks)
        blocks = [self._block(schema, block) for block in written.data]
        if schema.nesting in (Nesting.SINGLE, Nesting.GROUP):
            return blocks[0] if blocks else null()
        if not blocks or any(block.type != blocks[0].type for block in blocks):
            return tuple_value(blocks)
        if schema.nesting is Nesting.SET:
            return set_value(blocks[0].type, blocks)
        return list_value(blocks[0].type, blocks)

    def _are_as_written(self, schema: BodySchema, written: Value) -> bool:
        """Whether the plan has just the blocks that the configuration writes."""
        if not written.is_known or schema.nesting is Nesting.MAP:
            return False
        may_be_filled_in = schema.nesting is Nesting.GROUP or self._has_hidden_defaults
        return bool(written.data) or not may_be_filled_in

    def _block(self, schema: BodySchema, written: Value) -> Value:
        members = {name: self.member(schema, name, written.data.get(name)) for name in schema.names}
        return object_value(members).marked(written.marks)
