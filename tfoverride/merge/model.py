"""The record of a merge."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tfoverride.diagnostics import Diagnostic
from tfoverride.engines import Engine
from tfoverride.lang.constraints import Constraint
from tfoverride.merge.slots import Entry, Slot, meta_slot, resolve_json, split
from tfoverride.module.address import Address
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import Module
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import Type
from tfoverride.values.value import Value


class Side(Enum):
    """The module without any override file, or with all of them."""

    BEFORE = auto()
    AFTER = auto()


class Outcome(Enum):
    DECLARED = auto()
    # The four verdicts. Each item of an override file gets exactly one.
    ADDED = auto()
    REPLACED = auto()
    IGNORED = auto()
    REJECTED = auto()
    # What a layer does to the entry in effect, perhaps without naming it.
    CONVERTED = auto()
    DISPLACED = auto()


VERDICTS = (Outcome.ADDED, Outcome.REPLACED, Outcome.IGNORED, Outcome.REJECTED)
_TAKES_EFFECT = (Outcome.DECLARED, Outcome.ADDED, Outcome.REPLACED)


class Decision(NamedTuple):
    """`uncertain` marks an outcome that only a provider's schema could confirm."""

    entry: Entry
    outcome: Outcome
    rule: str = ""
    reason: str = ""
    finding: Diagnostic | None = None
    uncertain: bool = False


class Cascade(NamedTuple):
    """Every decision about one slot, in order."""

    slot: Slot
    decisions: list[Decision]

    @property
    def before(self) -> Entry | None:
        first = self.decisions[0]
        return first.entry if first.outcome is Outcome.DECLARED else None

    @property
    def winner(self) -> Decision | None:
        """The decision that put the entry in effect there."""
        for decision in reversed(self.decisions):
            if decision.outcome in _TAKES_EFFECT:
                return decision
            if decision.outcome is Outcome.DISPLACED:
                break
        return None

    @property
    def after(self) -> Entry | None:
        winner = self.winner
        return winner.entry if winner else None

    def on(self, side: Side) -> Entry | None:
        decisions = self.decisions
        if len(decisions) == 1 and decisions[0].outcome is Outcome.DECLARED:
            return decisions[0].entry
        return self.before if side is Side.BEFORE else self.after

    @property
    def name(self) -> str:
        """The slot's name, but `cloud` where that is what fills the backend's slot."""
        entry = self.after or self.decisions[-1].entry
        is_state = self.slot == meta_slot("backend")
        return entry.items[0].name if is_state else self.slot.name

    @property
    def change(self) -> str:
        """`kept`, `added`, `replaced`, `restated` or `removed`."""
        before, after = self.before, self.after
        if before is after:
            return "kept"
        if before is None or after is None:
            return "removed" if before else "added"
        return "restated" if same_meaning(before.items, after.items) else "replaced"

    @property
    def is_changed(self) -> bool:
        return self.change not in ("kept", "restated") or self.conversion is not None

    @property
    def is_uncertain(self) -> bool:
        winner = self.winner
        return bool(winner and winner.uncertain)

    @property
    def conversion(self) -> Decision | None:
        """The last conversion of the entry in effect, if an override caused one."""
        converted = [d for d in self.decisions if d.outcome is Outcome.CONVERTED]
        return converted[-1] if converted and converted[-1].entry is self.after else None

    @property
    def shadowed(self) -> list[Decision]:
        """Overrides that applied, and then lost to a later one."""
        after = self.after
        applied = (d for d in self.decisions if d.outcome in (Outcome.ADDED, Outcome.REPLACED))
        return [decision for decision in applied if decision.entry is not after]


class VariableState(NamedTuple):
    """A variable as the engine holds it after some layer.

    `base` fills in optional attributes, whatever `type` has become. `default` is converted.
    `takes_text` says that `--var` and `TF_VAR_*` give a string, and not an expression.
    """

    type: Type
    base: Constraint
    default: Value | None
    nullable: bool
    takes_text: bool

    @property
    def filled_default(self) -> Value | None:
        """The default as expressions see it, with the base's optional attributes filled in."""
        try:
            return self.default and convert(self.base.apply_defaults(self.default), self.type)
        except (ConversionError, LimitExceeded):
            return None


