"""What a schema adds to the values that the configuration writes.

An exact schema gives every attribute and its type. The index has only simple types, and the
provider in use may be another version. So with it a block is an open object, which may have other
attributes, and it holds only values whose type is settled.
"""

from collections.abc import Hashable

from tfoverride.providers.model import Attribute, BodySchema, Nesting
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING, Type, set_of, without_optional
from tfoverride.values.value import (
    NULL,
    Mark,
    Value,
    list_value,
    null,
    object_value,
    open_object,
    set_value,
    tuple_value,
    unknown,
)

_NO_BLOCKS = tuple_value(())
# For the blocks of an attribute that takes both spellings, which have no schema of their own.
_NO_NAMES = BodySchema({}, {})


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


class IndexedResource:
    """The members of one resource, as far as the index tells what its provider leaves alone.

    `reason` says why the rest is unknown.
    """

    def __init__(self, schema: BodySchema, reason: str) -> None:
        self._reason = reason
        self._has_hidden_defaults = schema.has_hidden_defaults

    def member(self, schema: BodySchema, name: str, written: Value | None) -> Value | None:
        """The value of an attribute or of a type of blocks, or None if the index cannot tell."""
        if not (schema.knows(name) and schema.settles(name)):
            return None
        if name in schema.block_types:
            return self._blocks(schema.block_types[name], written or tuple_value(()))
        attribute = schema.attributes[name]
        if attribute.is_write_only:
            return NULL
        if written is None or written.is_null:
            may_be_filled_in = attribute.is_computed or self._has_hidden_defaults
            return None if may_be_filled_in else NULL
        if attribute.type is not ANY and _converts(written, attribute.type):
            return in_provider_type(schema, name, written)
        return written if _is_surely_text(written) else None

    def _blocks(self, schema: BodySchema, written: Value) -> Value | None:
        if not is_blocks(written) or (self._has_hidden_defaults and not written.data):
            return None
        blocks = [self._block(schema, block) for block in written.data]
        if schema.nesting is Nesting.LIST:
            value = list_value(ANY, blocks)
        elif schema.nesting is Nesting.SET:
            value = self._set(schema, written, blocks)
        elif schema.nesting is Nesting.SINGLE and len(blocks) < 2:
            value = blocks[0] if blocks else NULL
        else:
            return None
        return value.marked(written.marks)

    def _block(self, schema: BodySchema, written: Value) -> Value:
        return open_object(self.members(schema, written), self._reason).marked(written.marks)

    def members(self, schema: BodySchema, written: Value) -> dict[str, Value]:
        """All that is known of one nested block."""
        known = {}
        for name in schema.names:
            value = self.member(schema, name, written.data.get(name))
            if value is None:
                continue
            if schema.is_sensitive(name):
                value = value.marked(Mark.MASKED)
            known[name] = value
        return known

    def _set(self, schema: BodySchema, written: Value, blocks: list[Value]) -> Value:
        """The order of a set depends on types, so of several blocks only the number is known."""
        if len(blocks) < 2:
            return set_value(ANY, blocks)
        fewest = 1
        # The engines do not count a set that holds unknowns, since they may turn out equal.
        if written.is_wholly_known and not self._may_fill_in(schema):
            fewest = len({_identity_in_any_type(block) for block in written.data})
        value = unknown(set_of(ANY), self._reason, not_null=True, low=fewest, high=len(blocks))
        return value.marked(written.deep_marks)

    def _may_fill_in(self, schema: BodySchema) -> bool:
        if self._has_hidden_defaults:
            return True
        if any(attribute.is_computed for attribute in schema.attributes.values()):
            return True
        return any(map(self._may_fill_in, schema.block_types.values()))


def in_provider_type(schema: BodySchema | None, name: str, written: Value) -> Value:
    """A written argument as the plan has it, such as `80` for `"80"`, if the index can tell."""
    attribute = schema.attributes.get(name) if schema and schema.settles(name) else None
    if attribute and _converts(written, attribute.type):
        return convert(written, attribute.type)
    return written


def known_when_unset(schema: BodySchema) -> list[str]:
    """The members of a resource that are null or empty unless they are written."""
    resource = IndexedResource(schema, reason="")
    return [name for name in schema.names if resource.member(schema, name, None)]


def _is_surely_text(value: Value) -> bool:
    """Whether it is a string that only a string attribute accepts, unlike `"80"` or `"true"`."""
    if value.type is not STRING or not value.is_known or value.is_null:
        return False
    return not (_converts(value, NUMBER) or _converts(value, BOOL))


def _converts(value: Value, type: Type) -> bool:
    try:
        convert(value, type)
    except ConversionError:
        return False
    return True


def _identity_in_any_type(block: Value) -> Hashable:
    """Blocks that differ in this stay different, whatever types their arguments convert to."""
    texts = [(name, value.data) for name, value in block.data.items() if _is_surely_text(value)]
    return tuple(texts)


def in_set_order(blocks: list[Value], schema: BodySchema | None) -> list[Value]:
    """The blocks sorted and without duplicates. The engines sort by all attributes, set or not."""
    sort_keys = _completed([block.unmarked() for block in blocks], schema or _NO_NAMES)
    block_of = {id(key): block for key, block in zip(sort_keys, blocks, strict=True)}
    marks = tuple_value(blocks).deep_marks
    return [block_of[id(key)].marked(marks) for key in set_value(ANY, sort_keys).data]


def _completed(blocks: list[Value], schema: BodySchema) -> list[Value]:
    """The blocks with the same attributes in each: null or empty where nothing is written."""
    # A name that the schema lacks still tells blocks apart, as the provider may be newer.
    names = {*schema.names, *(name for block in blocks for name in block.data)}
    return [
        object_value({name: _member(block.data.get(name), schema.nested(name)) for name in names})
        for block in blocks
    ]


def _member(written: Value | None, schema: BodySchema | None) -> Value:
    if schema is None:
        return written or null()
    written = written or tuple_value(())
    if not is_blocks(written):
        return written
    blocks = _completed(list(written.data), schema)
    if schema.nesting is Nesting.SINGLE:
        return blocks[0] if blocks else null()
    return list_value(ANY, blocks)


def is_blocks(written: Value) -> bool:
    """Whether it has the form that nested blocks evaluate to: a known tuple of known objects."""
    if type(written.data) is not tuple:
        return False
    return all(type(block.data) is dict for block in written.data)
