"""One block of the report, from its target's decisions."""

from typing import NamedTuple

from tfoverride.checks.losses import lost_names
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.differences import is_same
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import VERDICTS, Cascade, Decision, Merge, Outcome, Side, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.grammar import ESCAPE, ArgumentKind
from tfoverride.report import redact
from tfoverride.report.consequences import remarks
from tfoverride.report.findings import Findings
from tfoverride.report.model import Block, Layer, LayerOutcome, Setting, Snippet
from tfoverride.secrets.redactor import Redactor
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import is_constant
from tfoverride.syntax.write import block_header
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.printing import to_plain
from tfoverride.values.value import Value


class BlockBuilder(NamedTuple):
    """Builds the report's record of one block."""

    analysis: Analysis
    merge: Merge
    target: Target
    findings: Findings
    # Whether to add the snippets and values that only the text formats show.
    for_people: bool
    # Whether to add those for every setting, and not only for the overridden ones.
    explains: bool = False
    # The call of the module that gives the values. By default that is the first.
    path: tuple[str, ...] | None = None

    def block(self) -> Block:
        target = self.target
        settings = tuple(self._setting(cascade) for cascade in target.cascades.values())
        placed = {finding for setting in settings for finding in setting.findings}
        unplaced = [found for found in self.findings.pick(target.findings) if found not in placed]
        return Block(
            address=str(target.address),
            base=redact.place(target.bases[0].header) if target.bases else None,
            override_files=tuple(dict.fromkeys(block.source.path for block in target.overrides)),
            settings=settings,
            header=block_header(target.first_block),
            findings=tuple(unplaced),
        )

    def _setting(self, cascade: Cascade) -> Setting:
        decisions = verdicts(cascade)
        is_overridden = len(cascade.decisions) > 1 or cascade.before is None
        is_shown = self.for_people and (is_overridden or self.explains)
        layers = {id(each.entry): self._layer(cascade, each, is_shown) for each in decisions}
        found = [decision.finding for decision in cascade.decisions]
        for verdict in decisions:
            found += self.findings.within(verdict.entry)
        findings = self.findings.pick(found)
        return Setting(
            name=cascade.name,
            change=cascade.change,
            rule=_deciding_rule(cascade),
            before=layers.get(id(cascade.before)),
            after=layers.get(id(cascade.after)),
            layers=tuple(layers.values()),
            lost=lost_names(self.analysis, self.merge, self.target, cascade),
            converted=self._converted(cascade),
            parents=parent_headers(cascade),
            remarks=tuple(remarks(self.target, cascade)),
            findings=findings,
            is_overridden=is_overridden or bool(findings),
        )

    def _layer(self, cascade: Cascade, decision: Decision, is_shown: bool) -> Layer:
        layer = layer_of(self.analysis.redactor, cascade, decision, with_snippets=is_shown)
        if not is_shown:
            return layer
        return layer._replace(value=self._value(cascade, decision.entry))

    def _value(self, cascade: Cascade, entry: Entry) -> str | None:
        """An argument's value, if its text does not already say it."""
        if entry.argument is None or self.target.address.type == "terraform":
            return None
        expr = entry.argument.expr
        kind = self._argument_kind(cascade.slot)
        # A variable's default is a constant, but its type may convert it or fill it in.
        is_default = kind is ArgumentKind.CONSTANT
        is_computed = kind is ArgumentKind.EXPRESSION and not is_constant(expr)
        if not (is_default or is_computed):
            return None
        value = self._evaluated(cascade, entry)
        if value is None or self.analysis.redactor.hides(value):
            return None
        if not value.is_known:
            return f"unknown: {value.reason}" if self.explains else None
        if is_default and not _differs_from_text(value, expr):
            return None
        return self.analysis.redactor.inline(value)

    def _argument_kind(self, slot: Slot) -> ArgumentKind:
        if not slot.is_meta:
            return ArgumentKind.EXPRESSION
        return self.target.grammar.arguments.get(slot.name, ArgumentKind.EXPRESSION)

    def _evaluated(self, cascade: Cascade, entry: Entry) -> Value | None:
        """Only an entry that is in effect, with the overrides or without them, has a value."""
        configuration = self.analysis.configuration
        for side in (Side.AFTER, Side.BEFORE):
            if cascade.on(side) is entry:
                return configuration.value(self.merge, self.target, cascade.slot, side, self.path)
        return None

    def _converted(self, cascade: Cascade) -> str | None:
        """A variable's default, if an override's type has changed it."""
        if cascade.conversion is None:
            return None
        default = self.target.variable[Side.AFTER].filled_default
        if default is None:
            return None
        redactor = self.analysis.redactor
        return redactor.inline(redactor.mark(self.merge, self.target, "default", default))


def layer_of(
    redactor: Redactor, cascade: Cascade, decision: Decision, with_snippets: bool
) -> Layer:
    """What one file wrote for a setting, without its value."""
    entry = decision.entry
    snippets: tuple[Snippet, ...] = ()
    if with_snippets:
        snippets = tuple(redact.snippet(redactor, item) for item in entry.items)
    return Layer(
        *redact.place(entry.at),
        text="\n".join(redact.text(redactor, item) for item in entry.items),
        outcome=_outcome(cascade, decision),
        rule=decision.rule or None,
        reason=decision.reason or None,
        uncertain=decision.uncertain,
        snippets=snippets,
        value=None,
    )


def parent_headers(cascade: Cascade) -> tuple[str, ...]:
    """The first lines of the nested blocks that hold a setting, such as `lifecycle`."""
    # The first parent is the block itself.
    parents = cascade.decisions[0].entry.parents[1:]
    return tuple(block_header(parent) for parent in parents if parent.type != ESCAPE)


def verdicts(cascade: Cascade) -> list[Decision]:
    """One decision for each entry. One that a later layer displaced takes the reason for that."""
    reasons = {
        id(decision.entry): decision.reason
        for decision in cascade.decisions
        if decision.outcome is Outcome.DISPLACED
    }
    return [
        decision._replace(reason=reasons.get(id(decision.entry), decision.reason))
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
