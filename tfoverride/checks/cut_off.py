"""Inputs that reach nothing once the overrides apply."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from tfoverride import limits
from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.uses import Uses
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.meta_arguments import VALUE
from tfoverride.evaluate.references import entry_references, named_block
from tfoverride.merge.model import Cascade, Merge, Outcome, Target
from tfoverride.merge.rules.bodies import unknown_argument
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import RESOURCE_TYPES, Address
from tfoverride.wording import did_you_mean, listing

_MOST_LABELS = 5

# The variables that are passed a value, each with the place of that if it is in a file.
_Passed: TypeAlias = dict[str, Label | None]


class _Suspects(NamedTuple):
    """The variables of one module that have lost a use."""

    merge: Merge
    variables: list[Target]
    passed: _Passed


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
    for merge, dropped, passed in _suspects(configuration):
        given = [each for each in dropped if each.address.names[0] in passed]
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
    for merge, dropped, passed in _suspects(configuration):
        unset = [each for each in dropped if each.address.names[0] not in passed]
        for entry, variables in _cut_off(uses, merge, unset).items():
            headers = [each.first_block.header for each in variables[:_MOST_LABELS]]
            yield Finding(
                f"nothing uses {_names(variables)} any more",
                Label(entry.at, "replaces the last use"),
                tuple(Label(header, "a value for this would do nothing") for header in headers),
                "use the variable in the override, if callers should still be able to set it",
            )


def _suspects(configuration: Configuration) -> Iterator[_Suspects]:
    """Following every use costs a pass over the module, so most variables are ruled out first."""
    passed = None
    for merge in configuration.merges:
        if variables := _dropped_variables(merge):
            passed = passed or _passed_variables(configuration)
            yield _Suspects(merge, variables, passed.get(merge.directory, {}))


def _dropped_variables(merge: Merge) -> list[Target]:
    """Those that a replaced setting reads, perhaps through locals, and its override does not."""
    pending: list[Address] = []
    for block in merge.overridden:
        for slot, cascade in block.cascades.items():
            before = cascade.before
            after = cascade.after
            if before and after and before is not after:
                pending += _values_named(block, slot, before) - _values_named(block, slot, after)
    if not pending:
        return []
    dropped = set(pending)
    while pending:
        local = merge.targets.get(pending.pop())
        if local and local.address.type == "locals" and (value := local.entry(VALUE)):
            further = _values_named(local, VALUE, value) - dropped
            dropped |= further
            pending += further
    return [variable for variable in merge.of_type("variable") if variable.address in dropped]


def _values_named(block: Target, slot: Slot, entry: Entry) -> set[Address]:
    found = set()
    for reference in entry_references(block, slot, entry):
        if reference.root in ("var", "local") and (named := named_block(reference)):
            found.add(named[0])
    return found


def _passed_variables(configuration: Configuration) -> dict[str, _Passed]:
    """By the directory of their module."""
    root: _Passed = {}
    for name, given in configuration.inputs.given.items():
        root[name] = Label(given.at, "passed here") if given.at else None
    passed = {configuration.root.directory: root}
    for caller in configuration.merges:
        for call in caller.of_type("module"):
            if directory := configuration.project.child_directory(caller, call):
                inputs = passed.setdefault(directory, {})
                for slot, entry in call.settings().items():
                    if not slot.is_meta:
                        inputs.setdefault(slot.name, Label(entry.at, "passed here"))
    return passed


def _without_plain_use(merge: Merge, variables: list[Target]) -> list[Target]:
    """Leaves out those that a resource or an output surely uses. It looks into few blocks."""
    left = {variable.address.names[0]: variable for variable in variables}
    for block in merge.targets.values():
        if not left:
            break
        if block.address.type not in (*RESOURCE_TYPES, "output"):
            continue
        if left.keys().isdisjoint(re.findall(r"var\.([\w-]+)", block.first_block.span.text)):
            continue
        for slot, entry in block.settings().items():
            for address in _values_named(block, slot, entry):
                if address.type == "variable":
                    left.pop(address.names[0], None)
    return list(left.values())


def _cut_off(uses: Uses, merge: Merge, variables: list[Target]) -> dict[Entry, list[Target]]:
    """Those of the variables that reach nothing, by the first override that replaces a use."""
    found: dict[Entry, list[Target]] = {}
    with limits.deep_stack():
        for variable in _without_plain_use(merge, variables):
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
    """The base sets an argument that does not exist, and an override hides the error.

    The engines would refuse `replicas` here, since the module has no such variable. Once the block
    has any override, they drop the argument in silence.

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
