"""A module's outline from the parser, for text that a search cannot be sure of."""

from collections.abc import Mapping
from functools import lru_cache

from tfoverride.engines import ENGINES, Engine
from tfoverride.module import discover
from tfoverride.module.address import Address, declared_by
from tfoverride.module.grammar import GRAMMARS
from tfoverride.module.load import parse_config
from tfoverride.source import Source
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import plain_text

_REMEMBERED_MODULES = 32


def parsed_sources(name: str, data: bytes) -> set[str]:
    """The literal sources of the calls in one file."""
    calls = (block for block in _blocks(name, data) if block.type == "module")
    arguments = filter(None, (call.argument("source") for call in calls))
    return set(filter(None, (plain_text(argument.expr) for argument in arguments)))


def has_duplicates(files: Mapping[str, bytes]) -> bool:
    """Whether a module's ordinary files declare something twice, whichever engine reads them."""
    return _has_duplicates_in(tuple(sorted(files.items())))


# The two sides of a change have most modules in common, and are asked about in turn.
@lru_cache(_REMEMBERED_MODULES)
def _has_duplicates_in(files: tuple[tuple[str, bytes], ...]) -> bool:
    blocks = {name: _blocks(name, data) for name, data in files}
    return any(_has_duplicates(blocks, engine) for engine in ENGINES.values())


def _blocks(name: str, data: bytes) -> list[Block]:
    # The engines' grammars agree on all that an outline needs.
    parsed = parse_config(Source.decode(name, data), GRAMMARS[discover.engine_of_name(name)])
    return [item for item in parsed.items if isinstance(item, Block) and not item.is_empty_json]


def _has_duplicates(blocks: Mapping[str, list[Block]], engine: Engine) -> bool:
    declared: list[Address] = []
    for file in discover.classify(".", blocks, engine).files:
        if not file.is_override:
            for block in blocks[file.name]:
                declared += declared_by(block)
    return len(set(declared)) < len(declared)
