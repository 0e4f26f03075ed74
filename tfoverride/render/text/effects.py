"""The "changed indirectly" section of `preview`."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, cells
from tfoverride.render.text.conditional import conditional_changes, draw_conditional
from tfoverride.report.model import MOST_INSTANCES_SHOWN, Action, Edit, Effect, Expansion, Module
from tfoverride.wording import count, listing

_MOST_CAUSES = 4
_MOST_EDITS = 8
_MOST_KEYS = 6
_INDENT = "    "
_SURE_ACTIONS = (Action.ADDED, Action.REMOVED, Action.REPLACED, Action.MOVED)


class BlockEffects(NamedTuple):
    """All that happens to one block's instances."""

    effects: list[Effect]
    expansions: list[Expansion]

    @property
    def only_may_change(self) -> bool:
        if self.expansions:
            return False
        return not any(
            effect.action in _SURE_ACTIONS or _sure_edits(effect) for effect in self.effects
        )

    @property
    def through(self) -> tuple[str, ...]:
        names = {name for effect in self.effects for name in effect.through}
        names.update(name for expansion in self.expansions for name in expansion.through)
        return tuple(sorted(names))

    def with_action(self, *actions: Action) -> list[Effect]:
        return [effect for effect in self.effects if effect.action in actions]


def indirect_changes(module: Module) -> dict[str, BlockEffects]:
    """By block, without what the diff already shows and what needs a replacement to happen."""
    blocks: dict[str, BlockEffects] = {}
    for effect in module.effects:
        if effect.only_if_replaced:
            continue
        edits = tuple(edit for edit in effect.edits if not edit.only_if_replaced)
        # With no arguments, it is the set of instances that may change.
        if edits or effect.action in _SURE_ACTIONS or effect.triggered_by or not effect.arguments:
            group = blocks.setdefault(effect.block, BlockEffects([], []))
            group.effects.append(effect._replace(edits=edits))
    for expansion in module.expansions:
        blocks.setdefault(expansion.block, BlockEffects([], [])).expansions.append(expansion)
    return blocks


def draw_effects(canvas: Canvas, module: Module, full: bool, is_headed: bool = True) -> None:
    by_cause: dict[tuple[str, ...], dict[str, BlockEffects]] = {}
    groups_by_block = indirect_changes(module)
    causes = _causes(groups_by_block, full)
    for block, group in groups_by_block.items():
        by_cause.setdefault(causes[block], {})[block] = group
    conditional = conditional_changes(module)
    if (by_cause or conditional) and is_headed:
        canvas.heading("Changed indirectly")
    elif (by_cause or conditional) and module.blocks:
        canvas.gap()
    for position, (through, groups) in enumerate(by_cause.items()):
        if position:
            canvas.gap()
        if through:
            canvas.prose(f"through {listing(through, _MOST_CAUSES)}", DIM, "  ")
        _draw_blocks(canvas, groups, full)
    if by_cause and conditional:
        canvas.gap()
    draw_conditional(canvas, conditional, full)


def _causes(groups: dict[str, BlockEffects], full: bool) -> dict[str, tuple[str, ...]]:
    """The causes to list each block under.

    Blocks that only may change, and for one reason, share a line and so the causes of them all.
    """
    causes = {block: group.through for block, group in groups.items()}
    by_reason: dict[str | None, list[str]] = {}
    for block, group in groups.items():
        if group.only_may_change and not full:
            by_reason.setdefault(group.effects[0].reason, []).append(block)
    for blocks in by_reason.values():
        shared = tuple(sorted({name for block in blocks for name in causes[block]}))
        causes |= dict.fromkeys(blocks, shared)
    return causes


