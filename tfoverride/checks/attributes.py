"""Attributes that the merged module reads, and that the declared type of a variable lacks."""

from collections.abc import Iterator
from functools import cache, partial

from tfoverride import limits
from tfoverride.checks.definition import MOST_LABELS, Finding, check
from tfoverride.checks.ignore_comments import unaccepted_losses
from tfoverride.checks.typed_reads import MissingRead, changes_a_type, missing_reads
from tfoverride.compare.analysis import Analysis
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.without_values import WithoutValues
from tfoverride.facts.providers import is_unused_provider
from tfoverride.lang.errors import ErrorKind
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.records import Record, remembered, replace
from tfoverride.source import Source, Span
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.types import ANY, TypeKind, describe
from tfoverride.wording import did_you_mean, listing


class _Reads(Record):
    """The reads of missing attributes that a module's overrides cause."""

    # `validate` fails on these.
    refused: list[MissingRead]
    # These fail or fall back only once there is a value to read from.
    latent: list[MissingRead]


@check("undeclared-attribute", Severity.ERROR, needs_values=True)
def undeclared_attribute(analysis: Analysis) -> Iterator[Finding]:
    """The module reads an attribute that the declared type of a variable does not have.

    The engines find this from the type alone, with no value and no instance.

    main.tf:
        variable "routing" {
          type    = object({ zone_ids = list(string) })
          default = null
        }
        resource "terraform_data" "route" { count = var.routing == null ? 0 : 1 }
    override.tf:
        resource "terraform_data" "route" { input = var.routing.zone_id }
    """
    for merge in analysis.merges:
        for read in _unreported(analysis, _reads(merge).refused):
            finding = _finding(read, f"Unsupported attribute: {_lack(read)}", Label(read.span))
            yield finding.naming(_cause(read))


@check("missing-attribute", Severity.WARNING, needs_values=True)
def missing_attribute(analysis: Analysis) -> Iterator[Finding]:
    """An override reads an attribute that a variable's type lacks, where `validate` does not look.

    `validate` misses such a read in a `dynamic` block, a loop or an arm of a conditional, and
    through `each.value`. The plan fails as soon as it has a value to read from.

    main.tf:
        variable "pools" {
          type    = map(object({ size = string }))
          default = {}
        }
        resource "terraform_data" "pool" { for_each = var.pools }
    override.tf:
        resource "terraform_data" "pool" { input = each.value.zone }
    """
    for merge in analysis.merges:
        reads = [read for read in _reads(merge).latent if not _is_lost(read)]
        # Where one read has a fallback, it usually guards the others.
        guarded = {(read.block, read.slot, read.name) for read in reads if read.has_fallback}
        for read in _unreported(analysis, reads):
            if (read.block, read.slot, read.name) in guarded:
                continue
            message = f"{_lack(read)}, so a plan fails as soon as it reads that"
            cause = _cause(read)
            finding = _finding(read, message, Label(cause))
            if cause != read.span:
                finding = replace(finding, also=(Label(read.span, "read here"), *finding.also))
            yield finding


@check("lost-attribute", Severity.WARNING, needs_values=True)
def lost_attribute(analysis: Analysis) -> Iterator[Finding]:
    """A variable's type is replaced whole, and loses an attribute that the module still reads.

    The engines drop that attribute from whatever is passed in. A plain read of it then fails,
    and `try` or `lookup` always gives its fallback.

    main.tf:
        variable "pools" {
          type    = map(object({ size = string, zone = optional(string) }))
          default = {}
        }
        output "zones" { value = [for pool in var.pools : pool.zone] }
    override.tf:
        variable "pools" { type = map(object({ size = string })) }
    """
    for merge in analysis.merges:
        by_variable: dict[Target, list[MissingRead]] = {}
        for read in _unreported(analysis, _reads(merge).latent):
            if _is_lost(read):
                by_variable.setdefault(read.value.variable, []).append(read)
        for variable, reads in by_variable.items():
            yield _loss(merge, variable, reads)


