"""What a provider or a called module defines: the rest of a block's body."""

from collections.abc import Iterator

from tfoverride.diagnostics import Diagnostic, Label, Severity
from tfoverride.merge.ledger import Ledger
from tfoverride.merge.model import Decision, Outcome, OverrideLayer
from tfoverride.merge.slots import Entry
from tfoverride.merge.step import Step, rule
from tfoverride.module.grammar import ESCAPE
from tfoverride.providers.model import BodySchema
from tfoverride.records import replace
from tfoverride.syntax.tree import ObjectExpr
from tfoverride.wording import did_you_mean, misspelling_of, shortlist

_PROVIDER_ARGUMENTS = ("resource.?", "data.?", "ephemeral.?", "provider.?")
_ARGUMENTS = (*_PROVIDER_ARGUMENTS, "action.config.?", "module.?")
_ASK_SCHEMA = "`--schema` would settle it"


def _is_accepted(entry: Entry, schema: BodySchema) -> bool:
    name = entry.items[0].name
    return name in schema.attributes if entry.argument else schema.takes_blocks(name)


def _is_generated(entry: Entry) -> bool:
    return any(block.type == "dynamic" for block in entry.blocks)


def _reliable_schema(step: Step) -> BodySchema | None:
    """The schema that decides about this entry, if there is one.

    The index of what may be another version gives way to the files where they contradict it.
    """
    schema = step.ledger.schema_for(step.name)
    if schema is None or schema.has_every_name or _is_accepted(step.entry, schema):
        return schema
    # By the index this would be an error, which only the version in use can confirm.
    if _is_generated(step.entry):
        return None
    base = step.ledger.base_entries.get(step.slot)
    is_spelt_as_in_base = base is not None and bool(base.argument) == bool(step.entry.argument)
    return None if is_spelt_as_in_base else schema


@rule("unknown-argument", *_ARGUMENTS)
def unknown_argument(step: Step) -> Iterator[Decision]:
    """Once a block has an override, the engine silently drops unknown names in it.

    So a typo that would be an error elsewhere just has no effect. That holds at the block's top
    level, for the override and the base alike. In a nested block or a `variable`, an unknown name
    stays an error.

    tfoverride is sure that a name is unknown in a call of a local module, with `--schema`, and
    where the lock file selects the version of the built-in provider index. Otherwise it says that a
    name looks like a misspelling, if it is one typo away from a name in the base, a name in the
    index or a meta-argument.

    main.tf:
        resource "local_file" "key" { file_permission = "0644" }
    override.tf:
        resource "local_file" "key" { file_permision = "0600" }
    """
    name = step.name
    schema = _reliable_schema(step)
    is_module = step.block.address.type == "module"
    is_beside_meta_arguments = step.entry.parents[-1].type not in (ESCAPE, "config")
    if is_beside_meta_arguments and name in step.ledger.meta_names:
        yield _wrong_spelling(step)
    elif schema is None and is_module and step.entry.blocks:
        yield step.ignore("a module takes arguments, and no blocks", f"write `{name} = ...`")
    elif schema is None:
        yield from _likely_misspelling(step)
    elif _is_accepted(step.entry, schema):
        return
    elif _is_generated(step.entry):
        # `dynamic` blocks are expanded apart from the merge, so this error is not lost.
        message = f"Unsupported block type: there are no `{name}` blocks to generate"
        yield step.reject(message, did_you_mean(name, schema.block_types, "remove it"))
    elif schema.knows(name):
        yield _wrong_spelling(step)
    else:
        owner = "the module has no such variable" if is_module else "the provider has no such name"
        known = [*schema.names, *step.ledger.meta_names]
        help = did_you_mean(name, known, "remove it, or correct the name")
        yield step.ignore(f"{owner}, and {step.engine.title} does not say so in an override", help)


def _wrong_spelling(step: Step) -> Decision:
    """Drop a block that is written as an argument, or the reverse."""
    if step.entry.argument:
        reason = "it is a block, but is written as an argument"
        return step.ignore(reason, f"write `{step.name} {{ ... }}`")
    reason = "it is an argument, but is written as a block"
    return step.ignore(reason, f"write `{step.name} = {{ ... }}`")


def _likely_misspelling(step: Step) -> Iterator[Decision]:
    base = step.ledger.base_arguments
    schema = step.ledger.schema
    if step.name in base or (schema and schema.knows(step.name)):
        return
    # Whoever writes two similar names in one block means both.
    beside = step.ledger.names_in(step.entry.parents[-1])
    near = shortlist(step.name, step.ledger.known_names)
    meant = misspelling_of(step.name, (name for name in near if name not in beside))
    if meant is None:
        return
    message = (
        f"`{step.name}` looks like a misspelling of `{meant}`; if so, {step.engine.title} "
        "ignores it without a word"
    )
    at = Label(step.entry.at, "unknown names are dropped in an override")
    also = (Label(base[meant].at, "then this stays in effect"),) if meant in base else ()
    is_input = step.block.address.type == "module"
    otherwise = f"add `# tfoverride:ignore {step.rule}`" if is_input else _ASK_SCHEMA
    help = f"write `{meant}`; if the name is right, {otherwise}"
    finding = Diagnostic(step.rule, Severity.WARNING, message, at, also, help)
    yield step.apply(f"it looks like a misspelling of `{meant}`", finding, uncertain=True)


