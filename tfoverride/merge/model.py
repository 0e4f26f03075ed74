"""The record of a merge. Nothing here changes once it is built."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, StrEnum, auto
from functools import cached_property
from types import MappingProxyType

from tfoverride.diagnostics import Diagnostic, errors_in
from tfoverride.engines import ENGINES, Engine
from tfoverride.lang.constraints import Constraint
from tfoverride.merge.slots import STATE, Entry, Slot, meta_slot, split, with_json_keys_read
from tfoverride.module.address import Address
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import BlockSchema
from tfoverride.module.load import LoadedModule
from tfoverride.providers.model import BodySchema
from tfoverride.records import Record, Subject
from tfoverride.syntax.body import Argument, Block
from tfoverride.syntax.equivalence import same_meaning
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import Type
from tfoverride.values.value import Value


class Side(StrEnum):
    """The module without any override file, or with all of them."""

    BEFORE = auto()
    AFTER = auto()


class Outcome(Enum):
    """What became of an entry."""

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


class SlotChange(StrEnum):
    """How the overrides together change one slot. The values are those of the JSON report."""

    KEPT = "kept"
    ADDED = "added"
    REPLACED = "replaced"
    # Written again, with the same meaning.
    RESTATED = "restated"
    REMOVED = "removed"
    # Only between two revisions: the base was edited, and an override keeps that from any effect.
    MASKED = "masked"


class Decision(Record):
    """What one rule decided about one entry, and why.

    `uncertain` marks an outcome that only a provider's schema could confirm.
    """

    entry: Entry
    outcome: Outcome
    rule: str = ""
    reason: str = ""
    finding: Diagnostic | None = None
    uncertain: bool = False


def winner_of(decisions: Sequence[Decision]) -> Decision | None:
    """Of the decisions about one slot, the one that put the entry in effect there."""
    for decision in reversed(decisions):
        if decision.outcome in _TAKES_EFFECT:
            return decision
        if decision.outcome is Outcome.DISPLACED:
            break
    return None


class Cascade(Record):
    """Every decision about one slot, in order. `after` is the entry of the `winner`."""

    slot: Slot
    decisions: tuple[Decision, ...]
    before: Entry | None
    winner: Decision | None
    after: Entry | None

    @classmethod
    def of(cls, slot: Slot, *decisions: Decision) -> "Cascade":
        first = decisions[0]
        before = first.entry if first.outcome is Outcome.DECLARED else None
        winner = winner_of(decisions)
        return cls(slot, decisions, before, winner, winner.entry if winner else None)

    def on(self, side: Side) -> Entry | None:
        return self.before if side is Side.BEFORE else self.after

    @property
    def name(self) -> str:
        """The slot's name, but `cloud` where that is what fills the backend's slot."""
        if self.slot != STATE:
            return self.slot.name
        entry = self.after or self.decisions[-1].entry
        return entry.items[0].name

    @property
    def change(self) -> SlotChange:
        before = self.before
        after = self.after
        if before is after:
            return SlotChange.KEPT
        if before is None:
            return SlotChange.ADDED
        if after is None:
            return SlotChange.REMOVED
        if same_meaning(before.items, after.items):
            return SlotChange.RESTATED
        return SlotChange.REPLACED

    @property
    def is_changed(self) -> bool:
        is_same = self.change in (SlotChange.KEPT, SlotChange.RESTATED)
        return not is_same or self.conversion is not None

    @property
    def is_uncertain(self) -> bool:
        return self.winner is not None and self.winner.uncertain

    @property
    def conversion(self) -> Decision | None:
        """The last conversion of the entry in effect, if an override caused one."""
        for decision in reversed(self.decisions):
            if decision.outcome is Outcome.CONVERTED:
                return decision if decision.entry is self.after else None
        return None

    @property
    def shadowed(self) -> list[Decision]:
        """Overrides that applied, and then lost to a later one."""
        after = self.after
        applied = (d for d in self.decisions if d.outcome in (Outcome.ADDED, Outcome.REPLACED))
        return [decision for decision in applied if decision.entry is not after]


class VariableState(Record):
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
        if self.default is None:
            return None
        try:
            return convert(self.base.apply_defaults(self.default), self.type)
        except (ConversionError, LimitExceeded):
            return None


class OverrideLayer(Record):
    """One override block, or all the `terraform` blocks of one override file.

    The layers of a module are numbered from 1, in the order in which the engine applies them.
    """

    number: int
    blocks: tuple[Block, ...]


class MatchedBlock(Subject):
    """One block of the module, paired with the layers that override it.

    Only `terraform` has several `bases`, and only it and a default provider may have none.
    A local's blocks are `locals` blocks cut down to its one argument.
    """

    address: Address
    grammar: BlockSchema
    bases: tuple[Block, ...]
    layers: tuple[OverrideLayer, ...]

    @property
    def overrides(self) -> tuple[Block, ...]:
        if not self.layers:
            return ()  # Nearly every block has none, and every search of a module asks.
        return tuple(block for layer in self.layers for block in layer.blocks)

    @property
    def first_block(self) -> Block:
        return self.bases[0] if self.bases else self.layers[0].blocks[0]

    def exists(self, side: Side) -> bool:
        return side is Side.AFTER or bool(self.bases)

    def split_layers(self, schema: BodySchema | None) -> list[dict[Slot, Entry]]:
        """What the base wrote in each slot, and then what each override layer did."""
        entries = [split(0, self.bases, self.grammar)]
        entries += [split(layer.number, layer.blocks, self.grammar) for layer in self.layers]
        # A module call has no nested blocks, so each of its JSON keys is an argument.
        may_nest = self.address.type != "module"
        if may_nest and any(block.json for block in self.bases + self.overrides):
            return with_json_keys_read(entries, schema)
        return entries


class Target(MatchedBlock):
    """One block of the module, with every decision that the merge took about it.

    `variable` is empty but for a variable. `decided` is None where there was nothing to decide:
    read `cascades`, which covers that case too. `known_schema` may come from the built-in index.
    """

    known_schema: BodySchema | None
    variable: Mapping[Side, VariableState] = MappingProxyType({})
    findings: tuple[Diagnostic, ...] = ()
    decided: Mapping[Slot, Cascade] | None = None

    @property
    def schema(self) -> BodySchema | None:
        """The block's schema if it is exact, so that breaking it is certainly an error."""
        if self.known_schema and self.known_schema.is_exact:
            return self.known_schema
        return None

    @cached_property
    def cascades(self) -> Mapping[Slot, Cascade]:
        """Each slot that any layer writes, the base's first."""
        if self.decided is not None:
            return self.decided
        # Worked out on demand, since most blocks have no override and are never looked at.
        settings = self.settings().items()
        return MappingProxyType(
            {slot: Cascade.of(slot, Decision(entry, Outcome.DECLARED)) for slot, entry in settings}
        )

    @cached_property
    def _in_effect(self) -> dict[Side, dict[Slot, Entry]]:
        if self.decided is None:
            declared = self.split_layers(self.known_schema)[0].items()
            entries = {slot: entry for slot, entry in declared if not entry.is_empty_json}
            return {Side.BEFORE: entries, Side.AFTER: entries}
        cascades = self.decided.items()
        return {side: {slot: e for slot, c in cascades if (e := c.on(side))} for side in Side}

    def entry(self, slot: Slot, side: Side = Side.AFTER) -> Entry | None:
        return self._in_effect[side].get(slot)

    def settings(self, side: Side = Side.AFTER) -> Mapping[Slot, Entry]:
        """What is in effect, the base's slots first."""
        return self._in_effect[side]

    def argument(self, name: str, side: Side = Side.AFTER) -> Argument | None:
        """A meta-argument, such as `count` or `lifecycle.enabled`."""
        entry = self.entry(meta_slot(*name.split(".")), side)
        return entry.argument if entry else None

    def flag(self, name: str, side: Side = Side.AFTER) -> bool:
        return flag_value(self.argument(name, side))


