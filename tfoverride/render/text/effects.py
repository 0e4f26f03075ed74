"""What happens to the instances: first what is destroyed, and then the rest.

A row is a list of the effects that are told together, most often those of one block.
"""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import groupby

from tfoverride.records import replace
from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas, cell_len
from tfoverride.render.text.grouping import MANY, grouped, grouped_if_many, unique
from tfoverride.report.model import Action, Edit, Effect, Existence, Module
from tfoverride.wording import count, listing

_MARKS = {Action.REMOVED: ("-", OLD), Action.ADDED: ("+", NEW)}
# What is said of a row stands under its first line, after the column of marks.
_UNDER = "      "
_DOUBT = "?     "
# Where the reason for a replacement stands, if there is room.
_COLUMN = 38
_MOST_NAMED = 4
_MOST_EDITS = 12
_MOST_KEYS = 6
# How many ways to change are shown for one block.
_MOST_VARIANTS = 6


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
        _draw_edits(canvas, alike[0].provider_edits, "    ", "", full)
        blocks = unique(effect.block for effect in alike)
        names = listing(blocks, len(blocks) if full else _MOST_NAMED)
        text = f"the provider may look elsewhere for {count(len(alike), 'object')}: {names}"
        canvas.prose(text, CHANGED, _DOUBT)


