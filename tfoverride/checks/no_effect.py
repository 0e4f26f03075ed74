"""Overrides that apply, and still do not give what their author wrote."""

from collections.abc import Iterator
from itertools import pairwise

from tfoverride.checks.definition import Finding, check, overridden_blocks
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.meta_arguments import COUNT, DEFAULT, TYPE
from tfoverride.facts.lifecycle import fits, lifecycle_of
from tfoverride.lang.constraints import parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.slots import Entry
from tfoverride.providers.model import BodySchema
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.parts import Path, parts
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.equality import same
from tfoverride.values.types import TypeKind
from tfoverride.values.value import Value


@check("shadowed", Severity.WARNING)
def shadowed(analysis: Analysis) -> Iterator[Finding]:
    """A later override replaces this one, so editing it changes nothing.

    Every override file always loads. For one value in each environment, use tfvars files.

    main.tf:
        variable "host" { default = "localhost" }
    dev_override.tf:
        variable "host" { default = "dev.example.com" }
    test_override.tf:
        variable "host" { default = "test.example.com" }
    """
    for _, target in overridden_blocks(analysis):
        for cascade in target.cascades.values():
            # A `for_each` that is no longer in effect has lost to `count`.
            winner = cascade.after or target.entry(COUNT)
            for loser in cascade.shadowed:
                if winner and not same_meaning(loser.entry.items, winner.items):
                    yield _shadowed(target, loser.entry, winner)


def _shadowed(target: Target, loser: Entry, winner: Entry) -> Finding:
    help = "keep one of the two"
    if loser.file != winner.file:
        help = "all override files always load, in name order; keep one"
        if target.address.type == "variable":
            help += ", or use a .tfvars file for each environment"
    return Finding(
        f"`{loser.items[0].name}` never takes effect: {winner.at.place} comes later and wins",
        Label(loser.at, "never takes effect"),
        (Label(winner.at, "this one wins"),),
        help,
    )


@check("hidden-change", Severity.WARNING)
def hidden_change(analysis: Analysis) -> Iterator[Finding]:
    """`ignore_changes` keeps an overridden value from a resource that already exists.

    main.tf:
        resource "aws_vpc" "main" {
          cidr_block = "10.0.0.0/16"
          lifecycle { ignore_changes = [cidr_block] }
        }
    override.tf:
        resource "aws_vpc" "main" { cidr_block = "172.16.0.0/16" }
    """
    for _, target in overridden_blocks(analysis, "resource"):
        lifecycle = lifecycle_of(target)
        for cascade in target.cascades.values() if lifecycle.ignore_changes else ():
            if cascade.slot.is_meta or cascade.after is None or not cascade.is_changed:
                continue
            for path, span in lifecycle.ignored_in(cascade.name):
                if not _surely_fits(target.known_schema, (cascade.name, *path)):
                    continue
                if not path or _surely_changes(analysis, cascade, path):
                    name = ".".join(map(str, (cascade.name, *path)))
                    yield Finding(
                        f"`{name}` has no effect if the resource already exists: "
                        f"`ignore_changes` at {span.place} hides it",
                        Label(cascade.after.at, "used on creation only"),
                        (Label(span, "an existing resource keeps its value"),),
                        "take it out of that `ignore_changes`; `[]` does not clear it",
                    )
                    break


def _surely_fits(schema: BodySchema | None, path: Path) -> bool:
    """Whether no `.name` in an item of `ignore_changes` may pick from a map, and so do nothing."""
    for holder, step in pairwise(path):
        if type(holder) is str:
            attribute = schema.attributes.get(holder) if schema else None
            may_be_map = attribute.type.kind is TypeKind.MAP if attribute else schema is None
            if may_be_map and isinstance(step, str) and not fits(step, is_map=True):
                return False
            schema = schema and schema.nested(holder)
    return True


def _surely_changes(analysis: Analysis, cascade: Cascade, inside: Path) -> bool:
    """Whether the override writes something else at a path inside a setting."""
    path = (cascade.name, *(step for step in inside if isinstance(step, str)))
    meanings = []
    for entry in (cascade.before, cascade.after):
        if entry is None or len(entry.items) > 1:
            return False
        written = list(parts(entry.items, analysis.redactor.secret_ranges))
        # Below a map that is not written out, the fate of a key is not known.
        if any(part.expr and part.path == path[:-1][: len(part.path)] for part in written):
            return False
        below = [part for part in written if part.path[: len(path)] == path]
        meanings.append({part.path: part.meaning for part in below})
    # Without its position, a path into a list would stand for the whole list.
    return meanings[0] != meanings[1] and isinstance(inside[-1], str)


@check("hidden-default", Severity.WARNING, needs_values=True)
def hidden_default(analysis: Analysis) -> Iterator[Finding]:
    """An override changes a variable's default, but a value is passed in and beats that default.

    main.tf:
        variable "size" { default = "small" }
    override.tf:
        variable "size" { default = "huge" }
    terraform.tfvars:
        size = "medium"
    """
    configuration = analysis.configuration
    for target in configuration.root.overridden:
        if target.address.type != "variable":
            continue
        (name,) = target.address.names
        cascade = target.cascades.get(DEFAULT)
        given = configuration.inputs.given.get(name)
        if not (given and cascade and cascade.after):
            continue
        if cascade.change not in (SlotChange.ADDED, SlotChange.REPLACED):
            continue
        value = configuration.after.variable((), name)
        default = target.variable[Side.AFTER].filled_default
        if not (value and default and same(value, default)):
            yield Finding(
                f"this default of `{name}` is not used: {given.origin} gives it a value",
                Label(cascade.after.at, "only a default"),
                (Label(given.at, "this wins"),) if given.at else (),
                "change that value, or set one in a *.auto.tfvars file",
            )


@check("altered-default", Severity.WARNING)
def altered_default(analysis: Analysis) -> Iterator[Finding]:
    """An override changes a variable's type, and the base's type has already altered the default.

    main.tf:
        variable "id" {
          type    = number
          default = "007"
        }
    override.tf:
        variable "id" { type = string }
    """
    for merge, target in overridden_blocks(analysis, "variable"):
        written = target.entry(DEFAULT)
        type = target.entry(TYPE)
        actual = target.variable[Side.AFTER].default
        if not (written and type and actual) or type.layer <= written.layer or target.findings:
            continue
        expected = _as_written(target)
        if expected and not any(same(actual, value) for value in expected):
            got = _shown_default(analysis, merge, target, actual)
            wanted = _shown_default(analysis, merge, target, expected[0])
            yield Finding(
                f"the default of `{target.address.names[0]}` becomes {got} and not {wanted}, "
                "because it is first converted to the earlier type",
                Label(type.at, "converts the result of the earlier type"),
                (Label(written.at, "the default as written"),),
                "repeat `default` in the override",
            )


def _shown_default(analysis: Analysis, merge: Merge, variable: Target, default: Value) -> str:
    redactor = analysis.redactor
    return redactor.inline(redactor.mark(merge, variable, "default", default))


def _as_written(target: Target) -> list[Value]:
    """The default's text as the final type, with the optional attributes of either type."""
    default = target.argument("default")
    type = target.argument("type")
    assert default and type
    variable = target.variable[Side.AFTER]
    try:
        value = evaluate_constant(default.expr)
        filled_by_base = variable.base.apply_defaults(value)
        filled_by_override = parse_constraint(type.expr).apply_defaults(value)
        return [
            convert(each, variable.type) for each in (value, filled_by_base, filled_by_override)
        ]
    except (EvalError, ConversionError, LimitExceeded):
        return []
