"""The merge of one module: match its blocks, then fold the layers of each. The rules decide."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import MappingProxyType
from typing import TypeAlias

from tfoverride.diagnostics import Diagnostic
from tfoverride.engines import Engine
from tfoverride.merge.ledger import Ledger, rejection
from tfoverride.merge.match import Matches
from tfoverride.merge.model import Decision, MatchedBlock, Merge, Outcome, OverrideLayer, Target
from tfoverride.merge.rules import RULES
from tfoverride.merge.rules.bodies import drop_unknown_names_of_the_base
from tfoverride.merge.rules.resources import displace_weaker_repetition
from tfoverride.merge.rules.settings import repeated_settings, require_encryption_method
from tfoverride.merge.rules.variables import convert_default, declare_variable
from tfoverride.merge.slots import Entry
from tfoverride.merge.step import Rule, Step
from tfoverride.merge.validate import merged_errors
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.load import LoadedModule
from tfoverride.providers.model import BodySchema
from tfoverride.records import replace
from tfoverride.source import Span
from tfoverride.syntax.body import Block, Item

# Finds the schema of a block, given the module's merged `terraform` block if it has one.
FindSchema: TypeAlias = Callable[[MatchedBlock, Target | None], BodySchema | None]


def merge_module(module: LoadedModule, find_schema: FindSchema) -> Merge:
    matches = Matches(module)
    errors = list(matches.errors)
    item_errors = dict(module.item_errors)

    # The `terraform` block goes first, as it says whose schema each resource has.
    settings = None
    if block := matches.blocks.get(TERRAFORM_BLOCK):
        for item, problem in repeated_settings(block):
            item_errors.setdefault(item.span, problem)
            errors.append(problem)
        settings = fold(block, None, module, item_errors)

    targets = {}
    for address, block in matches.blocks.items():
        if settings and address == TERRAFORM_BLOCK:
            targets[address] = settings
        else:
            targets[address] = fold(block, find_schema(block, settings), module, item_errors)
    unmatched: tuple[Target, ...] = ()
    if matches.unmatched:
        # Few modules have such a block, so few runs pay for this import.
        from tfoverride.merge.unmatched import judge_unmatched

        unmatched = tuple(judge_unmatched(matches, module))
    return Merge(module, MappingProxyType(targets), unmatched, tuple(errors))


def fold(
    block: MatchedBlock,
    schema: BodySchema | None,
    module: LoadedModule,
    item_errors: Mapping[Span, Diagnostic],
) -> Target:
    """`item_errors` has, by span, the items that the engine refuses before it merges them."""
    if block.layers or block.address.type == "variable":
        ledger = Ledger(block, schema)
        if block.address.type == "variable":
            declare_variable(ledger)
        for layer, entries in zip(block.layers, ledger.override_entries, strict=True):
            for slot, entry in entries.items():
                # Recorded one at a time, since a rule's next decision may depend on its last.
                for decision in _decide(Step(module, ledger, slot, entry, rule=""), item_errors):
                    ledger.record(slot, decision)
            _finish_layer(ledger, layer)
        target = ledger.close()
    else:
        target = Target(block.address, block.grammar, block.bases, (), schema)
    if errors := tuple(merged_errors(target)):
        return replace(target, findings=target.findings + errors, decided=target.cascades)
    return target


def _finish_layer(ledger: Ledger, layer: OverrideLayer) -> None:
    """Record what a layer does to the slots that it does not write."""
    type = ledger.block.address.type
    if type == "variable":
        convert_default(ledger, layer)
    elif type == "terraform":
        require_encryption_method(ledger, layer)
    else:
        drop_unknown_names_of_the_base(ledger, layer)
        displace_weaker_repetition(ledger)


@cache
def rules_for(engine: Engine, pattern: str) -> tuple[Rule, ...]:
    """The rules to ask about a slot, in order."""
    return tuple(rule for rule in RULES if rule.applies_to(engine, pattern))


def _decide(step: Step, item_errors: Mapping[Span, Diagnostic]) -> Iterator[Decision]:
    """An item that has an error is rejected, and the rules decide about the others."""
    entry = step.entry
    sound: list[Item] = []
    rejections = []
    for item in entry.items:
        if item_errors and (problem := _error_of(item, entry, item_errors)):
            rejections.append(rejection(replace(entry, items=(item,)), problem))
        else:
            sound.append(item)
    if sound:
        yield from _ask_rules(replace(step, entry=replace(entry, items=tuple(sound))))
    yield from rejections


def _ask_rules(step: Step) -> Iterator[Decision]:
    """The decisions of the first rule that has any."""
    pattern = step.entry.pattern(step.slot)
    for rule in rules_for(step.engine, pattern):
        assert rule.decide, "a rule with patterns has a function"
        has_answered = False
        for decision in rule.decide(replace(step, rule=rule.name)):
            has_answered = True
            if decision.outcome is Outcome.IGNORED:
                yield from _one_by_one(decision)
            else:
                yield decision
        if has_answered:
            return
    raise AssertionError(f"no rule decides {pattern}")


def _one_by_one(decision: Decision) -> Iterator[Decision]:
    """Each dropped block gets its own warning, on its own line."""
    for item in decision.entry.items:
        entry = replace(decision.entry, items=(item,))
        finding = decision.finding
        if finding:
            finding = replace(finding, at=replace(finding.at, span=entry.at))
        yield replace(decision, entry=entry, finding=finding)


def _error_of(item: Item, entry: Entry, errors: Mapping[Span, Diagnostic]) -> Diagnostic | None:
    """An error in the item itself, inside it, or in a nested block around it."""
    pending = [item]
    for inner in pending:
        if inner.span in errors:
            return errors[inner.span]
        if isinstance(inner, Block):
            pending += inner.body
    for parent in entry.parents[1:]:
        # The parents are those of the entry's first item, and may not be this one's.
        if parent.start <= item.start < parent.end and parent.span in errors:
            return errors[parent.span]
    return None