class Target:
    """One block of the module, with every layer that writes in it.

    Only `terraform` has several `bases`, and only it and a default provider may have none.
    A local's layers are `locals` blocks cut down to its one argument.
    """

    def __init__(self, address: Address, grammar: BlockSchema, bases: list[Block]) -> None:
        self.address = address
        self.grammar = grammar
        self.shape = grammar  # The former name, until its last users have moved.
        self.bases = bases
        self.layers: list[tuple[int, list[Block]]] = []
        self.schema: BodySchema | None = None
        self.variable: dict[Side, VariableState] = {}
        self.findings: list[Diagnostic] = []

    @property
    def overrides(self) -> list[Block]:
        return [block for _, blocks in self.layers for block in blocks]

    @property
    def first_block(self) -> Block:
        return (self.bases or self.overrides)[0]

    @cached_property
    def entries(self) -> list[dict[Slot, Entry]]:
        """What the base wrote, and then what each override layer did."""
        layers = [split(n, blocks, self.grammar) for n, blocks in [(0, self.bases), *self.layers]]
        if self.address.type == "module" or not any(b.json for b in self.bases + self.overrides):
            return layers
        for layer in layers:
            for slot, entry in layer.items():
                if not slot.is_meta and entry.parents[-1].type != "required_providers":
                    siblings = [other[slot] for other in layers if slot in other]
                    layer[slot] = resolve_json(entry, self.schema, siblings)
        return layers

    @cached_property
    def cascades(self) -> dict[Slot, Cascade]:
        """Starts with the base's entries. The fold adds the overrides' decisions."""
        base = {slot: entry for slot, entry in self.entries[0].items() if not entry.is_empty_json}
        return {slot: Cascade(slot, [Decision(base[slot], Outcome.DECLARED)]) for slot in base}

    def record(self, slot: Slot, decision: Decision) -> None:
        self.cascades.setdefault(slot, Cascade(slot, [])).decisions.append(decision)

    def entry(self, slot: Slot, side: Side = Side.AFTER) -> Entry | None:
        cascade = self.cascades.get(slot)
        return cascade.on(side) if cascade else None

    def settings(self, side: Side = Side.AFTER) -> dict[Slot, Entry]:
        """What is in effect, the base's slots first."""
        return {slot: e for slot, cascade in self.cascades.items() if (e := cascade.on(side))}

    def argument(self, name: str, side: Side = Side.AFTER) -> Argument | None:
        """One of the engine's own arguments, such as `count` or `lifecycle.enabled`."""
        entry = self.entry(meta_slot(*name.split(".")), side)
        return entry.argument if entry else None

    def flag(self, name: str, side: Side = Side.AFTER) -> bool:
        return flag_value(self.argument(name, side))

    def exists(self, side: Side) -> bool:
        return side is Side.AFTER or bool(self.bases)


class Merge(NamedTuple):
    """`targets` has every block that exists. `unmatched_blocks` override none of them."""

    module: Module
    targets: dict[Address, Target]
    unmatched_blocks: list[Target]
    errors: list[Diagnostic]

    @property
    def directory(self) -> str:
        return self.module.directory

    @property
    def engine(self) -> Engine:
        return self.module.engine

    @property
    def overridden(self) -> list[Target]:
        """In the order in which the override files first name them."""
        targets = [target for target in self.targets.values() if target.layers]
        return sorted(targets, key=lambda target: target.layers[0][0])

    def of_type(self, type: str) -> Iterator[Target]:
        return (target for target in self.targets.values() if target.address.type == type)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        found = [*self.module.errors, *self.errors]
        for target in (*self.targets.values(), *self.unmatched_blocks):
            found += target.findings
            if target.layers:
                decisions = (d for cascade in target.cascades.values() for d in cascade.decisions)
                found += [decision.finding for decision in decisions if decision.finding]
        return list(dict.fromkeys(found))


Variable = VariableState  # The former name, until its last users have moved.