def _draw_blocks(canvas: Canvas, groups: dict[str, BlockEffects], full: bool) -> None:
    doubtful: dict[str | None, list[str]] = {}
    for block, group in groups.items():
        if group.only_may_change and not full:
            doubtful.setdefault(group.effects[0].reason, []).append(block)
        else:
            _draw_block(canvas, block, group, full)
    for reason, blocks in doubtful.items():
        canvas.prose(f"{listing(blocks)} may change: {reason}", DIM, "?   ")


def _draw_block(canvas: Canvas, block: str, group: BlockEffects, full: bool) -> None:
    actions = {effect.action for effect in group.effects}
    place = group.effects[0].place if group.effects else group.expansions[0].place
    if actions == {Action.ADDED} and not group.expansions:
        heading = (f"+   {block}", NEW)
    elif actions == {Action.REMOVED} and not group.expansions:
        heading = (f"-   {block}", OLD)
    else:
        heading = (f"~   {block}", CHANGED)
    canvas.beside([heading], str(place))
    # The heading says all there is about a block whose one instance comes or goes.
    is_whole_block = heading[1] != CHANGED and all(not _label(each) for each in group.effects)
    if not is_whole_block:
        _draw_keys(canvas, group, full)
    _draw_moves(canvas, group, full)
    _draw_removed_blocks(canvas, group)
    _draw_replacements(canvas, group, full)
    edited = [effect for effect in group.with_action(Action.MOVED) if effect.edits]
    changed = group.with_action(Action.CHANGED, Action.MAY_CHANGE, Action.REPLACED)
    _draw_changes(canvas, changed + edited, full)


def _draw_keys(canvas: Canvas, group: BlockEffects, full: bool) -> None:
    """The instances that come and go."""
    if group.expansions:
        first = group.expansions[0]
        # An empty key means that one side has no `count` at all.
        if first.argument == "count" and "" not in first.before + first.after:
            canvas.add((f"  {_INDENT}count: {len(first.before)} -> {len(first.after)}", PLAIN))
    dropped = [_label(effect) for effect in group.with_action(Action.REMOVED)]
    added = [_label(effect) for effect in group.with_action(Action.ADDED)]
    if not group.effects:
        # A module call has no effects of its own, so only its keys tell.
        for expansion in group.expansions:
            old = set(expansion.before)
            new = set(expansion.after)
            dropped += [key for key in expansion.before if key not in new]
            added += [key for key in expansion.after if key not in old]
    if dropped:
        canvas.prose(f"drops {_instances(dropped, full)}", OLD, f"- {_INDENT}")
    if added:
        canvas.prose(f"adds {_instances(added, full)}", NEW, f"+ {_INDENT}")


def _draw_moves(canvas: Canvas, group: BlockEffects, full: bool) -> None:
    moved = group.with_action(Action.MOVED)
    shown = moved if full else moved[:MOST_INSTANCES_SHOWN]
    for effect in shown:
        text = f"{_label(effect)} moved from {effect.moved_from}".lstrip()
        canvas.prose(text, PLAIN, f"  {_INDENT}")
    if rest := len(moved) - len(shown):
        canvas.prose(f"and {rest} more moved", DIM, f"  {_INDENT}... ")


def _draw_removed_blocks(canvas: Canvas, group: BlockEffects) -> None:
    verdicts = {effect.keeps_object for effect in group.effects}
    if True in verdicts:
        canvas.prose(
            "a `removed` block keeps the object, and only forgets it", PLAIN, f"  {_INDENT}"
        )
    if False in verdicts:
        canvas.prose("a `removed` block destroys the object", OLD, f"  {_INDENT}")


def _draw_replacements(canvas: Canvas, group: BlockEffects, full: bool) -> None:
    """The instances that `replace_triggered_by` replaces, and those that it may."""
    triggered = [effect for effect in group.effects if effect.triggered_by]
    sure = [effect for effect in triggered if effect.action is Action.REPLACED]
    unsure = [effect for effect in triggered if effect.action is not Action.REPLACED]
    if sure:
        canvas.prose(_replacement("replaced", sure, full), CHANGED, f"~ {_INDENT}")
    if unsure:
        canvas.prose(_replacement("may be replaced", unsure, full), DIM, f"? {_INDENT}")