def _draw_destroyed(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    # A replacement comes before those that it causes.
    effects = sorted(effects, key=lambda effect: any(edit.source for edit in effect.edits))
    rows = grouped(effects, lambda each: (each.block, each.forced_by, each.moved_from))
    # The many objects that go with one call would each say so.
    whys = [_why(row) for row in rows]
    if len(rows) >= MANY and len(set(whys)) == 1 and whys[0] and _is_removed(effects[0]):
        canvas.prose(whys[0], DIM, "  ")
        whys = [""] * len(rows)
    for row, why in zip(rows, whys, strict=True):
        _draw_destroyed_row(canvas, row, why, full)


def _draw_destroyed_row(canvas: Canvas, effects: list[Effect], why: str, full: bool) -> None:
    first = effects[0]
    mark = "-"
    if first.action is Action.REPLACED:
        mark = "+/-" if first.create_first else "-/+"
    names = _shortened([first.address, *map(_label_of, effects[1:])], full)
    left = f"{mark:<4}{names}  ".ljust(_COLUMN)
    if cell_len(left + why) <= canvas.width:
        canvas.add((left if why else left.rstrip(), OLD), (why, DIM))
    else:
        canvas.prose(names, OLD, f"{mark:<4}", f"{mark:<4}  ")
        if why:
            canvas.prose(why, DIM, _UNDER)
    # A value that waits for another object has just been told of, if it forces the replacement.
    told = [replace(each, edits=tuple(e for e in each.edits if not e.source)) for each in effects]
    _draw_variants(canvas, told, full)


def _why(effects: list[Effect]) -> str:
    """Why the objects of a block are destroyed, and in which order."""
    effect = effects[0]
    forcing = unique(name for each in effects for name in each.forced_through)
    causes = [effect.repetition, *effect.forced_by]
    if effect.triggered_by:
        causes.append(f"replace_triggered_by names {listing(effect.triggered_by, 3)}")
    elif through := forcing if effect.forced_by else _causes_of(effects):
        causes.append(_through_text(through))
    remarks = [", ".join(filter(None, causes))]
    if effect.keeps_object is False:
        remarks.append("a `removed` block destroys the object")
    if effect.moved_from:
        remarks.append(f"moved from {effect.moved_from}")
    if effect.create_first:
        remarks.append("the new one is created first")
    return "; ".join(filter(None, remarks))


def draw_effects(
    canvas: Canvas, module: Module, full: bool, heading: tuple[str, str] | None = None
) -> None:
    """All that is neither destroyed nor plain from the diff of the source."""
    rows = _rows([*module.expansions, *_worth_telling(module)], full)
    conditional = [each for each in module.effects if _conditions(each)]
    if not (rows or conditional):
        return
    if heading:
        canvas.heading(*heading)
    elif module.blocks:
        canvas.gap()
    doubtful = [] if full else list(filter(_doubt, rows))
    by_cause = grouped((row for row in rows if full or not _doubt(row)), _causes_of)
    # Rows with no cause come first, or they would seem to have that of the rows above.
    for position, alike in enumerate(sorted(by_cause, key=lambda rows: bool(_causes_of(rows[0])))):
        if position:
            canvas.gap()
        if through := _causes_of(alike[0]):
            canvas.prose(_through_text(through), DIM, "  ")
        for row in alike:
            _draw_row(canvas, row, full)
    if by_cause and (doubtful or conditional):
        canvas.gap()
    for row in doubtful:
        blocks = listing(unique(effect.block for effect in row), _MOST_NAMED)
        reason, *others = unique(effect.reason for effect in row)
        why = " (--full says why)" if others or not reason else f": {reason}"
        canvas.prose(f"{blocks} {_doubt(row)}{why}", DIM, "?   ")
    _draw_conditional(canvas, conditional, full)


def _worth_telling(module: Module) -> list[Effect]:
    in_diff = {block.base for block in module.blocks if block.existence is not Existence.BOTH}
    effects = []
    for effect in module.effects:
        if effect.is_destroyed or effect.only_if_replaced or effect.moved_to:
            continue
        if effect.moved_from:
            effect = replace(effect, action=Action.MOVED)
        has_more = _label_of(effect) or effect.keeps_object or effect.is_imported
        is_whole_block = effect.action in _MARKS and not has_more
        if is_whole_block and effect.place in in_diff:
            continue
        if any(edit.only_if_replaced for edit in effect.edits):
            edits = tuple(edit for edit in effect.edits if not edit.only_if_replaced)
            effect = replace(effect, edits=edits)
        # The section on provider settings has the doubt that one of those brings.
        is_doubt = _is_doubt(effect) and not effect.has_another_provider
        if effect.edits or _comes_or_goes(effect) or effect.triggered_by or is_doubt:
            effects.append(effect)
    return effects


def _is_doubt(effect: Effect) -> bool:
    return effect.action is Action.MAY_CHANGE


def _comes_or_goes(effect: Effect) -> bool:
    return effect.action in (Action.ADDED, Action.REMOVED, Action.MOVED)


def _rows(effects: list[Effect], full: bool) -> list[list[Effect]]:
    """A row for each block. Many calls of one block share a row, as do blocks that change alike."""
    rows = grouped(effects, lambda effect: effect.block)
    if full:
        return rows
    rows = _joined(grouped_if_many(rows, lambda row: (row[0].place, _local_name(row[0]))))
    rows = _joined(grouped(rows, lambda row: _one_variant(row) or row[0].address))
    return _joined(grouped(rows, lambda row: _doubt(row) or row[0].address))


def _joined(groups: list[list[list[Effect]]]) -> list[list[Effect]]:
    return [[effect for row in group for effect in row] for group in groups]


def _one_variant(row: list[Effect]) -> Hashable:
    """How a row's instances change, if they all stay and change in the same way."""
    variants = {(effect.edits, effect.may_be_forced_by, effect.ignored) for effect in row}
    is_alike = len(variants) == 1 and _sure_edits(row[0]) and not any(map(_comes_or_goes, row))
    return variants.pop() if is_alike else None


def _doubt(row: list[Effect]) -> str:
    """What is said of a row about which nothing is sure. It is empty for any other."""
    if any(_comes_or_goes(effect) or _sure_edits(effect) for effect in row):
        return ""
    if all(effect.may_be_added for effect in row):
        return "may be added"
    return "may be replaced" if any(effect.may_be_replaced for effect in row) else "may change"


def _draw_row(canvas: Canvas, row: list[Effect], full: bool) -> None:
    blocks = unique(effect.block for effect in row)
    actions = unique(effect.action for effect in row)
    mark, style = ("~", CHANGED)
    if len(actions) == 1:
        mark, style = _MARKS.get(actions[0], (mark, style))
    if len(blocks) == 1:
        canvas.beside([(f"{mark}   {blocks[0]}", style)], str(row[0].place))
    elif len(blocks) >= MANY and len({effect.place for effect in row}) == 1:
        title = f"{_local_name(row[0])}, in {len(blocks)} module calls"
        canvas.beside([(f"{mark}   {title}", style)], str(row[0].place))
    else:
        canvas.prose(listing(blocks, 2 * _MOST_NAMED), style, f"{mark}   ")
    # The heading says all there is about a block whose one instance comes or goes.
    if mark == "~" or len(row) > 1 or _label_of(row[0]):
        for action, (mark, style) in _MARKS.items():
            if effects := [effect for effect in row if effect.action is action]:
                verb = "adds" if action is Action.ADDED else "drops"
                words = effects[0].repetition, f"{verb} {_instances_text(effects, full)}"
                canvas.prose(", ".join(filter(None, words)), style, mark + _UNDER[1:])
    _draw_moves(canvas, row, full)
    _draw_variants(canvas, row, full)
    _draw_doubts(canvas, row)


def _draw_moves(canvas: Canvas, row: list[Effect], full: bool) -> None:
    moved = [effect for effect in row if effect.moved_from]
    shown = moved if full else moved[:3]
    for effect in shown:
        label = _label_of(effect) if row[0].block == row[-1].block else effect.address
        canvas.prose(f"{label} moved from {effect.moved_from}".lstrip(), PLAIN, _UNDER)
    if rest := len(moved) - len(shown):
        canvas.prose(f"and {rest} more moved", DIM, f"{_UNDER}... ")
    if any(effect.keeps_object for effect in row):
        text = "a `removed` block keeps the object, and only forgets it"
        canvas.prose(text, PLAIN, _UNDER)
    if labels := [_label_of(effect) for effect in row if effect.is_imported]:
        adopted = listing(labels, 3) or "an object"
        text = f"an `import` block adopts {adopted}, which a plan may then change"
        canvas.prose(text, PLAIN, _UNDER)


def _draw_doubts(canvas: Canvas, row: list[Effect]) -> None:
    """What may change or may force a replacement, and what `ignore_changes` holds back."""
    unsure = [effect for effect in row if _is_doubt(effect) and not effect.edits]
    unsure += [effect for effect in row if any(edit.may_change for edit in effect.edits)]
    if unsure:
        names = unique(edit.name for each in unsure for edit in each.edits if edit.may_change)
        text = f"{listing(names)} may change: {unsure[0].reason}".lstrip()
        canvas.prose(text, DIM, _DOUBT)
    elif all(effect.may_be_same and effect.reason for effect in row):
        canvas.prose(f"may come to the same: {row[0].reason}", DIM, _DOUBT)
    causes = unique(path for effect in row for path in effect.may_be_forced_by)
    if triggers := unique(address for effect in row for address in effect.triggered_by):
        causes.append(f"replace_triggered_by names {listing(triggers, 3)}")
    if any(effect.may_be_replaced for effect in row):
        canvas.prose(f"may be replaced: {listing(causes)}", CHANGED, _DOUBT)
    if ignored := unique(name for effect in row for name in effect.ignored):
        text = f"ignored for an object that exists: {listing(ignored)}"
        canvas.prose(text, DIM, _UNDER)


def _conditions(effect: Effect) -> tuple[str, ...]:
    """The instances on whose replacement all or a part of an effect depends."""
    if effect.is_destroyed:
        return ()
    of_edits = (address for edit in effect.edits for address in edit.only_if_replaced)
    return effect.only_if_replaced or tuple(unique(of_edits))


def _draw_conditional(canvas: Canvas, effects: list[Effect], full: bool) -> None:
    if full:
        for alike in grouped(effects, _conditions):
            canvas.prose(f"Only if {' or '.join(_conditions(alike[0]))} is replaced:", DIM, "?   ")
            for effect in alike:
                names = [edit.name for edit in effect.edits if edit.only_if_replaced]
                if effect.triggered_by and effect.only_if_replaced:
                    names.append("replaced too")
                text = f"{effect.address}: {listing(names or effect.arguments) or 'its instances'}"
                canvas.beside([(f"?     {text}", DIM)], str(effect.place))
    elif effects:
        first, *others = unique(address for effect in effects for address in _conditions(effect))
        subject = " or ".join([first, *others])
        if len(others) > 2:
            subject = f"{first} or one of {len(others)} others"
        outcome = f"{len(effects)} more change (--full lists them)"
        if len(effects) == 1:
            outcome = "1 more changes (--full lists it)"
        canvas.prose(f"Only if {subject} is replaced: {outcome}", DIM, "?   ")


def _draw_variants(canvas: Canvas, row: list[Effect], full: bool) -> None:
    """The arguments that differ, once for all the instances in which they differ alike."""
    variants = grouped(filter(_sure_edits, row), _sure_edits)
    shown = variants if full or len(variants) <= _MOST_VARIANTS else variants[:3]
    for alike in shown:
        label = _instances_text(alike, full, is_among_blocks=row[0].block != row[-1].block)
        edits = _sure_edits(alike[0])
        if len(alike) == len(row) and (_is_titled(row) or not _label_of(row[0])):
            _draw_edits(canvas, edits, _UNDER, "", full)
        elif len(edits) == 1 and not edits[0].within and label.startswith("["):
            _draw_edits(canvas, edits, _UNDER, f"{label} ", full)
        else:
            canvas.prose(label, first=_UNDER)
            _draw_edits(canvas, edits, f"{_UNDER}  ", "", full)
    if rest := [effect for alike in variants[len(shown) :] for effect in alike]:
        names = unique(each.within or each.name for effect in rest for each in _sure_edits(effect))
        text = f"and {listing(names)} of {count(len(rest), 'more instance')}"
        canvas.prose(text, DIM, f"{_UNDER}... ")


def _is_titled(row: list[Effect]) -> bool:
    """Whether the row's first line already says which instances it is about."""
    return row[0].is_destroyed or row[0].block != row[-1].block


def _draw_edits(canvas: Canvas, edits: Sequence[Edit], indent: str, label: str, full: bool) -> None:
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


def _sure_edits(effect: Effect) -> tuple[Edit, ...]:
    return tuple(edit for edit in effect.edits if not edit.may_change)


def _through_text(causes: Iterable[str]) -> str:
    # The engines' own addresses lack this word.
    names = [re.sub(r"^((?:module\.[^.]+\.)*)resource\.", r"\1", cause) for cause in causes]
    return f"through {listing(names, _MOST_NAMED)}"


def _causes_of(row: list[Effect]) -> tuple[str, ...]:
    return tuple(sorted({name for effect in row for name in effect.through}))


def _local_name(effect: Effect) -> str:
    """The address of an instance's block within its own module."""
    steps = effect.block.split(".")
    while steps[0] == "module" and len(steps) > 2:
        del steps[:2]
    return ".".join(steps)


def _label_of(effect: Effect) -> str:
    """What tells an instance from the others of its block."""
    return effect.address.removeprefix(effect.block)


def _instances_text(effects: Sequence[Effect], full: bool, is_among_blocks: bool = False) -> str:
    """Instances by their keys or, if they are of several calls, by the outermost of those."""
    if not is_among_blocks and effects[0].block == effects[-1].block:
        return _shortened([_label_of(effect) for effect in effects], full)
    calls = unique(each.block.removesuffix(_local_name(each)).removesuffix(".") for each in effects)
    outermost = unique(call.partition(".module.")[0] for call in calls)
    return f"{len(effects)} in {calls[0] if len(calls) == 1 else listing(outermost, 3)}"


def _shortened(labels: Sequence[str], full: bool) -> str:
    names = [label or "the one with no key" for label in labels]
    if full or len(names) <= _MOST_KEYS:
        return ", ".join(names)
    return f"{', '.join(names[:3])}, ..., {names[-1]} ({len(names)} instances)"
