"""Inputs that reach nothing once the overrides apply."""

from collections.abc import Iterable, Iterator

from tfoverride import limits
from tfoverride.checks.definition import Finding, check
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.references import entry_references
from tfoverride.impact.analysis import Analysis
from tfoverride.merge.model import Cascade, Merge, Outcome, Target
from tfoverride.merge.rules.bodies import unknown_argument
from tfoverride.merge.slots import Entry, Slot
from tfoverride.revisions.uses import Uses
from tfoverride.wording import did_you_mean, listing

_MOST_LABELS = 5


@check("cut-off-input", Severity.WARNING, needs_values=True)
def cut_off_input(analysis: Analysis) -> Iterator[Finding]:
    """A variable is given a value, and overrides replace every setting that would use it.

    The value may come from a tfvars file, the command line, the environment or a module call.

    main.tf:
        variable "size" { default = "small" }
        resource "aws_instance" "web" { instance_type = var.size }
    override.tf:
        resource "aws_instance" "web" { instance_type = "huge" }
    terraform.tfvars:
        size = "medium"
    """
    configuration = analysis.configuration
    uses = Uses(configuration.project)
    for merge, passed in _modules_that_drop_references(configuration):
        given = [each for each in merge.of_type("variable") if each.address.names[0] in passed]
        for entry, variables in _cut_off(uses, merge, given).items():
            labels = [passed[each.address.names[0]] for each in variables[:_MOST_LABELS]]
            subject = "the value that is passed to it has"
            if len(variables) > 1:
                subject = "the values that are passed to them have"
            yield Finding(
                f"nothing uses {_names(variables)} any more, so {subject} no effect",
                Label(entry.at, "replaces the last use"),
                tuple(filter(None, labels)),
                "use the variable in the override, or stop passing it",
            )


@check("cut-off-variable", Severity.NOTE, needs_values=True)
def cut_off_variable(analysis: Analysis) -> Iterator[Finding]:
    """Overrides replace every setting that would use a variable, so setting it would do nothing.

    Once something passes it a value, this becomes the warning `cut-off-input`.

    main.tf:
        variable "size" { default = "small" }
        resource "aws_instance" "web" { instance_type = var.size }
    override.tf:
        resource "aws_instance" "web" { instance_type = "huge" }
    """
    configuration = analysis.configuration
    uses = Uses(configuration.project)
    for merge, passed in _modules_that_drop_references(configuration):
        unset = [each for each in merge.of_type("variable") if each.address.names[0] not in passed]
        for entry, variables in _cut_off(uses, merge, unset).items():
            headers = [each.first_block.header for each in variables[:_MOST_LABELS]]
            yield Finding(
                f"nothing uses {_names(variables)} any more",
                Label(entry.at, "replaces the last use"),
                tuple(Label(header, "a value for this would do nothing") for header in headers),
                "use the variable in the override, if callers should still be able to set it",
            )


def _modules_that_drop_references(
    configuration: Configuration,
) -> Iterator[tuple[Merge, dict[str, Label | None]]]:
    """Each with the variables that are passed a value, and where if that is in a file."""
    passed: dict[str, dict[str, Label | None]] = {}
    merges = [merge for merge in configuration.merges if _drops_a_reference(merge)]
    if not merges:
        return
    root = passed.setdefault(configuration.root.directory, {})
    for name, given in configuration.inputs.given.items():
        root[name] = Label(given.at, "passed here") if given.at else None
    for caller in configuration.merges:
        for call in caller.of_type("module"):
            if directory := configuration.project.child_directory(caller, call):
                inputs = passed.setdefault(configuration.project.merge(directory).directory, {})
                for slot, entry in call.settings().items():
                    if not slot.is_meta:
                        inputs.setdefault(slot.name, Label(entry.at, "passed here"))
    for merge in merges:
        yield merge, passed.get(merge.directory, {})


def _drops_a_reference(merge: Merge) -> bool:
    """Whether any override leaves out a variable or a local. If none does, none is cut off."""
    for block in merge.overridden:
        for slot, cascade in block.cascades.items():
            before = cascade.before
            after = cascade.after
            if before is None or after is None or before is after:
                continue
            if _values_named(block, slot, before) - _values_named(block, slot, after):
                return True
    return False


def _values_named(block: Target, slot: Slot, entry: Entry) -> set[tuple[str | int, ...]]:
    named = entry_references(block, slot, entry)
    return {(each.root, *each.steps[:1]) for each in named if each.root in ("var", "local")}


def _cut_off(uses: Uses, merge: Merge, variables: Iterable[Target]) -> dict[Entry, list[Target]]:
    """Those of the variables that reach nothing, by the first override that replaces a use."""
    found: dict[Entry, list[Target]] = {}
    with limits.deep_stack():
        for variable in variables:
            # A child's override is reported with the child's own variable.
            own = (use for use in uses.cutting_off(merge, variable.address) if use.merge is merge)
            use = next(own, None)
            if use and use.entry:
                found.setdefault(use.entry, []).append(variable)
    return found


def _names(variables: list[Target]) -> str:
    return listing(f"`{variable.address}`" for variable in variables)


@check("dropped-argument", Severity.WARNING)
def dropped_argument(analysis: Analysis) -> Iterator[Finding]:
    """The base sets a name that its module or provider does not know, and an override hides that.

    Without any override of the block, the engines would refuse the name.

    app/main.tf:
        variable "name" {}
    main.tf:
        module "app" {
          source   = "./app"
          name     = "shop"
          replicas = 3
        }
    override.tf:
        module "app" { name = "test" }
    """
    for merge in analysis.merges:
        for block in merge.overridden:
            for cascade in block.cascades.values():
                if cascade.before and _is_dropped_from_base(block, cascade):
                    yield _dropped(block, cascade.name, cascade.before)


def _is_dropped_from_base(block: Target, cascade: Cascade) -> bool:
    """If an override sets the name too, then that has a finding of its own."""
    if (
        cascade.name in block.grammar.refused_blocks
        or cascade.name in block.grammar.refused_arguments
    ):
        return False  # It is refused as the file is read, before anything can hide it.
    last = cascade.decisions[-1]
    return last.outcome is Outcome.DISPLACED and last.rule == unknown_argument.name


def _dropped(block: Target, name: str, entry: Entry) -> Finding:
    known = block.known_schema.settable_names if block.known_schema else []
    help = did_you_mean(name, known, "remove it, or correct the name")
    also = Label(block.overrides[0].header, "any override of the block hides the error")
    reason = "the provider has no such name"
    if block.address.type == "module":
        reason = "the module has no such variable"
        source = block.argument("source")
        if source and any(source is override.argument("source") for override in block.overrides):
            also = Label(source.header, "this module is called instead")
            help = did_you_mean(name, known, "declare the variable in that module")
    return Finding(
        f"`{name}` has no effect: {reason}, and the override of `{block.address.reference}` hides "
        "that error",
        Label(entry.at, "dropped without a word"),
        (also,),
        help,
    )
