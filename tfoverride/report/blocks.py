"""One block of the report, from its target's decisions at one revision or at two."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tfoverride.checks.losses import lost_names
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import is_same
from tfoverride.compare.effects import InstanceEffect
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import (
    VERDICTS,
    Cascade,
    Decision,
    Merge,
    Outcome,
    Side,
    SlotChange,
    Target,
)
from tfoverride.merge.rules.resources import ignores_all
from tfoverride.merge.slots import Entry, Slot, meta_slot
from tfoverride.module.argument_kinds import flag_value
from tfoverride.module.grammar import ESCAPE, ArgumentKind
from tfoverride.options import View
from tfoverride.records import replace
from tfoverride.report import redact
from tfoverride.report.edits import has_document
from tfoverride.report.findings import Findings
from tfoverride.report.lookup import Found
from tfoverride.report.model import (
    Block,
    Consequence,
    Existence,
    Layer,
    LayerOutcome,
    MaskedEdit,
    Setting,
)
from tfoverride.secrets.redactor import Redactor
from tfoverride.source import Span
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant
from tfoverride.syntax.write import block_header
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.printing import inline, to_plain
from tfoverride.values.value import Value

if TYPE_CHECKING:
    from tfoverride.compare.edits import EditedBlock, SettingEdit
    from tfoverride.compare.root_change import RootChange

# What it means to turn a meta-argument on or off. The note `guard-off` tells of a guard that goes.
_TURNED = {
    "lifecycle.create_before_destroy": {
        True: "a replacement now creates the new object before it destroys the old",
        False: "a replacement now destroys the old object before it creates the new",
    },
    "lifecycle.prevent_destroy": {True: "a plan that would destroy or replace this now fails"},
    "nullable": {False: "a null that is passed in now gives the default"},
}


class BlockBuilder:
    """Builds the records of the blocks of one root and its children.

    With a `change`, a setting's `before` is what was in effect at the old revision. Otherwise it
    is the base's. `explained` is the call of the module whose block `explain` is asked about.
    """

    def __init__(
        self,
        analysis: Analysis,
        findings: Findings,
        view: View,
        change: RootChange | None = None,
        explained: tuple[str, ...] | None = None,
    ) -> None:
        self._analysis = analysis
        self._findings = findings
        self._view = view
        self._change = change
        self._explained = explained
        self._consequences = _consequences(analysis.impact.effects)
        masked = change.masked if change else ()
        self._masked = {(edit.target, edit.slot): edit for edit in masked if edit.is_direct}

    def is_worth_showing(self, edit: EditedBlock) -> bool:
        return edit.is_changed or any((edit.new, slot) in self._masked for slot in edit.settings)

    def block(self, merge: Merge, target: Target, edit: EditedBlock | None = None) -> Block:
        """`edit` has the block at two revisions, and `target` is then the later that there is."""
        existence = Existence.BOTH
        if edit is None:
            settings = [self._overridden(merge, target, each) for each in target.cascades.values()]
        else:
            settings = [self._edited(target, *each) for each in edit.settings.items()]
            if edit.old is None:
                existence = Existence.ADDED
            elif edit.new is None:
                existence = Existence.REMOVED
        placed = {finding for setting in settings for finding in setting.findings}
        unplaced = [found for found in self._findings.pick(target.findings) if found not in placed]
        return Block(
            address=str(target.address),
            base=redact.place(target.bases[0].header) if target.bases else None,
            override_files=tuple(dict.fromkeys(block.source.path for block in target.overrides)),
            settings=tuple(settings),
            header=block_header(target.first_block),
            findings=tuple(unplaced),
            existence=existence,
        )

    def _setting(
        self, target: Target, cascade: Cascade, layers: dict[Entry | None, Layer], is_touched: bool
    ) -> Setting:
        """What the overrides do to a setting, as far as that takes no values."""
        found = [decision.finding for decision in cascade.decisions]
        for verdict in _verdicts(cascade):
            found += self._findings.within(verdict.entry)
        findings = self._findings.pick(found)
        return Setting(
            name=cascade.name,
            change=cascade.change,
            rule=_deciding_rule(cascade),
            before=layers.get(cascade.before),
            after=layers.get(cascade.after),
            layers=tuple(layers.values()),
            parents=_parent_headers(cascade),
            findings=findings,
            is_touched=is_touched or bool(findings),
            consequence=self._consequences.get((target.first_block.header, cascade.slot.name)),
        )

    def _overridden(self, merge: Merge, target: Target, cascade: Cascade) -> Setting:
        is_touched = len(cascade.decisions) > 1 or cascade.before is None
        is_shown = self._is_shown(is_touched)
        layers = _layers(self._analysis.redactor, cascade, is_shown)
        if is_shown:
            # An entry that both sides have takes the value that it has with the overrides.
            for side in (Side.BEFORE, Side.AFTER):
                if entry := cascade.on(side):
                    value = self._value(merge, target, cascade.slot, side)
                    layers[entry] = replace(layers[entry], value=value)
        return replace(
            self._setting(target, cascade, layers, is_touched),
            lost=lost_names(self._analysis, merge, target, cascade),
            converted=self._converted(merge, target, cascade),
            remarks=tuple(_remarks(target, cascade)),
        )

    def _edited(self, target: Target, slot: Slot, edit: SettingEdit) -> Setting:
        cascade = edit.new or edit.old
        assert cascade and self._change
        masked = self._masked.get((target, slot))
        change = SlotChange.MASKED if masked else _slot_change(edit)
        is_touched = change is not SlotChange.KEPT
        old = _layers(self._change.old.redactor, edit.old, self._is_shown(is_touched))
        new = _layers(self._change.new.redactor, edit.new, self._is_shown(is_touched))
        after = new.get(edit.after)
        setting = replace(
            self._setting(target, cascade, new, is_touched),
            change=change,
            rule=after.rule if after else None,
            before=old.get(edit.before),
            is_documentation=slot == meta_slot("description"),
        )
        if not is_touched:
            return replace(setting, findings=(), is_touched=False)
        if masked:
            hidden = MaskedEdit(old.get(masked.old), new.get(masked.new), redact.place(masked.at))
            return replace(setting, masked_edit=hidden)
        return setting

    def _is_shown(self, is_touched: bool) -> bool:
        """Whether a setting needs the snippets and values that only the text formats show."""
        return self._view.for_people and (is_touched or self._view.full)

    def _value(self, merge: Merge, target: Target, slot: Slot, side: Side) -> str | None:
        """An argument's value on one side, if its text does not already say it."""
        entry = target.entry(slot, side)
        if entry is None or entry.argument is None or target.address.type == "terraform":
            return None
        expr = entry.argument.expr
        kind = ArgumentKind.EXPRESSION
        if slot.is_meta:
            kind = target.grammar.arguments.get(slot.name, kind)
        # A variable's default is a constant, but its type may convert it or fill it in.
        is_default = kind is ArgumentKind.CONSTANT
        is_computed = kind is ArgumentKind.EXPRESSION and not is_constant(expr)
        # In a child it depends on the call, so the effects of each tell it.
        has_one_call = merge is self._analysis.configuration.root or self._explained is not None
        if not (is_default or (is_computed and has_one_call)):
            return None
        value = self._analysis.configuration.value(merge, target, slot, side, self._explained)
        if value is None or self._analysis.redactor.hides(value):
            return None
        if not value.is_known:
            return f"unknown: {value.reason}" if self._view.full else None
        if is_default and not _differs_from_text(value, expr):
            return None
        # The effects tell how a document changes, which on one line would be all escapes.
        plain = self._analysis.redactor.plain(value)
        return None if has_document(plain) and self._explained is None else inline(plain)

    def _converted(self, merge: Merge, target: Target, cascade: Cascade) -> str | None:
        """A variable's default, if an override's type has changed it."""
        if cascade.conversion is None:
            return None
        default = target.variable[Side.AFTER].filled_default
        if default is None:
            return None
        redactor = self._analysis.redactor
        return redactor.inline(redactor.mark(merge, target, "default", default))


