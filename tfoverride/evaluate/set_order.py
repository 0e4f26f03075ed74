"""The order of nested blocks that a provider keeps as a set."""

from tfoverride.providers.model import BodySchema, Nesting
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, list_value, null, object_value, set_value, tuple_value

# For the blocks of an attribute that takes both spellings, which have no schema of their own.
_NO_NAMES = BodySchema({}, {})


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
