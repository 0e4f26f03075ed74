"""The effects that a reviewer has to see first."""

from collections.abc import Mapping, Sequence

from tfoverride.render.text.canvas import CHANGED, DIM, OLD, Canvas, cell_len
from tfoverride.render.text.grouping import grouped, unique
from tfoverride.render.text.instances import (
    INDENT,
    MOST_NAMED,
    causes_of,
    draw_edits,
    draw_variants,
    label_of,
    shortened,
    through_text,
)
from tfoverride.report.model import Action, Effect
from tfoverride.wording import count, listing

# Where the reason for a replacement stands, if there is room.
_COLUMN = 38


def draw_destroyed(
    canvas: Canvas, by_module: Mapping[str, Sequence[Effect]], full: bool, is_headed: bool = True
) -> None:
    """The objects that are removed or replaced, then those that their provider may not find.

    A module's name may be empty.
    """
    for heading, belongs, draw in (
        ("Destroyed", _is_removed, _draw_destroyed),
        ("Destroyed and created again", _is_replaced, _draw_destroyed),
        ("Provider settings", lambda effect: effect.has_another_provider, _draw_provider_edits),
    ):
        found = {name: list(filter(belongs, effects)) for name, effects in by_module.items()}
        if is_headed and any(found.values()):
            canvas.heading(heading)
        for name, effects in found.items():
            if name and effects:
                canvas.prose(f"in {name}", DIM, "  ")
            draw(canvas, effects, full)


def _is_removed(effect: Effect) -> bool:
    return effect.is_destroyed and effect.action is Action.REMOVED


def _is_replaced(effect: Effect) -> bool:
    return effect.is_destroyed and effect.action is Action.REPLACED


def _draw_provider_edits(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    for alike in grouped(effects, lambda effect: effect.provider_edits):
        draw_edits(canvas, alike[0].provider_edits, INDENT, "", full)
        blocks = unique(effect.block for effect in alike)
        names = listing(blocks, len(blocks) if full else MOST_NAMED)
        text = f"the provider may look elsewhere for {count(len(alike), 'object')}: {names}"
        canvas.prose(text, CHANGED, f"? {INDENT}")


def _draw_destroyed(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    # A replacement comes before those that it causes.
    effects = sorted(effects, key=lambda effect: any(edit.source for edit in effect.edits))
    for alike in grouped(effects, lambda each: (each.block, each.forced_by, each.moved_from)):
        _draw_destroyed_row(canvas, alike, full)


def _draw_destroyed_row(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    first = effects[0]
    mark = "-"
    if first.action is Action.REPLACED:
        mark = "+/-" if first.create_first else "-/+"
    names = shortened([first.address, *map(label_of, effects[1:])], full)
    left = f"{mark:<4}{names}  ".ljust(_COLUMN)
    why = _why(effects)
    if cell_len(left + why) <= canvas.width:
        canvas.add((left if why else left.rstrip(), OLD), (why, DIM))
    else:
        canvas.prose(names, OLD, f"{mark:<4}", f"{mark:<4}  ")
        if why:
            canvas.prose(why, DIM, f"  {INDENT}")
    # Where a new value comes from has just been said.
    told = [each._replace(edits=tuple(e for e in each.edits if not e.source)) for each in effects]
    draw_variants(canvas, told, full)


def _why(effects: list[Effect]) -> str:
    """Why the objects of a block are destroyed, and in which order."""
    effect = effects[0]
    sources = unique(edit.source for each in effects for edit in each.edits if edit.source)
    causes = [effect.new_count, *effect.forced_by]
    if effect.triggered_by:
        causes.append(f"replace_triggered_by names {listing(effect.triggered_by, 3)}")
    elif through := sources or causes_of(effects):
        causes.append(through_text(through))
    remarks = [", ".join(filter(None, causes))]
    if effect.keeps_object is False:
        remarks.append("a `removed` block destroys the object")
    if effect.moved_from:
        remarks.append(f"moved from {effect.moved_from}")
    if effect.create_first:
        remarks.append("the new one is created first")
    return "; ".join(filter(None, remarks))
