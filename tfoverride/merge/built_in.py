"""The built-in provider's types. They are part of the engine, so a newer engine may extend them."""

from tfoverride.engines import Engine
from tfoverride.merge.model import MatchedBlock
from tfoverride.providers.model import Attribute, BodySchema
from tfoverride.records import replace
from tfoverride.syntax.body import Item
from tfoverride.values.types import BOOL
from tfoverride.wording import is_misspelt

_NAMES = {
    ("resource", "terraform_data"): ("id", "input", "output", "triggers_replace", "store"),
    ("data", "terraform_remote_state"): ("backend", "config", "defaults", "outputs", "workspace"),
}
# Read in the source of Terraform 1.16.
_STORE = BodySchema(
    attributes={
        "input": Attribute(is_optional=True, is_write_only=True),
        "output": Attribute(is_computed=True),
        "sensitive_output": Attribute(is_computed=True, is_sensitive=True),
        "version": Attribute(is_optional=True),
        "sensitive": Attribute(BOOL, is_optional=True),
        "replace": Attribute(BOOL, is_optional=True),
    },
    block_types={},
)


def schema_in_use(block: MatchedBlock, schema: BodySchema, engine: Engine) -> BodySchema | None:
    """`schema`, allowing for what `block` shows about the engine's version.

    A block that uses nothing new keeps the schema of the version that we run.
    """
    if _known_names(block) is None:
        return schema
    if newer_items(block):
        return None
    written = (item.name for layer in block.bases + block.overrides for item in layer.body)
    if engine.has_data_store and block.address.type == "resource" and "store" in written:
        block_types = {"store": _STORE, **schema.block_types}
        return replace(schema, block_types=block_types)
    return schema


def newer_items(block: MatchedBlock) -> list[Item]:
    """What the base of a built-in type sets that no known engine has, and that is no typo."""
    known = _known_names(block)
    # Once a block has an override, every engine drops such names and none refuses them.
    if known is None or block.layers:
        return []
    # The names of `lifecycle` are often written outside it by mistake.
    names = {*known, *block.grammar.names, *block.grammar.blocks["lifecycle"].names}
    items = (item for base in block.bases for item in base.body)
    return [item for item in items if item.name not in names and not is_misspelt(item.name, names)]


def _known_names(block: MatchedBlock) -> tuple[str, ...] | None:
    address = block.address
    return _NAMES.get((address.type, address.names[0])) if address.names else None