def _loss(merge: Merge, variable: Target, reads: list[MissingRead]) -> Finding:
    type = _overridden_type(variable)
    assert type
    names = dict.fromkeys(read.name for read in reads)
    lost = unaccepted_losses(merge.module, "lost-attribute", type.at, names)
    reads = [read for read in reads if read.name in lost]
    consequence = "a plan fails as soon as it has a value"
    if all(read.has_fallback for read in reads):
        consequence = "it always gets the fallback, whatever is passed in"
    return Finding(
        f"the type of `{variable.address}` loses {listing(lost)}, which the module reads: "
        f"{consequence}",
        Label(type.at, "types are replaced whole"),
        tuple(Label(read.span, "read here") for read in reads[:MOST_LABELS]),
        "repeat in the override's type the attributes that should stay",
        lost,
    )


def _lack(read: MissingRead) -> str:
    type = read.value.type
    subject = f"the type of `{read.value.variable.address}`"
    if type.kind is TypeKind.OBJECT:
        return f"{subject} has no `{read.name}`"
    return f"{subject} makes this a {describe(type)}, which has no `{read.name}`"


def _finding(read: MissingRead, message: str, at: Label) -> Finding:
    type = read.value.variable.entry(meta_arguments.TYPE)
    also = (Label(type.at, "the type is declared here"),) if type else ()
    help = did_you_mean(read.name, read.value.type.names, "correct the name, or the type")
    return Finding(message, at, also, help)


def _overridden_type(variable: Target) -> Entry | None:
    cascade = variable.cascades.get(meta_arguments.TYPE)
    return cascade.after if cascade and cascade.is_changed else None


def _is_written_in_override(read: MissingRead) -> bool:
    entry = read.block.entry(read.slot)
    return entry is not None and entry.layer > 0


def _is_lost(read: MissingRead) -> bool:
    return not _is_written_in_override(read) and _overridden_type(read.value.variable) is not None


def _cause(read: MissingRead) -> Span:
    """The override to blame."""
    if _is_written_in_override(read):
        return read.span
    if type := _overridden_type(read.value.variable):
        return type.at
    return read.value.override or read.span


def _unreported(analysis: Analysis, reads: list[MissingRead]) -> list[MissingRead]:
    """Those that evaluation with the values at hand has not already failed on."""
    failed = {failure.span.place for failure in analysis.impact.failures}
    return [read for read in reads if read.span.place not in failed]


@remembered
def _reads(merge: Merge) -> _Reads:
    try:
        with limits.deep_stack():
            return _find_reads(merge)
    except (LimitExceeded, RecursionError):
        return _Reads([], [])


def _find_reads(merge: Merge) -> _Reads:
    reads = _Reads([], [])
    blocks = _blocks_to_read(merge)
    missing = missing_reads(merge, Side.AFTER, blocks)
    if not missing:
        return reads
    old = {read.span for read in missing_reads(merge, Side.BEFORE, blocks)}
    refusals = cache(partial(_refusals, merge, WithoutValues(merge)))
    for read in missing:
        if read.span in old or _cause(read).in_file.source.is_ordinary:
            continue
        if (read.span.source, read.span.end) in refusals(read.block, read.slot):
            reads.refused.append(read)
        else:
            reads.latent.append(read)
    return reads


def _blocks_to_read(merge: Merge) -> list[Target]:
    """The overridden blocks, or all blocks if an override changes a type that others see."""
    if all(each.variable[Side.AFTER].type is ANY for each in merge.of_type("variable")):
        return []
    blocks = merge.targets.values() if changes_a_type(merge) else merge.overridden
    return [block for block in blocks if block.address.type != "terraform"]


def _refusals(
    merge: Merge, module: WithoutValues, block: Target, slot: Slot
) -> set[tuple[Source, int]]:
    """Where the reads end that `validate` refuses in one setting for the sake of a type."""
    entry = block.entry(slot)
    if entry is None or is_unused_provider(merge, block):
        return set()
    kinds = [ErrorKind.UNSUPPORTED_ATTRIBUTE]
    if merge.engine.checks_keys_of_unknown_objects:
        kinds.append(ErrorKind.INVALID_INDEX)
    spans = (error.span for error in module.errors(entry.items) if error.kind in kinds)
    return {(span.source, span.end) for span in spans if span}
