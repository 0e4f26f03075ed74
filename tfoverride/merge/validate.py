"""What an engine refuses in a block once it is merged, as far as it takes no evaluation."""

from collections.abc import Iterable, Iterator

from tfoverride.diagnostics import Diagnostic, Label, error
from tfoverride.merge.ledger import required_slots
from tfoverride.merge.model import Target
from tfoverride.merge.slots import meta_slot
from tfoverride.merge.sources import module_source, requirement
from tfoverride.module.argument_kinds import CODE
from tfoverride.module.discover import is_local_source, is_registry
from tfoverride.module.json_syntax import may_be_blocks
from tfoverride.module.validate import missing_argument, spelling_help, unsupported
from tfoverride.providers.model import BodySchema
from tfoverride.providers.versions import is_constraint, is_provider_constraint
from tfoverride.records import replace
from tfoverride.syntax.body import Argument, Block, Item
from tfoverride.syntax.walk import is_null, plain_text
from tfoverride.wording import did_you_mean

_REMEDY = "remove it, or check the `--engine`"


def merged_errors(target: Target) -> Iterator[Diagnostic]:
    block = target.first_block
    is_call = target.address.type == "module"
    if target.address.type in ("terraform", "provider"):
        yield from _constraint_errors(target)
    schema = target.schema
    if schema is None and not target.layers and not is_call:
        # Most blocks are like this, and need not be split into slots at all.
        for name in target.grammar.required:
            if not block.argument(name):
                yield missing_argument(block, name)
        return
    # A provider may also take its required arguments from the environment.
    if target.address.type != "provider":
        for slot in required_slots(target, schema):
            # An override that sets it is rejected by `required-in-base`, which says more.
            if slot not in target.cascades:
                yield replace(missing_argument(block, slot.name), also=_swap_labels(target))
    if schema:
        entries = (entry for slot, entry in target.settings().items() if not slot.is_meta)
        items = [item for entry in entries for item in entry.items]
        remedy = "remove it, or declare such a variable in the module" if is_call else _REMEDY
        yield from _schema_errors(items, schema, f"in `{target.address.reference}`", remedy)
    if is_call:
        yield from _source_errors(target)


def _constraint_errors(target: Target) -> Iterator[Diagnostic]:
    """A provider's constraint is read again after the merge, and then more strictly."""
    if target.address.type == "provider":
        argument = target.argument("version")
        written = [argument.expr] if argument else []
    else:
        settings = target.settings().items()
        pins = (e.argument for slot, e in settings if slot.path[0] == "required_providers")
        written = [expr for pin in pins if pin and (expr := requirement(pin.expr).get("version"))]
    for expr in written:
        text = plain_text(expr)
        if text and is_constraint(text) and not is_provider_constraint(text):
            help = 'a provider takes only numbers, as in "3.3.0" or "~> 3.0"'
            yield error(CODE, "Invalid version constraint", expr.span, help=help)


def _swap_labels(target: Target) -> tuple[Label, ...]:
    """A label on the override that makes a block call another module, if one does."""
    for name in ("source", "version"):
        cascade = target.cascades.get(meta_slot(name))
        if cascade and cascade.after and cascade.is_changed:
            return (Label(cascade.after.at, "this override brings the module in"),)
    return ()


def _schema_errors(
    items: Iterable[Item], schema: BodySchema, where: str, remedy: str = _REMEDY
) -> Iterator[Diagnostic]:
    for item in items:
        if not _is_accepted(item, schema):
            help = spelling_help(item, schema.attributes, schema.block_types)
            yield unsupported(item, where, help or did_you_mean(item.name, schema.names, remedy))
        elif isinstance(item, Block) and not item.is_empty_json:
            yield from _nested_errors(item, schema)


def _is_accepted(item: Item, schema: BodySchema) -> bool:
    if isinstance(item, Argument):
        is_json_block = item.name in schema.block_types and may_be_blocks(item)
        return item.name in schema.attributes or is_json_block
    return schema.takes_blocks(item.name)


def _nested_errors(block: Block, outer: BodySchema) -> Iterator[Diagnostic]:
    schema = outer.nested(block.name)
    if schema is None:
        return  # It is an attribute that may also be written as blocks.
    for content in block.holders:
        yield from _schema_errors(content.body, schema, f"in `{block.name}`")
        written = {item.name for item in content.body}
        for name in schema.required:
            if name not in written:
                yield missing_argument(block, name)


def _source_errors(call: Target) -> Iterator[Diagnostic]:
    argument = call.argument("source")
    source = module_source(call)
    if argument is None or source is None:
        return
    version = call.argument("version")
    if not any(character in source for character in "/:\\"):
        message = "Invalid module source address: it is not a path, a URL or a registry address"
        yield error(CODE, message, argument.expr.span, help="start a local path with `./` or `../`")
    elif version and not is_null(version.expr) and not is_registry(source):
        kind = "a local path" if is_local_source(source) else "this source"
        message = f"Invalid registry module source address: {kind} cannot have a `version`"
        also = Label(version.header, "this is still in effect")
        help = "set `version = null` in the override" if call.layers else "remove `version`"
        yield error("module-version", message, argument.expr.span, also, help=help)
