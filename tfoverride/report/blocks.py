"""One block of the report, from its target's decisions."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from tfoverride import diagnostics
from tfoverride.checks.losses import lost_arguments, lost_inside, removes_blocks
from tfoverride.impact.analysis import Analysis
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate_constant
from tfoverride.merge.model import VERDICTS, Cascade, Decision, Merge, Outcome, Side, Target
from tfoverride.merge.slots import STATE, Entry, meta_slot
from tfoverride.module.grammar import ESCAPE, ArgumentKind
from tfoverride.report import redact
from tfoverride.report.consequences import remarks
from tfoverride.report.model import Block, Diagnostic, Layer, Setting
from tfoverride.source import Source
from tfoverride.syntax.walk import is_constant
from tfoverride.syntax.write import block_header
from tfoverride.values.budget import LimitExceeded
from tfoverride.values.printing import to_data

_DROPPED = {Outcome.IGNORED: "ignored", Outcome.REJECTED: "rejected"}


def _offset(diagnostic: diagnostics.Diagnostic) -> int:
    return diagnostic.at.span.in_file.start


class Findings:
    """Diagnostics by their place, to be shown beside what they are about."""

    def __init__(self, analysis: Analysis, found: Iterable[diagnostics.Diagnostic]) -> None:
        self.shown = {each: redact.diagnostic(analysis.redactor, each) for each in found}
        # By offset and not by line, since minified JSON has all its findings on one line.
        self._by_source: dict[Source, list[diagnostics.Diagnostic]] = {}
        for each in sorted(self.shown, key=_offset):
            self._by_source.setdefault(each.at.span.in_file.source, []).append(each)

    def within(self, entry: Entry) -> list[diagnostics.Diagnostic]:
        found = []
        for item in entry.items:
            start = item.start
            # In JSON the blocks of one type share a key, which stands before the first.
            if item is entry.items[0]:
                start = min(start, entry.at.start)
            in_source = self._by_source.get(item.source, [])
            first = bisect_left(in_source, start, key=_offset)
            found += in_source[first : bisect_left(in_source, item.end, key=_offset)]
        return found

    def pick(self, found: Iterable[diagnostics.Diagnostic | None]) -> tuple[Diagnostic, ...]:
        return tuple(self.shown[d] for d in dict.fromkeys(found) if d and d in self.shown)


class BlockBuilder(NamedTuple):
    """`for_people` adds what only the text formats show, and `explains` does so for every setting.

    `path` picks one call of the module for the values; by default the first.
    """

    analysis: Analysis
    merge: Merge
    target: Target
    findings: Findings
    for_people: bool
    explains: bool = False
    path: tuple[str, ...] | None = None

    def block(self) -> Block:
        target = self.target
        settings = tuple(self._setting(cascade) for cascade in target.cascades.values())
        placed = {finding for setting in settings for finding in setting.findings}
        return Block(
            str(target.address),
            redact.place(target.bases[0].header) if target.bases else None,
            tuple(dict.fromkeys(block.source.path for block in target.overrides)),
            settings,
            block_header(target.first_block),
            tuple(found for found in self.findings.pick(target.findings) if found not in placed),
        )

    def _setting(self, cascade: Cascade) -> Setting:
        verdicts = [d for d in cascade.decisions if d.outcome in (Outcome.DECLARED, *VERDICTS)]
        displaced = {
            id(d.entry): d.reason for d in cascade.decisions if d.outcome is Outcome.DISPLACED
        }
        verdicts = [d._replace(reason=displaced.get(id(d.entry), d.reason)) for d in verdicts]
        is_overridden = len(cascade.decisions) > 1 or cascade.before is None
        is_shown = self.for_people and (is_overridden or self.explains)
        layers = {id(d.entry): self._layer(cascade, d, is_shown) for d in verdicts}
        last = cascade.winner if cascade.after is not cascade.before else None
        found = [d.finding for d in cascade.decisions]
        found += [f for d in verdicts for f in self.findings.within(d.entry)]
        findings = self.findings.pick(found)
        parents = cascade.decisions[0].entry.parents[1:]
        return Setting(
            name=cascade.name,
            change=cascade.change,
            rule=(last or cascade.decisions[-1]).rule or None,
            before=layers.get(id(cascade.before)),
            after=layers.get(id(cascade.after)),
            layers=tuple(layers.values()),
            lost=self._lost(cascade),
            converted=self._converted(cascade),
            parents=tuple(block_header(parent) for parent in parents if parent.type != ESCAPE),
            remarks=tuple(remarks(self.target, cascade)),
            findings=findings,
            is_overridden=is_overridden or bool(findings),
        )

    def _layer(self, cascade: Cascade, decision: Decision, is_shown: bool) -> Layer:
        entry, analysis = decision.entry, self.analysis
        outcome = "effective" if entry is cascade.after else "replaced"
        return Layer(
            *redact.place(entry.at),
            text="\n".join(redact.text(analysis.redactor, item) for item in entry.items),
            outcome=_DROPPED.get(decision.outcome, outcome),
            rule=decision.rule or None,
            reason=decision.reason or None,
            uncertain=decision.uncertain,
            snippets=tuple(
                redact.snippet(analysis.redactor, item) for item in entry.items if is_shown
            ),
            value=self._value(cascade, entry) if is_shown else None,
        )

    def _value(self, cascade: Cascade, entry: Entry) -> str | None:
        """An argument's value, if its text does not already say it."""
        argument, slot = entry.argument, cascade.slot
        kind = self.target.grammar.arguments.get(slot.name) if slot.is_meta else None
        is_default = kind is ArgumentKind.CONSTANT
        if argument is None or self.target.address.type == "terraform":
            return None
        if not is_default and (
            kind not in (None, ArgumentKind.EXPRESSION) or is_constant(argument.expr)
        ):
            return None
        side = next((side for side in reversed(Side) if cascade.on(side) is entry), None)
        value = side and self.analysis.configuration.value(
            self.merge, self.target, slot, side, self.path
        )
        if not value or self.analysis.redactor.hides(value):
            return None
        if not value.is_known:
            return f"unknown: {value.reason}" if self.explains else None
        try:
            if is_default and repr(to_data(evaluate_constant(argument.expr))) == repr(
                to_data(value, True)
            ):
                return None
        except (EvalError, LimitExceeded):
            return None
        return redact.inline(redact.data(self.analysis.redactor, value))

    def _converted(self, cascade: Cascade) -> str | None:
        value = self.target.variable[Side.AFTER].filled_default if cascade.conversion else None
        if value is None:
            return None
        return self.analysis.redactor.inline(
            self.analysis.redactor.mark(self.merge, self.target, "default", value)
        )

    def _lost(self, cascade: Cascade) -> tuple[str, ...]:
        old, new = cascade.before, cascade.after
        if not (old and new) or cascade.change != "replaced":
            return ()
        names: list[str] = []
        if old.blocks and new.blocks:
            is_comparable = cascade.slot not in (STATE, meta_slot("provisioner"))
            is_comparable |= {block.labels for block in old.blocks} == {new.blocks[0].labels}
            is_comparable &= not removes_blocks(new.blocks)
            names += lost_arguments(old.blocks, new.blocks) if is_comparable else ()
        lost = lost_inside(self.analysis, self.merge, self.target, cascade, into_lists=True)
        # A key is known by its name, and an element by its value.
        names += (
            d.name if isinstance(d.path[-1], str) else redact.inline(redact.exact(d.old))
            for d in lost
        )
        return tuple(names)