def _replacement(verb: str, effects: list[Effect], full: bool) -> str:
    triggers = dict.fromkeys(address for effect in effects for address in effect.triggered_by)
    text = f"{verb}: replace_triggered_by names {listing(triggers, 3)}"
    labels = [_label(effect) for effect in effects]
    if any(labels):
        return f"{_instances(labels, full)} {text}"
    return text


def _draw_changes(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    """The arguments that differ in the instances that both sides have."""
    told = [
        effect
        for effect in effects
        if _sure_edits(effect) or not (effect.edits or effect.triggered_by)
    ]
    shown = told if full else told[:MOST_INSTANCES_SHOWN]
    for _, alike in groupby(shown, lambda effect: effect.edits):
        _draw_instances(canvas, list(alike), full)
    doubtful = [effect for effect in effects if any(edit.may_change for edit in effect.edits)]
    if doubtful:
        names = [edit.name for effect in doubtful for edit in effect.edits if edit.may_change]
        text = f"{listing(dict.fromkeys(names))} may change: {doubtful[0].reason}"
        canvas.prose(text, DIM, f"? {_INDENT}")
    if rest := told[len(shown) :]:
        names = [edit.name for effect in rest for edit in _sure_edits(effect)]
        text = f"and {listing(dict.fromkeys(names))} of {count(len(rest), 'more instance')}"
        canvas.prose(text, DIM, f"  {_INDENT}... ")


def _sure_edits(effect: Effect) -> list[Edit]:
    return [edit for edit in effect.edits if not edit.may_change]


def _label(effect: Effect) -> str:
    """What tells an instance from the others of its block."""
    return effect.address.removeprefix(effect.block)


def _instances(labels: Sequence[str], full: bool) -> str:
    names = [label or "the one with no key" for label in labels]
    if full or len(names) <= _MOST_KEYS:
        return ", ".join(names)
    return f"{len(names)} instances: {', '.join(names[:3])}, ..., {names[-1]}"


def _draw_instances(canvas: Canvas, alike: list[Effect], full: bool) -> None:
    """The edits of one or more instances that change in the same way."""
    effect = alike[0]
    label = ", ".join(map(_label, alike))
    indent = f"  {_INDENT}"
    if not label:
        lead = indent
    elif len(alike) == 1 and effect.address.startswith(effect.block):
        lead = f"{indent}{label} "
    else:
        # Several keys, or a whole address, are too long to repeat on each line.
        canvas.prose(label, first=indent)
        indent += "  "
        lead = indent
    if not effect.edits:
        canvas.prose(f"may change: {effect.reason}", DIM, lead)
    sure = _sure_edits(effect)
    shown = sure if full else sure[:_MOST_EDITS]
    for edit in shown:
        _draw_edit(canvas, edit, lead)
    if len(shown) < len(sure):
        canvas.add((f"{indent}... {count(len(sure) - len(shown), 'more change')}", DIM))


def _draw_edit(canvas: Canvas, edit: Edit, lead: str) -> None:
    name = f"{lead}{edit.name}: "
    old = edit.before or "(not set)"
    new = edit.after or "(not set)"
    if edit.is_masked:
        canvas.add((f"{name}changes (sensitive)", PLAIN))
    elif cells(f"{name}{old} -> {new}") <= canvas.width:
        canvas.add((name, PLAIN), (old, OLD), (" -> ", PLAIN), (new, NEW))
    else:
        margin = " " * (len(lead) - len(lead.lstrip()) + 1)
        canvas.add((name.rstrip(), PLAIN))
        if edit.before is not None:
            canvas.add((f"-{margin}{edit.before}", OLD))
        if edit.after is not None:
            canvas.add((f"+{margin}{edit.after}", NEW))