def drop_unknown_names_of_the_base(ledger: Ledger, layer: OverrideLayer) -> None:
    """The first override of a block makes the engine overlook the base's unknown names too."""
    block = ledger.block
    # A provider block that one override file adds is not merged with anything.
    is_merged = bool(block.bases) or len(block.layers) > 1
    if not is_merged or layer is not block.layers[0]:
        return
    if ledger.schema is None or not ledger.schema.has_every_name:
        return
    for slot, entry in ledger.settings().items():
        if not (slot.is_meta or _is_accepted(entry, ledger.schema) or _is_generated(entry)):
            reason = "the name is unknown, and an override hides that error"
            ledger.record(slot, Decision(entry, Outcome.DISPLACED, "unknown-argument", reason))


@rule("required-in-base", *_ARGUMENTS, "module.source", "output.value")
def required_in_base(step: Step) -> Iterator[Decision]:
    """The base must set each required argument itself, even if an override sets it too.

    That includes a module's `source` and required inputs, and an output's `value`.

    main.tf:
        output "id" { description = "The network." }
    override.tf:
        output "id" { value = "net-1" }
    """
    ledger = step.ledger
    if step.slot in ledger.required and step.block.bases and step.slot not in ledger.base_entries:
        base = step.block.first_block.header
        message = f"Missing required argument: only an override sets `{step.name}`"
        help = f"set `{step.name}` in the base block too; any value will do"
        yield step.reject(message, help, base, Label(step.entry.at, "this does not count"))


@rule("attribute-as-blocks", *_ARGUMENTS)
def attribute_as_blocks(step: Step) -> Iterator[Decision]:
    """Where a name is written both as `x = [...]` and as `x { }`, the spellings do not mix.

    If the provider accepts both, the argument wins, even from the base. If it accepts only blocks,
    the argument is dropped. No provider accepts both an object, `x = {...}`, and blocks, so one of
    those two is always dropped. The built-in provider index or `--schema` tells which.

    main.tf:
        resource "aws_route_table" "main" { route = [] }
    override.tf:
        resource "aws_route_table" "main" {
          route { cidr_block = "10.1.0.0/16" }
        }
    """
    current = step.current
    name = step.name
    argument = step.entry.argument
    if current is None or bool(current.argument) == bool(argument):
        return
    schema = _reliable_schema(step)
    if schema and not _is_accepted(current, schema):
        return
    if argument is None and schema is None and _is_object(current):
        reason = "the provider accepts only one of the two spellings, and drops the other"
        yield _in_doubt(step, current, reason, "use the provider's spelling in both places")
    elif argument is None:
        reason = f"it is a block here but an argument at {current.at.place}, and the argument wins"
        yield step.ignore(reason, f"write it as an argument here too: `{name} = ...`")
    elif schema:
        yield step.apply()
    elif _is_object(step.entry):
        yield _wrong_spelling(step)
    else:
        reason = "it is dropped unless the provider accepts both spellings"
        help = "write blocks here too, or a `dynamic` block over `[]` for none"
        yield _in_doubt(step, current, reason, help)


def _is_object(entry: Entry) -> bool:
    """Whether it is `x = {...}`. Only a list of objects can also be written as blocks."""
    return entry.argument is not None and isinstance(entry.argument.expr, ObjectExpr)


def _in_doubt(step: Step, current: Entry, reason: str, help: str) -> Decision:
    """For two spellings of a name, where only the provider knows whether the later applies."""
    here = "an argument" if step.entry.argument else "a block"
    before = "an argument" if current.argument else "a block"
    message = f"`{step.name}` may have no effect: it is {here} here but {before} before; {reason}"
    finding = step.warning(
        message, f"{help}; {_ASK_SCHEMA}", Label(current.at, f"written as {before}")
    )
    finding = replace(finding, at=Label(step.entry.at, f"written as {here}"))
    return step.apply(reason, finding, uncertain=True)


@rule("escape-block", *_ARGUMENTS)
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


@rule("nested-dynamic", *_ARGUMENTS)
def nested_dynamic(step: Step) -> Iterator[Decision]:
    """`dynamic "x"` counts as blocks of type `x`, in the base and in the override.

    To remove the base's blocks, override them with a `dynamic` block over an empty list.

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
    if _is_generated(step.entry) or (step.current and _is_generated(step.current)):
        yield step.apply()


@rule("nested-replace", *_ARGUMENTS)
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


@rule("argument-null", *_ARGUMENTS)
def argument_null(step: Step) -> Iterator[Decision]:
    """`null` is a value like any other, and so unsets an optional argument.

    main.tf:
        resource "aws_instance" "web" { key_name = "admin" }
    override.tf:
        resource "aws_instance" "web" { key_name = null }
    """
    if step.is_null:
        yield step.apply()


@rule("argument-replace", *_PROVIDER_ARGUMENTS)
def argument_replace(step: Step) -> Iterator[Decision]:
    """An argument replaces the base's argument whole, or is added.

    Maps and lists do not merge, and the old expression is never evaluated.

    main.tf:
        resource "aws_vpc" "main" { tags = { Name = "core", Owner = "platform" } }
    override.tf:
        resource "aws_vpc" "main" { tags = { Name = "staging" } }
    """
    yield step.apply()
