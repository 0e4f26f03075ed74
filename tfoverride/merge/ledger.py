"""The decisions about one block while they are still being taken."""

from functools import cached_property
from types import MappingProxyType

from tfoverride.diagnostics import Diagnostic
from tfoverride.merge.model import (
    Cascade,
    Decision,
    MatchedBlock,
    Outcome,
    Side,
    Target,
    VariableState,
    winner_of,
)
from tfoverride.merge.slots import Entry, Slot, meta_slot
from tfoverride.module.grammar import ESCAPE
from tfoverride.providers.model import BodySchema
from tfoverride.syntax.body import Block


class Ledger:
    """The working state of the merge of one block. `close` turns it into a `Target`.

    The indexes are built once for the block, as rules consult them for each of its arguments.
    `schema` may come from the built-in index, so rules ask `schema_for` a name.
    """

    def __init__(self, block: MatchedBlock, schema: BodySchema | None) -> None:
        self.block = block
        self.schema = schema
        self.variable: dict[Side, VariableState] = {}
        self.findings: list[Diagnostic] = []
        self._names_in: dict[Block, set[str]] = {}

    @cached_property
    def _entries(self) -> list[dict[Slot, Entry]]:
        # On demand, since every variable gets a ledger and few have an override or an error.
        return self.block.split_layers(self.schema)

    @property
    def base_entries(self) -> dict[Slot, Entry]:
        return self._entries[0]

    @property
    def override_entries(self) -> list[dict[Slot, Entry]]:
        """What each override layer writes."""
        return self._entries[1:] if self.block.layers else []

    @cached_property
    def _decisions(self) -> dict[Slot, list[Decision]]:
        decisions = {}
        for slot, entry in self.base_entries.items():
            if not entry.is_empty_json:
                decisions[slot] = [Decision(entry, Outcome.DECLARED)]
        return decisions

    def record(self, slot: Slot, decision: Decision) -> None:
        self._decisions.setdefault(slot, []).append(decision)

    def overrule(self, slot: Slot, layer: int, finding: Diagnostic) -> None:
        """Reject what `layer` just wrote in `slot`, if anything, now that the whole layer fails."""
        decisions = self._decisions.get(slot)
        if decisions and decisions[-1].entry.layer == layer:
            decisions[-1] = rejection(decisions[-1].entry, finding)

    def entry(self, slot: Slot) -> Entry | None:
        """What is in effect so far."""
        winner = winner_of(self._decisions.get(slot, ()))
        return winner.entry if winner else None

    def settings(self) -> dict[Slot, Entry]:
        return {slot: entry for slot in self._decisions if (entry := self.entry(slot))}

    def close(self) -> Target:
        block = self.block
        decided = None
        if block.layers:
            cascades = {slot: Cascade.of(slot, *each) for slot, each in self._decisions.items()}
            decided = MappingProxyType(cascades)
        return Target(
            block.address,
            block.grammar,
            block.bases,
            block.layers,
            known_schema=self.schema,
            variable=MappingProxyType(self.variable),
            findings=tuple(self.findings),
            decided=decided,
        )

    def schema_for(self, name: str) -> BodySchema | None:
        """The block's schema, if it can be relied on for this name."""
        if self.schema and self.schema.settles(name):
            return self.schema
        return None

    def names_in(self, block: Block) -> set[str]:
        if block not in self._names_in:
            self._names_in[block] = {item.name for item in block.body}
        return self._names_in[block]

    @cached_property
    def required(self) -> frozenset[Slot]:
        return frozenset(required_slots(self.block, self.schema))

    @cached_property
    def meta_names(self) -> list[str]:
        """The meta-arguments that this type of block has, nested blocks included."""
        return [name for name in self.block.grammar.names if name not in (ESCAPE, "dynamic")]

    @cached_property
    def base_arguments(self) -> dict[str, Entry]:
        """What the base gives the provider or the called module, by name."""
        entries = self.base_entries.items()
        return {slot.path[-1]: entry for slot, entry in entries if not slot.is_meta}

    @cached_property
    def known_names(self) -> list[str]:
        """In sorted order, the names of the base, the engine and the schema."""
        settable = self.schema.settable_names if self.schema else ()
        return sorted({*self.base_arguments, *self.meta_names, *settable})


def rejection(entry: Entry, finding: Diagnostic) -> Decision:
    return Decision(entry, Outcome.REJECTED, finding.code, finding.message, finding)


def required_slots(block: MatchedBlock, schema: BodySchema | None) -> list[Slot]:
    slots = [meta_slot(name) for name in block.grammar.required]
    # An action's arguments sit in `config`, which the engine does not check while loading.
    if schema is None or not schema.has_every_name or not block.grammar.rest:
        return slots
    # A provider stops requiring an argument of its own that an environment variable supplies.
    if block.address.type == "provider" and not schema.is_exact:
        return slots
    return slots + [Slot((name,), is_meta=False) for name in schema.required]
