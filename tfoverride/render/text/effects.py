"""The "changed indirectly" section of `preview`."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, cells
from tfoverride.report.model import MOST_INSTANCES_SHOWN, Edit, Effect, Expansion, Module
from tfoverride.wording import count, listing

_MOST_EDITS = 8
_INDENT = "    "


class Group(NamedTuple):
    """All that happens to one block's instances."""

    effects: list[Effect]
    expansions: list[Expansion]

    @property
    def only_may_change(self) -> bool:
        is_sure = any(not edit.may_change for effect in self.effects for edit in effect.edits)
        is_sure |= any(effect.action in ("added", "removed") for effect in self.effects)
        return not (is_sure or self.expansions)


def indirect_changes(module: Module) -> dict[str, Group]:
    """By block. An argument that an override itself sets is already in the diff."""
    groups: dict[str, Group] = {}
    for effect in module.effects:
        if effect.edits or effect.action in ("added", "removed") or not effect.arguments:
            groups.setdefault(effect.block, Group([], [])).effects.append(effect)
    for expansion in module.expansions:
        groups.setdefault(expansion.block, Group([], [])).expansions.append(expansion)
    return groups


def draw_effects(canvas: Canvas, module: Module, full: bool) -> None:
    by_cause: dict[tuple[str, ...], dict[str, Group]] = {}
    for block, group in indirect_changes(module).items():
        causes = [e.through for e in group.effects] + [e.through for e in group.expansions]
        through = tuple(sorted({name for cause in causes for name in cause}))
        by_cause.setdefault(through, {})[block] = group
    if by_cause:
        canvas.heading("Changed indirectly")
    for position, (through, groups) in enumerate(by_cause.items()):
        if position:
            canvas.gap()
        if through:
            canvas.prose(f"through {listing(through)}", DIM, "  ")
        doubtful: dict[str | None, list[str]] = {}
        for block, group in groups.items():
            if group.only_may_change and not full:
                doubtful.setdefault(group.effects[0].reason, []).append(block)
            else:
                _draw_group(canvas, block, group, full)
        for reason, blocks in doubtful.items():
            canvas.prose(f"{listing(blocks, _MOST_EDITS)} may change: {reason}", DIM, "?   ")


def _draw_group(canvas: Canvas, block: str, group: Group, full: bool) -> None:
    added, removed = ([e for e in group.effects if e.action == a] for a in ("added", "removed"))
    changed = [effect for effect in group.effects if effect.action not in ("added", "removed")]
    mark, style = ("~", CHANGED)
    if not (changed or group.expansions) and not (added and removed):
        mark, style = ("+", NEW) if added else ("-", OLD)
    place = group.effects[0].place if group.effects else group.expansions[0].place
    canvas.beside([(f"{mark}   {block}", style)], str(place))
    for expansion in group.expansions[:1]:
        if expansion.argument == "count" and "" not in expansion.before + expansion.after:
            canvas.add(
                (f"  {_INDENT}count: {len(expansion.before)} -> {len(expansion.after)}", PLAIN)
            )
    gone, come = ([_label(effect) for effect in effects] for effects in (removed, added))
    if not group.effects:
        for expansion in group.expansions:
            old, new = set(expansion.before), set(expansion.after)
            gone += [key for key in expansion.before if key not in new]
            come += [key for key in expansion.after if key not in old]
    for sign, colour, verb, labels in (("-", OLD, "drops", gone), ("+", NEW, "adds", come)):
        if labels and (mark == "~" or labels != [""]):
            canvas.prose(f"{verb} {_instances(labels, full)}", colour, f"{sign} {_INDENT}")
    told = [e for e in changed if not e.edits or not all(edit.may_change for edit in e.edits)]
    for _, alike in groupby(told if full else told[:MOST_INSTANCES_SHOWN], lambda e: e.edits):
        _draw_instances(canvas, list(alike), full)
    doubtful = [effect for effect in changed if any(edit.may_change for edit in effect.edits)]
    if doubtful:
        unsure = dict.fromkeys(e.name for each in doubtful for e in each.edits if e.may_change)
        canvas.prose(f"{listing(unsure)} may change: {doubtful[0].reason}", DIM, f"? {_INDENT}")
    if not full and (rest := told[MOST_INSTANCES_SHOWN:]):
        names = listing(
            dict.fromkeys(
                edit.name for effect in rest for edit in effect.edits if not edit.may_change
            )
        )
        canvas.prose(f"and {names} of {count(len(rest), 'more instance')}", DIM, f"  {_INDENT}... ")


def _label(effect: Effect) -> str:
    """What tells an instance from the others of its block."""
    return effect.address.removeprefix(effect.block)


def _instances(labels: Sequence[str], full: bool) -> str:
    names = [label or "the one with no key" for label in labels]
    if full or len(names) <= 6:
        return ", ".join(names)
    return f"{len(names)} instances: {', '.join(names[:3])}, ..., {names[-1]}"


def _draw_instances(canvas: Canvas, alike: list[Effect], full: bool) -> None:
    effect, label, indent = alike[0], ", ".join(map(_label, alike)), f"  {_INDENT}"
    if label and (len(alike) > 1 or not label.startswith("[")):
        canvas.prose(label, first=indent)
        label, indent = "", indent + "  "
    lead = f"{indent}{label} " if label else indent
    if not effect.edits:
        canvas.prose(f"may change: {effect.reason}", DIM, lead)
    sure = [edit for edit in effect.edits if not edit.may_change]
    edits = sure if full else sure[:_MOST_EDITS]
    for edit in edits:
        _draw_edit(canvas, edit, lead)
    if len(edits) < len(sure):
        canvas.add((f"{indent}... {count(len(sure) - len(edits), 'more change')}", DIM))


def _draw_edit(canvas: Canvas, edit: Edit, lead: str) -> None:
    name = f"{lead}{edit.name}: "
    old, new = (side or "(not set)" for side in (edit.before, edit.after))
    if old == new:
        hidden = "(sensitive)" if edit.is_masked else "in a part or a type that is not shown"
        canvas.add((f"{name}changes {hidden}", PLAIN))
    elif cells(f"{name}{old} -> {new}") <= canvas.width:
        canvas.add((name, PLAIN), (old, OLD), (" -> ", PLAIN), (new, NEW))
    else:
        margin = " " * (len(lead) - len(lead.lstrip()) + 1)
        canvas.add((name.rstrip(), PLAIN))
        for sign, side, style in (("-", edit.before, OLD), ("+", edit.after, NEW)):
            if side is not None:
                canvas.add((f"{sign}{margin}{side}", style))
