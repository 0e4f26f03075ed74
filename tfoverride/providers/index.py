"""The built-in index: what the major providers accept, and how they plan.

`data/` has two gzipped text files for each provider, which `make index` writes. Each line
is `BLOCK_TYPE NAME JSON`, so that a lookup parses only the line of the type that it wants.
`behaviour` describes the `plans` file, which only a comparison needs.

In the `names` file, the JSON is `[has_hidden_defaults, bodies]`. A body is
`[nesting, attributes, block_types]`, and the last is the type's own.
`attributes` maps a name to its letters in `FLAGS`, followed by its key in `TYPES`, if any.
`block_types` maps a name to the position of an earlier body. A body is listed once however often it
is nested: AWS's firewall rules repeat the same few blocks thousands of times.
"""

import json
import pkgutil
import zlib
from functools import cache
from typing import Any, Literal, TypeAlias

from tfoverride.providers.addresses import is_public, short_source
from tfoverride.providers.model import Attribute, BodySchema, Nesting, SchemaOrigin
from tfoverride.records import replace
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING, list_of, map_of, set_of

Part: TypeAlias = Literal["names", "plans"]

# Tells zlib to expect a gzip header.
_GZIP = 16 + zlib.MAX_WBITS
VERSIONS = {
    "hashicorp/archive": "2.8.0",
    "hashicorp/aws": "6.46.0",
    "hashicorp/azuread": "3.8.0",
    "hashicorp/azurerm": "4.74.0",
    "hashicorp/cloudinit": "2.4.0",
    "hashicorp/google": "7.33.0",
    "hashicorp/helm": "3.1.2",
    "hashicorp/kubernetes": "3.1.0",
    "hashicorp/local": "2.9.0",
    "hashicorp/null": "3.3.0",
    "hashicorp/random": "3.9.0",
    "hashicorp/time": "0.14.0",
    "hashicorp/tls": "4.3.0",
    "hashicorp/vault": "5.9.0",
}
FLAGS = {
    "r": "is_required",
    "o": "is_optional",
    "c": "is_computed",
    "s": "is_sensitive",
    "w": "is_write_only",
    "b": "takes_blocks",
    "u": "is_set",
    "S": "has_sensitive_parts",
    "C": "has_computed_parts",
}
_PRIMITIVES = (STRING, NUMBER, BOOL)
_COLLECTIONS = [of(each) for of in (list_of, set_of, map_of) for each in _PRIMITIVES]
TYPES = dict(zip("TNB123456789", [*_PRIMITIVES, *_COLLECTIONS], strict=True))


def indexed_version(source: str) -> str | None:
    """The version of a provider that the index describes, if it has the provider."""
    if not is_public(source):
        return None
    return VERSIONS.get(short_source(source))


def file_name(source: str, part: Part) -> str:
    name = short_source(source).replace("/", "-")
    return f"{name}-{indexed_version(source)}.{part}.gz"


def line_start(block_type: str, name: str) -> str:
    if block_type == "provider":
        # The name of a `provider` block is the module's own choice.
        return "provider - "
    return f"{block_type} {name} "


@cache
def find(source: str, block_type: str, name: str, origin: SchemaOrigin) -> BodySchema | None:
    """One type of a provider that the index has."""
    encoded = entry(source, "names", block_type, name)
    return _decode(encoded, origin) if encoded else None


def entry(source: str, part: Part, block_type: str, name: str) -> Any:
    """The parsed JSON of one type's line, or None."""
    lines = _lines(file_name(source, part))
    wanted = b"\n" + line_start(block_type, name).encode("ascii", "replace")
    found = lines.find(wanted)
    if found < 0:
        return None
    start = found + len(wanted)
    return json.loads(lines[start : lines.index(b"\n", start)])


def types(source: str) -> list[tuple[str, str]]:
    """The block type and the name of everything that the index has for a provider."""
    found = []
    for line in _lines(file_name(source, "names")).decode().strip().split("\n"):
        block_type, name, _ = line.split(" ", 2)
        found.append((block_type, name))
    return found


@cache
def _lines(name: str) -> bytes:
    """The text of one data file, with a line break before every line."""
    packed = pkgutil.get_data("tfoverride.providers", f"data/{name}")
    assert packed is not None
    return b"\n" + zlib.decompress(packed, _GZIP)


def _decode(line: Any, origin: SchemaOrigin) -> BodySchema:
    has_hidden_defaults, encoded = line
    bodies: list[BodySchema] = []
    for nesting, letters_by_name, positions in encoded:
        attributes = {name: _attribute(letters) for name, letters in letters_by_name.items()}
        block_types = {name: bodies[position] for name, position in positions.items()}
        bodies.append(BodySchema(attributes, block_types, Nesting(nesting), origin))
    return replace(bodies[-1], has_hidden_defaults=has_hidden_defaults)


@cache
def _attribute(letters: str) -> Attribute:
    flags: dict[str, Any] = {FLAGS[letter]: True for letter in letters if letter in FLAGS}
    return Attribute(TYPES.get(letters[-1:], ANY), **flags)
