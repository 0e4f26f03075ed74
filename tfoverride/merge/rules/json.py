"""What is particular to files in JSON syntax."""

from collections.abc import Iterator

from tfoverride.merge.model import Decision
from tfoverride.merge.step import Rule, Step, rule
from tfoverride.module.json_syntax import may_be_blocks
from tfoverride.records import replace
from tfoverride.syntax.json import JsonArray

NO_BLOCKS = "in JSON, `[]` and `null` hold no blocks, and so replace none"

JSON_SYNTAX = Rule(
    "json-syntax",
    """The base, the override or both may be JSON.

    An array of blocks applies in order. A property named `//` is a comment in a block, but data
    inside a value. A byte order mark is an error.

    main.tf:
        variable "size" { default = 1 }
    override.tf.json:
        {"variable": {"size": {"//": "generated", "default": 2}}}
    """,
)
JSON_STRINGS = Rule(
    "json-strings",
    """A JSON string is a template, except where the engine wants a constant or a name.

    It is literal in a variable's `default`, and a bare expression in `type` and `ignore_changes`.

    main.tf:
        locals { size = 1 }
    override.tf.json:
        {"locals": {"size": "${2 * 2}"}}
    """,
)
JSON_BLOCK_OR_ATTRIBUTE = Rule(
    "json-block-or-attribute",
    """Only the provider knows whether a JSON object is a map or a block. Both are replaced whole.

    A native spelling of the same name in another file settles it, and so do the built-in provider
    index and `--schema`.

    main.tf:
        resource "aws_instance" "web" {
          root_block_device { volume_size = 30 }
        }
    override.tf.json:
        {"resource": {"aws_instance": {"web": {"root_block_device": {"volume_size": 99}}}}}
    """,
)


@rule("json-empty-blocks", "*")
def json_empty_blocks(step: Step) -> Iterator[Decision]:
    """`[]` or `null` under a block type holds no blocks, so the base's blocks stay.

    A few providers accept a name both as blocks and as an argument, and then `[]` does empty
    it. Only the built-in provider index or `--schema` can tell.

    main.tf:
        data "cloudinit_config" "boot" {
          part { content = "echo hello" }
        }
    override.tf.json:
        {"data": {"cloudinit_config": {"boot": {"part": []}}}}
    """
    if not step.entry.is_empty_json:
        yield from _perhaps_empty_json(step)
        return
    if step.slot.is_meta:
        yield step.ignore(NO_BLOCKS)
        return
    help = "to remove the blocks, write a `dynamic` block over an empty list"
    if step.ledger.schema_for(step.name):
        yield step.ignore(NO_BLOCKS, help)
    else:
        doubt = "unless the provider also takes it as an argument, which `--schema` would tell"
        yield replace(step.ignore(f"{NO_BLOCKS}, {doubt}", help), uncertain=True)


def _perhaps_empty_json(step: Step) -> Iterator[Decision]:
    """With JSON on both sides and no schema, nothing shows whether the name is a block type."""
    current = step.current
    if step.slot.is_meta or not step.block.grammar.nests or not current:
        return
    if step.ledger.schema_for(step.name):
        return
    argument = step.entry.argument
    is_empty_array = step.is_empty and argument is not None and isinstance(argument.json, JsonArray)
    is_ambiguous = all(map(may_be_blocks, (*current.items, *step.entry.items)))
    if (step.is_null or is_empty_array) and is_ambiguous and not step.asks_for_nothing:
        reason = f"if it is a block type it is dropped, since {NO_BLOCKS}"
        message = f"`{step.name}` may have no effect: {reason}"
        # `null` is the usual way to unset an argument, so it is no cause for a warning.
        finding = None if step.is_null else step.warning(message, "`--schema` would settle it")
        yield step.apply(reason, finding, uncertain=True)