class Merge(Subject):
    """One module with its override files applied.

    `targets` has every block that exists. `unmatched_blocks` override none of them.
    """

    module: LoadedModule
    targets: Mapping[Address, Target]
    unmatched_blocks: tuple[Target, ...]
    errors: tuple[Diagnostic, ...]

    @property
    def directory(self) -> str:
        return self.module.directory

    @property
    def engine(self) -> Engine:
        return self.module.engine

    @cached_property
    def overridden(self) -> list[Target]:
        """In the order in which the override files first name them."""
        targets = [target for target in self.targets.values() if target.layers]
        return sorted(targets, key=lambda target: target.layers[0].number)

    def of_type(self, type: str) -> Iterator[Target]:
        return iter(self._targets_by_type.get(type, ()))

    @cached_property
    def _targets_by_type(self) -> Mapping[str, list[Target]]:
        by_type: dict[str, list[Target]] = {}
        for address, target in self.targets.items():
            by_type.setdefault(address.type, []).append(target)
        return by_type

    @cached_property
    def references_by_type(self) -> Mapping[str, list[str]]:
        """How expressions name the blocks of each type, sorted, for suggestions."""
        return {
            type: sorted(target.address.reference for target in targets)
            for type, targets in self._targets_by_type.items()
        }

    @property
    def may_need_another_engine(self) -> bool:
        """Whether the module does not load, or mentions a name that only the other engine has."""
        if errors_in(self.diagnostics):
            return True
        objects = {name for engine in ENGINES.values() for name in engine.object_names}
        names = [f"{name}." for name in objects.difference(self.engine.object_names)]
        names += self.engine.missing_functions
        return any(name in file.source.text for file in self.module.files for name in names)

    @cached_property
    def diagnostics(self) -> Sequence[Diagnostic]:
        found = [*self.module.errors, *self.errors]
        for target in (*self.targets.values(), *self.unmatched_blocks):
            found += target.findings
            if target.layers:
                for cascade in target.cascades.values():
                    found += [each.finding for each in cascade.decisions if each.finding]
        return list(dict.fromkeys(found))
