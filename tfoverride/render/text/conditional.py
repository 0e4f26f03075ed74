"""The part of `preview` on what changes only if an instance is replaced."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfoverride.render.text.canvas import DIM, Canvas
from tfoverride.report.model import Effect, Module
from tfoverride.wording import listing

_MOST_NAMED = 4


class ConditionalChange(NamedTuple):
    """The `arguments` of an effect that change only if one of `instances` is replaced."""

    effect: Effect
    arguments: tuple[str, ...]
    instances: tuple[str, ...]


def conditional_changes(module: Module) -> list[ConditionalChange]:
    changes = []
    for effect in module.effects:
        if effect.only_if_replaced:
            arguments = tuple(effect.arguments)
            changes.append(ConditionalChange(effect, arguments, effect.only_if_replaced))
        elif edits := [edit for edit in effect.edits if edit.only_if_replaced]:
            instances = _in_order(edit.only_if_replaced for edit in edits)
            changes.append(ConditionalChange(effect, tuple(edit.name for edit in edits), instances))
    return changes


def draw_conditional(canvas: Canvas, changes: Sequence[ConditionalChange], full: bool) -> None:
    if full:
        _draw_all(canvas, changes)
    elif changes:
        condition = _condition(_in_order(change.instances for change in changes), _MOST_NAMED)
        if len(changes) == 1:
            outcome = "1 more changes (--full lists it)"
        else:
            outcome = f"{len(changes)} more change (--full lists them)"
        canvas.prose(f"{condition} {outcome}", DIM, "?   ")


def _draw_all(canvas: Canvas, changes: Sequence[ConditionalChange]) -> None:
    by_condition: dict[tuple[str, ...], list[ConditionalChange]] = {}
    for change in changes:
        by_condition.setdefault(change.instances, []).append(change)
    for instances, members in by_condition.items():
        canvas.prose(_condition(instances, len(instances)), DIM, "?   ")
        for change in members:
            effect = change.effect
            names = list(change.arguments)
            if effect.triggered_by and effect.only_if_replaced:
                names.append("replaced too")
            text = f"{effect.address}: {listing(names) or 'its instances'}"
            canvas.beside([(f"?     {text}", DIM)], str(effect.place))


def _condition(instances: Sequence[str], most: int) -> str:
    names = list(instances)
    # "1 other" would take as much room as the name that it hides.
    if len(names) > most + 1:
        names = [*names[:most], f"one of {len(names) - most} others"]
    *others, last = names
    subject = f"{', '.join(others)} or {last}" if others else last
    return f"Only if {subject} is replaced:"


def _in_order(groups: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The names in all the groups, each once, in the order in which they first appear."""
    return tuple(dict.fromkeys(name for group in groups for name in group))
