"""What the analysis of a root says about a place in one of its files."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfoverride.checks.run import diagnose
from tfoverride.compare.analysis import Analysis
from tfoverride.merge.model import Cascade, Side, Target
from tfoverride.merge.slots import Entry
from tfoverride.options import View
from tfoverride.records import replace
from tfoverride.render.text.canvas import Canvas
from tfoverride.render.text.explain import draw_explanation
from tfoverride.report.blocks import BlockBuilder
from tfoverride.report.explain import explain_block
from tfoverride.report.findings import Findings
from tfoverride.report.lookup import Found
from tfoverride.report.model import Setting
from tfoverride.report.pages import rule_pages
from tfoverride.source import Span
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import is_constant
from tfoverride.wording import count

_LONGEST_VALUE = 60
_HOVER_WIDTH = 72

# Whether the cursor is within a span.
IsUnderCursor = Callable[[Span], bool]


class Hint(NamedTuple):
    """What is in effect instead of the base's item at `at`, and where that is written."""

    at: Span
    value: str
    winner: Span
    consequence: str | None


class _Subject(NamedTuple):
    """What the cursor is on: what one file writes for a setting, or else a block's header."""

    target: Target
    block: Block | None = None
    cascade: Cascade | None = None
    entry: Entry | None = None


def hints(analysis: Analysis) -> Iterator[Hint]:
    root = analysis.configuration.root
    builder = BlockBuilder(analysis, Findings(analysis.configuration, ()), View(for_people=True))
    for target in root.overridden:
        settings = builder.block(root, target).settings
        for cascade, setting in zip(target.cascades.values(), settings, strict=True):
            if cascade.before is None or cascade.after is cascade.before:
                continue
            value = _value_in_effect(analysis, target, cascade, setting)
            # A setting that is gone has given way to another, as `for_each` does to `count`.
            winner = cascade.after.at if cascade.after else target.overrides[-1].header
            for item in cascade.before.items:
                at = replace(item.span, start=min(item.start, item.header.start))
                yield Hint(at, value, winner, setting.consequence)


def _value_in_effect(analysis: Analysis, target: Target, cascade: Cascade, setting: Setting) -> str:
    if cascade.after is None or setting.after is None:
        return "not set"
    text = setting.converted or setting.after.value or setting.after.text
    argument = cascade.after.argument
    if argument and "\n" in text and is_constant(argument.expr):
        # Its lines may have comments, and need commas once they are joined.
        root = analysis.configuration.root
        if value := analysis.configuration.value(root, target, cascade.slot, Side.AFTER):
            text = analysis.redactor.inline(value)
    elif len(blocks := cascade.after.blocks) > 1:
        text = count(len(blocks), f"{setting.short_name} block")
    text = " ".join(text.split()) if "\n" in text else text
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def hover(is_under_cursor: IsUnderCursor, analysis: Analysis) -> list[str]:
    """The lines that `explain` gives, less the instances, and then what the rule says."""
    subject = _subject(analysis, is_under_cursor)
    if subject is None:
        return []
    name = tuple(subject.cascade.name.split(".")) if subject.cascade else ()
    found = Found(analysis.configuration.root, (), subject.target, ("",), name)
    block, _ = explain_block(analysis, found, diagnose(analysis, notes=False))
    settings = tuple(setting for setting in block.settings if setting.is_touched)
    if subject.cascade and not settings:
        return []
    canvas = Canvas(_HOVER_WIDTH)
    block = replace(block, settings=settings, instances=None, instances_unknown=None)
    draw_explanation(canvas, block, (), full=False)
    for page in rule_pages():
        if any(setting.rule == page.name for setting in settings):
            canvas.gap()
            canvas.prose(f"{page.name}: {page.paragraphs[0]}")
    return canvas.plain_lines()


def definitions(is_under_cursor: IsUnderCursor, analysis: Analysis) -> list[Span]:
    """From what is replaced to what is in effect, and from an override to its base."""
    subject = _subject(analysis, is_under_cursor)
    if subject is None:
        return []
    target, block, cascade, entry = subject
    if cascade is None or entry is None:
        return [
            each.header for each in (target.overrides if block in target.bases else target.bases)
        ]
    if cascade.after and entry is not cascade.after:
        return [cascade.after.at]
    if entry is cascade.before:
        return [] if cascade.after else [target.overrides[-1].header]
    return [cascade.before.at] if cascade.before else [base.header for base in target.bases]


def _subject(analysis: Analysis, is_under_cursor: IsUnderCursor) -> _Subject | None:
    for target in analysis.configuration.root.overridden:
        for cascade in target.cascades.values():
            for entry in (decision.entry for decision in cascade.decisions):
                if any(map(is_under_cursor, (entry.at, *(item.span for item in entry.items)))):
                    return _Subject(target, cascade=cascade, entry=entry)
        for block in (*target.bases, *target.overrides):
            if is_under_cursor(block.header):
                return _Subject(target, block)
    return None
