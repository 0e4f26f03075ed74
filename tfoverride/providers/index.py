"""The built-in index: names, nesting and flags for the major providers, with no types.

`data/` has one gzipped text file for each provider, which `make index` writes. Each line
is `BLOCK_TYPE NAME JSON`, so that a lookup parses only the line of the type that it wants.

The JSON is `[has_hidden_defaults, bodies]`. A body is `[nesting, attributes, block_types]`, and
the last is the type's own.
`attributes` maps a name to its letters in `FLAGS`. `block_types` maps a name to the position of
an earlier body. A body is listed once however often it is nested: AWS's firewall rules repeat the
same few blocks thousands of times.
"""

from functools import cache
from typing import Any

from tfoverride.providers.addresses import is_public, short_source
from tfoverride.providers.model import Attribute, BodySchema, Nesting, Origin

VERSIONS = {
    "hashicorp/archive": "2.8.0",
    "hashicorp/aws": "6.46.0",
    "hashicorp/azurerm": "4.74.0",
    "hashicorp/cloudinit": "2.4.0",
    "hashicorp/google": "7.33.0",
    "hashicorp/kubernetes": "3.1.0",
    "hashicorp/local": "2.9.0",
    "hashicorp/null": "3.3.0",
    "hashicorp/random": "3.9.0",
    "hashicorp/tls": "4.3.0",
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


def indexed_version(source: str) -> str | None:
    """The version of a provider that the index describes, if it has the provider."""
    if not is_public(source):
        return None
    return VERSIONS.get(short_source(source))


def file_name(source: str) -> str:
    name = short_source(source).replace("/", "-")
    return f"{name}-{indexed_version(source)}.txt.gz"


def line_start(block_type: str, name: str) -> str:
    if block_type == "provider":
        # The name of a `provider` block is the module's own choice.
        return "provider - "
    return f"{block_type} {name} "


@cache
def find(source: str, block_type: str, name: str, origin: Origin) -> BodySchema | None:
    """One type of a provider that the index has."""
    lines = _lines(file_name(source))
    wanted = b"\n" + line_start(block_type, name).encode("ascii", "replace")
    found = lines.find(wanted)
    if found < 0:
        return None
    start = found + len(wanted)
    return _decode(lines[start : lines.index(b"\n", start)], origin)


def types(source: str) -> list[tuple[str, str]]:
    """The block type and the name of everything that the index has for a provider."""
    found = []
    for line in _lines(file_name(source)).decode().strip().split("\n"):
        block_type, name, _ = line.split(" ", 2)
        found.append((block_type, name))
    return found


@cache
def _lines(name: str) -> bytes:
    """The text of one data file, with a line break before every line."""
    # Imported late, like `json` below, so that a run with no indexed provider pays nothing.
    import gzip
    import pkgutil

    packed = pkgutil.get_data("tfoverride.providers", f"data/{name}")
    assert packed is not None
    return b"\n" + gzip.decompress(packed)


def _decode(text: bytes, origin: Origin) -> BodySchema:
    import json

    has_hidden_defaults, encoded = json.loads(text)
    bodies: list[BodySchema] = []
    for nesting, letters_by_name, positions in encoded:
        attributes = {name: _attribute(letters) for name, letters in letters_by_name.items()}
        block_types = {name: bodies[position] for name, position in positions.items()}
        bodies.append(BodySchema(attributes, block_types, Nesting(nesting), origin))
    return bodies[-1]._replace(has_hidden_defaults=has_hidden_defaults)


@cache
def _attribute(letters: str) -> Attribute:
    flags: dict[str, Any] = {FLAGS[letter]: True for letter in letters}
    return Attribute(**flags)