def narrowed(block: Block, asked: Sequence[Found]) -> Block:
    """The block with only the settings that one of these addresses asks for."""
    kept = (each for each in block.settings if any(at.has_setting(each.name) for at in asked))
    return replace(block, settings=tuple(kept))


def _layers(
    redactor: Redactor, cascade: Cascade | None, with_snippets: bool
) -> dict[Entry | None, Layer]:
    """What each file wrote for a setting, without its value."""
    if cascade is None:
        return {}
    layers: dict[Entry | None, Layer] = {}
    for decision in _verdicts(cascade):
        entry = decision.entry
        place = redact.place(entry.at)
        texts = {item: redact.text(redactor, item) for item in entry.items}
        shown = texts.items() if with_snippets else ()
        layers[entry] = Layer(
            place.file,
            place.line,
            text="\n".join(texts.values()),
            outcome=_outcome(cascade, decision),
            rule=decision.rule or None,
            reason=decision.reason or None,
            uncertain=decision.uncertain,
            snippets=tuple([redact.snippet(redactor, *each) for each in shown]),
        )
    return layers


def _slot_change(edit: SettingEdit) -> SlotChange:
    if not edit.is_changed:
        return SlotChange.KEPT
    if edit.before is None:
        return SlotChange.ADDED
    if edit.after is None:
        return SlotChange.REMOVED
    return SlotChange.REPLACED


