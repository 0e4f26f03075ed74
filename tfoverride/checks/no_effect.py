"""Overrides that apply, and still do not give what their author wrote."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.checks.losses import contents, outline
from tfoverride.diagnostics import Label, Severity
from tfoverride.impact.analysis import Analysis
from tfoverride.impact.differences import ABSENT, is_same
from tfoverride.lang.constraints import parse_constraint
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import Cascade, Merge, Side, SlotChange, Target
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.slots import Entry, meta_slot
from tfoverride.source import Span
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.syntax.walk import children, plain_text, traversal
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.value import Value, same

_DEFAULT, _TYPE = meta_slot("default"), meta_slot("type")


def _overridden(analysis: Analysis, type: str = "") -> Iterator[tuple[Merge, Target]]:
    for merge in analysis.merges:
        yield from ((merge, t) for t in merge.overridden if type in ("", t.address.type))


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
    for _, target in _overridden(analysis):
        for cascade in target.cascades.values():
            winner = cascade.after or target.entry(meta_slot("count"))
            for loser in (decision.entry for decision in cascade.shadowed):
                if winner and not same_meaning(loser.items, winner.items):
                    yield _shadowed(target, loser, winner)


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
    for _, target in _overridden(analysis, "resource"):
        ignored = target.entry(meta_slot("lifecycle", "ignore_changes"))
        for cascade in target.cascades.values():
            if not (ignored and cascade.after and cascade.is_changed) or cascade.slot.is_meta:
                continue
            for name, span in _ignoring(analysis, cascade, ignored):
                yield Finding(
                    f"`{name}` has no effect if the resource already exists: "
                    f"`ignore_changes` at {span.place} hides it",
                    Label(cascade.after.at, "used on creation only"),
                    (Label(span, "an existing resource keeps its value"),),
                    "take it out of that `ignore_changes`; `[]` does not clear it",
                )
                break


def _ignoring(analysis: Analysis, cascade: Cascade, ignored: Entry) -> Iterator[tuple[str, Span]]:
    """The items of `ignore_changes` that cover what this setting changes."""
    assert ignored.argument
    if ignores_all(ignored):
        yield cascade.name, ignored.argument.expr.span
        return
    for item in children(ignored.argument.expr):
        first, *rest = traversal(item) or (plain_text(item) or "").split(".")
        if first == cascade.name and (not rest or _changes_path(analysis, cascade, rest)):
            yield ".".join([first, *rest]), item.span


def _changes_path(analysis: Analysis, cascade: Cascade, path: list[str]) -> bool:
    old, new = cascade.before, cascade.after
    if not (old and new):
        return False
    if old.argument and new.argument:
        before, after = (outline(analysis, a.expr) for a in (old.argument, new.argument))
        for key in path:
            # Where either side is no map that is written out, the key's fate is not known.
            if not (isinstance(before, dict) and isinstance(after, dict)):
                return False
            before = before.get(key, ABSENT)
            after = after.get(key, ABSENT)
        return not is_same(before, after)
    names = [step for step in path if not step.isdigit()]
    if len(old.blocks) != 1 or len(new.blocks) != 1 or len(names) != 1:
        return False
    had, has = ([i for i in contents(e.blocks[0]) if i.name == names[0]] for e in (old, new))
    return not same_meaning(had, has)


@check("hidden-default", Severity.WARNING, needs_values=True)
def hidden_default(analysis: Analysis) -> Iterator[Finding]:
    """An override changes only a variable's default, and any value that is passed in beats it.

    main.tf:
        variable "size" { default = "small" }
    override.tf:
        variable "size" { default = "huge" }
    terraform.tfvars:
        size = "medium"
    """
    for merge, target in _overridden(analysis, "variable"):
        name, cascade = target.address.names[0], target.cascades.get(_DEFAULT)
        given = (
            analysis.configuration.inputs.given.get(name)
            if merge is analysis.configuration.root
            else None
        )
        if not (given and cascade and cascade.after):
            continue
        if cascade.change not in (SlotChange.ADDED, SlotChange.REPLACED):
            continue
        value, default = (
            analysis.configuration.after.variable((), name),
            target.variable[Side.AFTER].filled_default,
        )
        if not (value and default and same(value, default)):
            yield Finding(
                f"this default of `{name}` is not used: {given.origin} gives it a value",
                Label(cascade.after.at, "only a default"),
                (Label(given.at, "this wins"),) if given.at else (),
                "change that value, or set one in a *.auto.tfvars file",
            )


@check("altered-default", Severity.WARNING)
def altered_default(analysis: Analysis) -> Iterator[Finding]:
    """A default that passes through an earlier type can end up other than it is written.

    main.tf:
        variable "id" {
          type    = number
          default = "007"
        }
    override.tf:
        variable "id" { type = string }
    """
    for merge, target in _overridden(analysis, "variable"):
        written, type = target.entry(_DEFAULT), target.entry(_TYPE)
        actual = target.variable[Side.AFTER].default
        if not (written and type and actual) or type.layer <= written.layer or target.findings:
            continue
        expected = _as_written(target)
        if expected and not any(same(actual, value) for value in expected):
            got, wanted = (
                analysis.redactor.inline(analysis.redactor.mark(merge, target, "default", value))
                for value in (actual, expected[0])
            )
            yield Finding(
                f"the default of `{target.address.names[0]}` becomes {got} and not {wanted}, "
                "because it is first converted to the earlier type",
                Label(type.at, "converts the result of the earlier type"),
                (Label(written.at, "the default as written"),),
                "repeat `default` in the override",
            )


def _as_written(target: Target) -> list[Value]:
    """The default's text as the final type, with the optional attributes of either type."""
    default, type = target.argument("default"), target.argument("type")
    assert default and type
    variable = target.variable[Side.AFTER]
    try:
        value = evaluate_constant(default.expr)
        fillings = (
            value,
            *(c.apply_defaults(value) for c in (variable.base, parse_constraint(type.expr))),
        )
        return [convert(filled, variable.type) for filled in fillings]
    except (EvalError, ConversionError, LimitExceeded):
        return []
