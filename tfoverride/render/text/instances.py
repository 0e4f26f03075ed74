"""The instances of one row of effects: their names, their causes and their edits."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from tfoverride.render.text.canvas import DIM, NEW, OLD, PLAIN, Canvas, cell_len
from tfoverride.render.text.grouping import grouped, unique
from tfoverride.report.model import Edit, Effect
from tfoverride.wording import count, listing

MOST_NAMED = 4
INDENT = "    "
_MOST_EDITS = 12
_MOST_KEYS = 6
# How many ways to change are shown for one block.
_MOST_VARIANTS = 6


def draw_variants(canvas: Canvas, row: list[Effect], full: bool) -> None:
    """The arguments that differ, once for all the instances in which they differ alike."""
    variants = grouped(filter(sure_edits, row), sure_edits)
    shown = variants if full or len(variants) <= _MOST_VARIANTS else variants[:3]
    for alike in shown:
        label = instances_text(alike, full, is_among_blocks=row[0].block != row[-1].block)
        edits = sure_edits(alike[0])
        indent = f"  {INDENT}"
        if len(alike) == len(row) and (_is_titled(row) or not label_of(row[0])):
            draw_edits(canvas, edits, indent, "", full)
        elif len(edits) == 1 and not edits[0].within and label.startswith("["):
            draw_edits(canvas, edits, indent, f"{label} ", full)
        else:
            canvas.prose(label, first=indent)
            draw_edits(canvas, edits, f"{indent}  ", "", full)
    if rest := [effect for alike in variants[len(shown) :] for effect in alike]:
        names = unique(each.within or each.name for effect in rest for each in sure_edits(effect))
        text = f"and {listing(names)} of {count(len(rest), 'more instance')}"
        canvas.prose(text, DIM, f"  {INDENT}... ")


def _is_titled(row: list[Effect]) -> bool:
    """Whether the row's first line already says which instances it is about."""
    return row[0].is_destroyed or row[0].block != row[-1].block


def draw_edits(canvas: Canvas, edits: Sequence[Edit], indent: str, label: str, full: bool) -> None:
    shown = edits if full else edits[:_MOST_EDITS]
    for within, members in groupby(shown, lambda edit: edit.within):
        if within:
            canvas.add((f"{indent}{within}:", PLAIN))
        for edit in members:
            _draw_edit(canvas, edit, indent + "  " * bool(within), label)
    if rest := len(edits) - len(shown):
        canvas.add((f"{indent}... {count(rest, 'more change')}", DIM))


def _draw_edit(canvas: Canvas, edit: Edit, indent: str, label: str) -> None:
    name = f"{label}{edit.name}: " if edit.name else ""
    old = edit.before or "(not set)"
    new = edit.after or "(not set)"
    # A whole argument reads better as `(not set)`, and a part of one as a line of a diff.
    is_part = edit.within or not edit.name.isidentifier()
    is_one_sided = is_part and None in (edit.before, edit.after)
    if edit.remark:
        canvas.prose(name + edit.remark, PLAIN, indent, f"{indent}  ")
        return
    if not is_one_sided:
        if cell_len(f"{indent}{name}{old} -> {new}") <= canvas.width:
            canvas.add((indent + name, PLAIN), (old, OLD), (" -> ", PLAIN), (new, NEW))
            return
        if name:
            canvas.add((indent + name.rstrip(), PLAIN))
            name = "  "
    for mark, side, style in (("-", edit.before, OLD), ("+", edit.after, NEW)):
        if side is not None:
            canvas.add((f"{mark}{indent[1:]}{name}{side}".rstrip(), style))


def sure_edits(effect: Effect) -> tuple[Edit, ...]:
    return tuple(edit for edit in effect.edits if not edit.may_change)


def through_text(causes: Iterable[str]) -> str:
    # The engines' own addresses lack this word.
    names = [re.sub(r"^((?:module\.[^.]+\.)*)resource\.", r"\1", cause) for cause in causes]
    return f"through {listing(names, MOST_NAMED)}"


def causes_of(row: list[Effect]) -> tuple[str, ...]:
    return tuple(sorted({name for effect in row for name in effect.through}))


def local_name(effect: Effect) -> str:
    """The address of an instance's block within its own module."""
    steps = effect.block.split(".")
    while steps[0] == "module" and len(steps) > 2:
        del steps[:2]
    return ".".join(steps)


def label_of(effect: Effect) -> str:
    """What tells an instance from the others of its block."""
    return effect.address.removeprefix(effect.block)


def instances_text(effects: Sequence[Effect], full: bool, is_among_blocks: bool = False) -> str:
    """Instances by their keys or, if they are of several calls, by the outermost of those."""
    if not is_among_blocks and effects[0].block == effects[-1].block:
        return shortened([label_of(effect) for effect in effects], full)
    calls = unique(each.block.removesuffix(local_name(each)).removesuffix(".") for each in effects)
    outermost = unique(call.partition(".module.")[0] for call in calls)
    return f"{len(effects)} in {calls[0] if len(calls) == 1 else listing(outermost, 3)}"


def shortened(labels: Sequence[str], full: bool) -> str:
    names = [label or "the one with no key" for label in labels]
    if full or len(names) <= _MOST_KEYS:
        return ", ".join(names)
    return f"{', '.join(names[:3])}, ..., {names[-1]} ({len(names)} instances)"
