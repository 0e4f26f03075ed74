"""What a provider or a called module defines: the rest of a block's body."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.merge.model import Decision, Outcome, Target
from tfoverride.merge.slots import Entry, Slot, meta_slot
from tfoverride.merge.step import Step, after_each_layer, rule
from tfoverride.merge.typos import misspelling_of
from tfoverride.module.address import RESOURCE_TYPES
from tfoverride.module.grammar import ESCAPE
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.tree import ObjectExpr
from tfoverride.wording import did_you_mean

_FOREIGN = ("resource.?", "data.?", "ephemeral.?", "action.config.?", "provider.?", "module.?")
_ASK_SCHEMA = "`--schema` would settle it"


def is_accepted(entry: Entry, schema: BodySchema) -> bool:
    name = entry.items[0].name
    return name in schema.attributes if entry.argument else schema.takes_blocks(name)


def _own_names(target: Target) -> list[str]:
    names = [*target.grammar.arguments, *target.grammar.blocks]
    return [name for name in names if name not in (ESCAPE, "dynamic")]


@rule("unknown-argument", *_FOREIGN)
def unknown_argument(step: Step) -> Iterator[Decision]:
    """Once a block has an override, names that it does not know are dropped without a word.

    That holds at the block's top level, for the override and the base alike. In a nested block
    or a `variable` they stay errors. A local module's variables and `--schema` make this exact.
    Without them, a name that is a slip away from one in the base or from a meta-argument is
    said to look like a misspelling.

    main.tf:
        resource "local_file" "key" { file_permission = "0644" }
    override.tf:
        resource "local_file" "key" { file_permision = "0600" }
    """
    target, name, schema = step.target, step.name, step.target.schema
    is_module = target.address.type == "module"
    if name in _own_names(target) and step.entry.parents[-1].type not in (ESCAPE, "config"):
        yield step.ignore(*_other_spelling(step))
    elif schema is None and is_module and step.entry.blocks:
        yield step.ignore("a module takes arguments, and no blocks", f"write `{name} = ...`")
    elif schema is None:
        yield from _likely_misspelling(step)
    elif is_accepted(step.entry, schema):
        return
    elif any(block.type == "dynamic" for block in step.entry.blocks):
        message = f"Unsupported block type: there are no `{name}` blocks to generate"
        yield step.reject(message, did_you_mean(name, schema.block_types, "remove it"))
    elif name in schema.attributes or name in schema.block_types:
        yield step.ignore(*_other_spelling(step))
    else:
        owner = "the module has no such variable" if is_module else "the provider has no such name"
        known = [*schema.attributes, *schema.block_types, *_own_names(target)]
        help = did_you_mean(name, known, "remove it, or correct the name")
        yield step.ignore(f"{owner}, and {step.engine.title} does not say so in an override", help)


def _other_spelling(step: Step) -> tuple[str, str]:
    if step.entry.argument:
        return "it is a block, but is written as an argument", f"write `{step.name} {{ ... }}`"
    return "it is an argument, but is written as a block", f"write `{step.name} = {{ ... }}`"


def _likely_misspelling(step: Step) -> Iterator[Decision]:
    base = {
        slot.path[-1]: entry for slot, entry in step.target.entries[0].items() if not slot.is_meta
    }
    if step.name in base:
        return
    beside = [item.name for item in step.entry.parents[-1].body]
    known = [name for name in (*base, *_own_names(step.target)) if name not in beside]
    if meant := misspelling_of(step.name, known):
        message = (
            f"`{step.name}` looks like a misspelling of `{meant}`; if so, {step.engine.title} "
            "ignores it without a word"
        )
        at = Label(step.entry.at, "unknown names are dropped in an override")
        also = (Label(base[meant].at, "then this stays in effect"),) if meant in base else ()
        is_input = step.target.address.type == "module"
        otherwise = f"add `# tfoverride:ignore {step.rule}`" if is_input else _ASK_SCHEMA
        help = f"write `{meant}`; if the name is right, {otherwise}"
        finding = Diagnostic(step.rule, Severity.WARNING, message, at, also, help)
        reason = f"it looks like a misspelling of `{meant}`"
        yield step.apply()._replace(reason=reason, finding=finding, uncertain=True)


@after_each_layer(*RESOURCE_TYPES, "provider", "module")
def drop_unknown_names_of_the_base(target: Target, layer: int) -> None:
    for slot, entry in target.settings().items():
        if target.schema and not slot.is_meta and not is_accepted(entry, target.schema):
            is_merged = target.bases or len(target.layers) > 1
            if is_merged and all(block.type != "dynamic" for block in entry.blocks):
                reason = "the name is unknown, and an override hides that error"
                target.record(slot, Decision(entry, Outcome.DISPLACED, "unknown-argument", reason))


@rule("required-in-base", *_FOREIGN, "module.source", "output.value")
def required_in_base(step: Step) -> Iterator[Decision]:
    """The base must set each required argument itself, even if an override sets it too.

    That includes a module's `source` and required inputs, and an output's `value`.

    main.tf:
        output "id" { description = "The network." }
    override.tf:
        output "id" { value = "net-1" }
    """
    target = step.target
    if step.slot in required_slots(target) and target.bases and step.slot not in target.entries[0]:
        base = target.first_block.header
        message = f"Missing required argument: only an override sets `{step.name}`"
        help = f"set `{step.name}` in the base block too; any value will do"
        yield step.reject(message, help, base, Label(step.entry.at, "this does not count"))


def required_slots(target: Target) -> list[Slot]:
    # An action's arguments sit in `config`, which the engine does not check while loading.
    foreign = target.schema.required if target.schema and target.grammar.rest else []
    return [
        *map(meta_slot, target.grammar.required),
        *(Slot((name,), is_meta=False) for name in foreign),
    ]


@rule("attribute-as-blocks", *_FOREIGN)
def attribute_as_blocks(step: Step) -> Iterator[Decision]:
    """Where a name is written both as `x = [...]` and as `x { }`, the spellings do not mix.

    If the provider accepts both, the argument wins, even from the base. If it accepts only
    blocks, the argument is dropped. Without `--schema` that cannot be told.

    main.tf:
        resource "aws_route_table" "main" { route = [] }
    override.tf:
        resource "aws_route_table" "main" {
          route { cidr_block = "10.1.0.0/16" }
        }
    """
    current, name, argument = step.current, step.name, step.entry.argument
    if current is None or bool(current.argument) == bool(argument):
        return
    schema = step.target.schema
    if schema and not is_accepted(current, schema):
        return
    if argument is None:
        reason = f"it is a block here but an argument at {current.at.place}, and the argument wins"
        yield step.ignore(reason, f"write it as an argument here too: `{name} = ...`")
    elif schema:
        yield step.apply()
    elif isinstance(argument.expr, ObjectExpr):
        yield step.ignore(*_other_spelling(step))
    else:
        reason = "it is dropped unless the provider accepts both spellings"
        message = f"`{name}` may have no effect: it is an argument here but blocks before; {reason}"
        help = f"write blocks here too, or a `dynamic` block over `[]` for none; {_ASK_SCHEMA}"
        finding = step.warning(message, help, Label(current.at, "written as a block"))
        finding = finding._replace(at=Label(step.entry.at, "written as an argument"))
        yield step.apply()._replace(reason=reason, finding=finding, uncertain=True)


@rule("escape-block", *_FOREIGN)
def escape_block(step: Step) -> Iterator[Decision]:
    """An argument inside `_ { }` is the provider's argument of that name, never a meta-argument.

    main.tf:
        resource "terraform_data" "job" { input = "a" }
    override.tf:
        resource "terraform_data" "job" {
          _ { input = "b" }
        }
    """
    if any(entry and entry.parents[-1].type == ESCAPE for entry in (step.entry, step.current)):
        yield step.apply()


@rule("nested-dynamic", *_FOREIGN)
def nested_dynamic(step: Step) -> Iterator[Decision]:
    """`dynamic "x"` counts as blocks of type `x`, in the base and in the override.

    One over an empty list is the way to remove the base's blocks.

    main.tf:
        resource "aws_instance" "web" {
          ebs_block_device { device_name = "/dev/sdb" }
        }
    override.tf:
        resource "aws_instance" "web" {
          dynamic "ebs_block_device" {
            for_each = []
            content {}
          }
        }
    """
    earlier = step.current.blocks if step.current else []
    if any(block.type == "dynamic" for block in step.entry.blocks + earlier):
        yield step.apply()


@rule("nested-replace", *_FOREIGN)
def nested_replace(step: Step) -> Iterator[Decision]:
    """Nested blocks replace all earlier blocks of their type, and their contents do not merge.

    Blocks of other types stay.

    main.tf:
        resource "aws_instance" "web" {
          root_block_device {
            volume_size = 30
            encrypted   = true
          }
        }
    override.tf:
        resource "aws_instance" "web" {
          root_block_device { volume_size = 200 }
        }
    """
    if step.entry.blocks:
        yield step.apply()


@rule("argument-null", *_FOREIGN)
def argument_null(step: Step) -> Iterator[Decision]:
    """`null` is a value like any other, and so unsets an optional argument.

    main.tf:
        resource "aws_instance" "web" { key_name = "admin" }
    override.tf:
        resource "aws_instance" "web" { key_name = null }
    """
    if step.is_null:
        yield step.apply()


@rule("argument-replace", "resource.?", "data.?", "ephemeral.?", "provider.?")
def argument_replace(step: Step) -> Iterator[Decision]:
    """An argument replaces the base's argument whole, or is added.

    Maps and lists do not merge, and the old expression is never evaluated.

    main.tf:
        resource "aws_vpc" "main" { tags = { Name = "core", Owner = "platform" } }
    override.tf:
        resource "aws_vpc" "main" { tags = { Name = "staging" } }
    """
    yield step.apply()
