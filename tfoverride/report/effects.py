"""The effects of the report, from the comparison of two configurations."""

from tfoverride.impact.analysis import Analysis
from tfoverride.impact.differences import ABSENT, differences
from tfoverride.impact.effects import Change
from tfoverride.report import redact
from tfoverride.report.model import MOST_INSTANCES_SHOWN, Edit, Effect, Expansion

# Two values that are this short together are easier to read whole than as a list of edits.
_SHORT = 60


def effects(analysis: Analysis, for_people: bool, full: bool) -> tuple[Effect, ...]:
    shown: dict[str, int] = {}
    built = []
    for effect in analysis.impact.effects:
        arguments = {}
        for name, change in effect.arguments.items():
            sides = {"before": change.before, "after": change.after}
            arguments[name] = {
                side: redact.data(analysis.redactor, v) for side, v in sides.items() if v
            }
        edits: list[Edit] = []
        if for_people and effect.action in ("changed", "may-change"):
            indirect = {n: change for n, change in effect.arguments.items() if not change.direct}
            shown[effect.block] = shown.get(effect.block, 0) + any(
                not change.may_change for change in indirect.values()
            )
            is_detailed = full or shown[effect.block] <= MOST_INSTANCES_SHOWN
            for name, change in indirect.items():
                old, new = (arguments[name].get(side, ABSENT) for side in ("before", "after"))
                edits += (
                    _edits(name, old, new, change)
                    if is_detailed
                    else [Edit(name, None, None, change.may_change)]
                )
        built.append(
            Effect(
                effect.address,
                effect.action,
                arguments,
                tuple(effect.through),
                effect.reason or None,
                effect.block,
                redact.place(effect.at),
                tuple(edits),
            )
        )
    return tuple(built)


def _text(side: object) -> str | None:
    return None if side is ABSENT else redact.inline(side)


def _edits(name: str, old: object, new: object, change: Change) -> list[Edit]:
    whole = Edit(name, _text(old), _text(new), change.may_change)
    if change.may_change or len(f"{whole.before}{whole.after}") <= _SHORT:
        return [whole]
    # An element that leaves a position, and one that takes it, make one edit.
    sides: dict[str, tuple[object, object]] = {}
    for found in differences({name: old}, {name: new}):
        sides[found.name] = sides.get(found.name, found[1:])[0], found.new
    return [_focused(path, *pair) for path, pair in sides.items()] or [whole]


def _focused(name: str, old: object, new: object) -> Edit:
    """Two long strings are cut to where they start to differ."""
    edit = Edit(name, _text(old), _text(new))
    if not (isinstance(old, str) and isinstance(new, str)):
        return edit
    same = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    if same <= _SHORT:
        return edit
    start = same - _SHORT // 3
    return Edit(edit.name, f"...{redact.inline(old[start:])}", f"...{redact.inline(new[start:])}")


def expansions(analysis: Analysis) -> tuple[Expansion, ...]:
    return tuple(
        Expansion(
            e.block,
            redact.place(e.at),
            e.argument,
            tuple(e.before),
            tuple(e.after),
            tuple(e.through),
        )
        for e in analysis.impact.expansions
    )
