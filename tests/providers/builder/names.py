"""From a provider's schema to its `names` file, which `tfoverride.providers.index` describes."""

import json

from tfoverride.providers import index


def encode_type(schema):
    positions = {}

    def add(body):
        attributes = {name: letters(body.attributes[name]) for name in sorted(body.attributes)}
        block_types = {name: add(body.block_types[name]) for name in sorted(body.block_types)}
        text = json.dumps([body.nesting, attributes, block_types], separators=(",", ":"))
        return positions.setdefault(text, len(positions))

    add(schema)
    bodies = ",".join(positions)
    return f"[{json.dumps(schema.has_hidden_defaults)},[{bodies}]]"


def letters(attribute):
    flags = [letter for letter, flag in index.FLAGS.items() if getattr(attribute, flag)]
    types = [letter for letter, type in index.TYPES.items() if type == attribute.type]
    return "".join(flags + types)


def encode_provider(schema_file, source):
    lines = []
    # In order of name, a data source follows the resource that it repeats, and compresses well.
    types = sorted(schema_file.types(source), key=lambda type: type[::-1])
    for block_type, name in [("provider", ""), *types]:
        schema = schema_file.find(source, block_type, name)
        lines.append(index.line_start(block_type, name) + encode_type(schema) + "\n")
    return "".join(lines).encode("ascii")
