"""Applying the layers of one block, in order. The rules decide; this only asks them."""

from collections.abc import Iterator, Mapping

from tfoverride.diagnostics import Diagnostic
from tfoverride.merge.model import Decision, Outcome, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.merge.step import AFTER_LAYER_HOOKS, Step, bindings_for
from tfoverride.module.load import Module
from tfoverride.syntax.body import Block, Item


def fold(target: Target, module: Module) -> None:
    for (layer, _), entries in zip(target.layers, target.entries[1:], strict=True):
        for slot, entry in entries.items():
            # Recorded one at a time, since a rule's next decision may depend on its last.
            for decision in _decide(target, slot, entry, module):
                target.record(slot, decision)
        for hook in AFTER_LAYER_HOOKS.get(target.address.type, ()):
            hook(target, layer)


def _decide(target: Target, slot: Slot, entry: Entry, module: Module) -> Iterator[Decision]:
    faults = {item: _fault(item, entry, module.faults) for item in entry.items if module.faults}
    if sound := tuple(item for item in entry.items if not faults.get(item)):
        yield from _ask_rules(Step(module.engine, target, slot, entry._replace(items=sound), ""))
    for item, fault in faults.items():
        if fault:
            faulty = entry._replace(items=(item,))
            yield Decision(faulty, Outcome.REJECTED, fault.code, fault.message, fault)


def _ask_rules(step: Step) -> Iterator[Decision]:
    pattern = step.entry.pattern(step.slot)
    for binding in bindings_for(step.engine, pattern):
        answered = False
        for decision in binding.decide(step._replace(rule=binding.rule)):
            answered = True
            yield from _one_by_one(decision) if decision.outcome is Outcome.IGNORED else [decision]
        if answered:
            return
    raise AssertionError(f"no rule decides {pattern}")


def _one_by_one(decision: Decision) -> Iterator[Decision]:
    """Each dropped block gets its own warning, on its own line."""
    for item in decision.entry.items:
        entry, finding = decision.entry._replace(items=(item,)), decision.finding
        if finding:
            finding = finding._replace(at=finding.at._replace(span=entry.at))
        yield decision._replace(entry=entry, finding=finding)


def _fault(item: Item, entry: Entry, faults: Mapping[Item, Diagnostic]) -> Diagnostic | None:
    """An error in the item itself, inside it, or in a nested block around it."""
    pending: list[Item] = [item]
    for inner in pending:
        if inner in faults:
            return faults[inner]
        if isinstance(inner, Block):
            pending += inner.body
    around = (p for p in entry.parents[1:] if p.start <= item.start < p.end)
    return next((faults[parent] for parent in around if parent in faults), None)
