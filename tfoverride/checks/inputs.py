"""Inputs that cannot be read, or that reach nothing once the overrides apply."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tfoverride import limits
from tfoverride.checks.definition import MOST_LABELS, Finding, check, overridden_blocks
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.meta_arguments import VALUE
from tfoverride.facts.references import named_block, references_in
from tfoverride.facts.users import CutOff
from tfoverride.merge.model import Cascade, Merge, Outcome, Side, Target
from tfoverride.merge.rules.bodies import unknown_argument
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.wording import did_you_mean, listing

# The variables that are passed a value, each with the place of that if it is in a file.
_Passed: TypeAlias = dict[str, Label | None]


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
    for override, variables in _unused(analysis.configuration, are_passed=True):
        subject = "the value that is passed to it has"
        if len(variables) > 1:
            subject = "the values that are passed to them have"
        yield Finding(
            f"nothing uses {_names(variables)} any more, so {subject} no effect",
            Label(override.at, "replaces the last use"),
            tuple(filter(None, variables.values()))[:MOST_LABELS],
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
    for override, variables in _unused(analysis.configuration, are_passed=False):
        headers = [each.first_block.header for each in variables][:MOST_LABELS]
        yield Finding(
            f"nothing uses {_names(variables)} any more",
            Label(override.at, "replaces the last use"),
            tuple(Label(header, "a value for this would do nothing") for header in headers),
            "use the variable in the override, if callers should still be able to set it",
        )


def _unused(
    configuration: Configuration, are_passed: bool
) -> Iterator[tuple[Entry, dict[Target, Label | None]]]:
    """Overrides that replace a last use, with those variables and where each is passed a value."""
    cut_off = CutOff(configuration.project)
    suspects = {merge: _dropped_variables(merge) for merge in configuration.merges}
    passed = _passed_variables(configuration) if any(suspects.values()) else {}
    for merge, variables in suspects.items():
        given = passed.get(merge.directory, {})
        found: dict[Entry, dict[Target, Label | None]] = {}
        for variable in variables:
            (name,) = variable.address.names
            if (name in given) != are_passed:
                continue
            with limits.deep_stack():
                uses = cut_off.by(merge, variable, VALUE)
            # A child's override is reported with the child's own variable.
            if override := next((use.entry for use in uses if use.merge is merge), None):
                found.setdefault(override, {})[variable] = given.get(name)
        yield from found.items()


def _dropped_variables(merge: Merge) -> list[Target]:
    """Those that a replaced setting reads, perhaps through locals, and its override does not."""
    pending: list[Address] = []
    for block in merge.overridden:
        for slot, cascade in block.cascades.items():
            if cascade.before is not cascade.after:
                pending += _named(block, slot, Side.BEFORE) - _named(block, slot, Side.AFTER)
    dropped = set(pending)
    for address in pending:
        if address.type == "locals" and (local := merge.targets.get(address)):
            further = _named(local, VALUE, Side.AFTER) - dropped
            dropped |= further
            pending += further
    return [variable for variable in merge.of_type("variable") if variable.address in dropped]


def _named(block: Target, slot: Slot, side: Side) -> set[Address]:
    return {named[0] for named in map(named_block, references_in(block, slot, side)) if named}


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


def _names(variables: Iterable[Target]) -> str:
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
    for _, block in overridden_blocks(analysis):
        for cascade in block.cascades.values():
            if cascade.before and _is_dropped_from_base(block, cascade):
                yield _dropped(block, cascade.name, cascade.before)


def _is_dropped_from_base(block: Target, cascade: Cascade) -> bool:
    """If an override sets the name too, then that has a finding of its own."""
    if cascade.name in (*block.grammar.refused_blocks, *block.grammar.refused_arguments):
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


@check("variable-file", Severity.ERROR, needs_values=True)
def variable_file(analysis: Analysis) -> Iterator[Finding]:
    """A `.tfvars` file that the engine would load cannot be read or parsed.

    main.tf:
        variable "size" { default = 3 }
    override.tf:
        variable "size" { default = 1 }
    terraform.tfvars:
        size =
    """
    for problem in analysis.configuration.inputs.errors:
        yield Finding(problem.message, problem.at, problem.also, problem.help)
