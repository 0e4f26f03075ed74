"""What an engine refuses in a block once it is merged, as far as it takes no evaluation."""

from collections.abc import Iterable, Iterator

from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.merge.model import Target
from tfoverride.merge.rules.bodies import required_slots
from tfoverride.merge.sources import is_registry, module_source
from tfoverride.module.argument_kinds import CODE
from tfoverride.module.discover import is_local_source
from tfoverride.module.json_syntax import may_be_blocks
from tfoverride.module.validate import missing_argument, unsupported
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.walk import is_null


def merged_errors(target: Target) -> Iterator[Diagnostic]:
    block = target.first_block
    if target.schema is None and not target.layers and target.address.type != "module":
        yield from (
            missing_argument(block, n) for n in target.grammar.required if not block.argument(n)
        )
        return
    for slot in required_slots(target):
        # An override that sets it is rejected by `required-in-base`, which says more.
        if slot not in target.cascades and target.address.type != "provider":
            yield missing_argument(block, slot.name)
    if target.schema:
        foreign = (entry for slot, entry in target.settings().items() if not slot.is_meta)
        items = [item for entry in foreign for item in entry.items]
        yield from _schema_errors(items, target.schema, f"in `{target.address.reference}`")
    if target.address.type == "module":
        yield from _source_errors(target)


def _schema_errors(items: Iterable[Item], schema: BodySchema, where: str) -> Iterator[Diagnostic]:
    for item in items:
        inner = schema.nested(item.name)
        if isinstance(item, Argument):
            if item.name not in schema.attributes and not (inner and may_be_blocks(item)):
                yield unsupported(item, where, list(schema.attributes), list(schema.block_types))
        elif not schema.takes_blocks(item.name):
            yield unsupported(item, where, list(schema.attributes), list(schema.block_types))
        elif inner and not item.is_empty_json:
            for block in item.holders:
                yield from _nested_errors(block, inner, item)


def _nested_errors(content: Block, schema: BodySchema, block: Block) -> Iterator[Diagnostic]:
    yield from _schema_errors(content.body, schema, f"in `{block.name}`")
    for name in schema.required:
        if all(item.name != name for item in content.body):
            yield missing_argument(block, name)


def _source_errors(call: Target) -> Iterator[Diagnostic]:
    argument, version, source = (
        call.argument("source"),
        call.argument("version"),
        module_source(call),
    )
    if argument is None or source is None:
        return
    if not any(character in source for character in "/:\\"):
        message = "Invalid module source address: it is not a path, a URL or a registry address"
        yield error(CODE, message, argument.expr.span, help="start a local path with `./` or `../`")
    elif version and not is_null(version.expr) and not is_registry(source):
        kind = "a local path" if is_local_source(source) else "this source"
        message = f"Invalid registry module source address: {kind} cannot have a `version`"
        also = Label(version.header, "this is still in effect")
        help = "set `version = null` in the override" if call.layers else "remove `version`"
        yield error("module-version", message, argument.expr.span, also, help=help)