def _parent_headers(cascade: Cascade) -> tuple[str, ...]:
    """The first lines of the nested blocks that hold a setting, such as `lifecycle`."""
    # The first parent is the block itself.
    parents = cascade.decisions[0].entry.parents[1:]
    return tuple(block_header(parent) for parent in parents if parent.type != ESCAPE)


def _verdicts(cascade: Cascade) -> list[Decision]:
    """One decision for each entry. One that a later layer displaced takes the reason for that."""
    reasons = {
        id(decision.entry): decision.reason
        for decision in cascade.decisions
        if decision.outcome is Outcome.DISPLACED
    }
    return [
        replace(decision, reason=reasons.get(id(decision.entry), decision.reason))
        for decision in cascade.decisions
        if decision.outcome is Outcome.DECLARED or decision.outcome in VERDICTS
    ]


def _deciding_rule(cascade: Cascade) -> str | None:
    """The rule that put an override in effect, or else the last that had a say."""
    if cascade.winner and cascade.after is not cascade.before:
        return cascade.winner.rule or None
    return cascade.decisions[-1].rule or None


def _outcome(cascade: Cascade, decision: Decision) -> LayerOutcome:
    if decision.outcome is Outcome.IGNORED:
        return LayerOutcome.IGNORED
    if decision.outcome is Outcome.REJECTED:
        return LayerOutcome.REJECTED
    if decision.entry is cascade.after:
        return LayerOutcome.EFFECTIVE
    return LayerOutcome.REPLACED


def _differs_from_text(value: Value, expr: Expr) -> bool:
    try:
        written = evaluate_constant(expr)
    except (EvalError, LimitExceeded):
        return False
    return not is_same(to_plain(written), to_plain(value, reveal=True))


def _consequences(effects: Iterable[InstanceEffect]) -> dict[tuple[Span, str], Consequence | None]:
    """The worst that each setting does to any instance, by its block's header and its name."""
    found: dict[tuple[Span, str], Consequence | None] = {}
    for effect in effects:
        for consequence, paths in (
            (Consequence.REPLACES, effect.forced_by),
            (Consequence.MAY_REPLACE, effect.may_be_forced_by),
            (Consequence.IGNORED, effect.ignored),
        ):
            for path in paths:
                setting = (effect.at, re.split(r"[.\[]", path)[0])
                found[setting] = Consequence.worst([consequence, found.get(setting)])
    return found


def _remarks(target: Target, cascade: Cascade) -> Iterator[str]:
    """What belongs under the diff of one setting."""
    name = cascade.slot.name
    if not (cascade.slot.is_meta and cascade.after and cascade.is_changed):
        return
    if name in _TURNED:
        default = name == "nullable"
        was_on = flag_value(target.argument(name, Side.BEFORE), default)
        is_on = flag_value(target.argument(name, Side.AFTER), default)
        if was_on != is_on and is_on in _TURNED[name]:
            yield _TURNED[name][is_on]
    elif name == "lifecycle.ignore_changes" and ignores_all(cascade.after):
        yield "once the resource exists, changes to all its arguments are now ignored"
    elif name == "provisioner":
        yield "provisioners run only when the resource is created or destroyed"
    elif name in ("count", "for_each") and cascade.before is None:
        yield "the instances' addresses change, and references now need a key"


def state_move(before: Entry | None, after: Entry | None) -> str:
    """A sentence on another kind of backend, or nothing."""
    old, new = _state_store(before), _state_store(after)
    return "" if old == new else f"State goes to {new}, and not to {old}"


def _state_store(entry: Entry | None) -> str:
    """Where a `backend` or `cloud` block keeps the state."""
    if entry is None:
        return "the local backend"
    block = entry.blocks[0]
    return f"the {block.labels[0]} backend" if block.labels else "the `cloud` workspace"
