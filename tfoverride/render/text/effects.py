"""What happens to the instances that are not destroyed."""

from collections.abc import Hashable

from tfoverride.render.text.canvas import CHANGED, DIM, NEW, OLD, PLAIN, Canvas
from tfoverride.render.text.grouping import MANY, grouped, grouped_if_many, unique
from tfoverride.render.text.instances import (
    INDENT,
    MOST_NAMED,
    causes_of,
    draw_variants,
    instances_text,
    label_of,
    local_name,
    shortened,
    sure_edits,
    through_text,
)
from tfoverride.report.model import Action, Effect, Existence, Expansion, Module
from tfoverride.wording import listing

_MARKS = {Action.REMOVED: ("-", OLD), Action.ADDED: ("+", NEW)}


def draw_effects(
    canvas: Canvas, module: Module, full: bool, heading: tuple[str, str] | None = None
) -> None:
    """All that is neither destroyed nor plain from the diff of the source."""
    rows = _rows(_worth_telling(module), full)
    conditional = [each for each in module.effects if _conditions(each)]
    if not (rows or module.expansions or conditional):
        return
    if heading:
        canvas.heading(*heading)
    elif module.blocks:
        canvas.gap()
    doubtful = [] if full else list(filter(_doubt, rows))
    by_cause: dict[tuple[str, ...], list[Expansion | list[Effect]]] = {}
    for expansion in module.expansions:
        by_cause.setdefault(expansion.through, []).append(expansion)
    for row in rows:
        if full or not _doubt(row):
            by_cause.setdefault(causes_of(row), []).append(row)
    # Rows with no cause come first, or they would seem to have that of the rows above.
    for position, through in enumerate(sorted(by_cause, key=bool)):
        if position:
            canvas.gap()
        if through:
            canvas.prose(through_text(through), DIM, "  ")
        for item in by_cause[through]:
            if isinstance(item, Expansion):
                _draw_expansion(canvas, item, full)
            else:
                _draw_row(canvas, item, full)
    if by_cause and (doubtful or conditional):
        canvas.gap()
    for row in doubtful:
        blocks = listing(unique(effect.block for effect in row), MOST_NAMED)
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
            effect = effect._replace(action=Action.MOVED)
        has_more = label_of(effect) or effect.keeps_object or effect.is_imported
        is_whole_block = effect.action in _MARKS and not has_more
        if is_whole_block and effect.place in in_diff:
            continue
        edits = tuple(edit for edit in effect.edits if not edit.only_if_replaced)
        # The section on provider settings has the doubt that one of those brings.
        is_doubt = _is_doubt(effect) and not effect.has_another_provider
        if edits or _comes_or_goes(effect) or effect.triggered_by or is_doubt:
            effects.append(effect._replace(edits=edits))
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
    rows = _joined(grouped_if_many(rows, lambda row: (row[0].place, local_name(row[0]))))
    rows = _joined(grouped(rows, lambda row: _one_variant(row) or row[0].address))
    return _joined(grouped(rows, lambda row: _doubt(row) or row[0].address))


def _joined(groups: list[list[list[Effect]]]) -> list[list[Effect]]:
    return [[effect for row in group for effect in row] for group in groups]


def _one_variant(row: list[Effect]) -> Hashable:
    """How a row's instances change, if they all stay and change in the same way."""
    variants = {(effect.edits, effect.may_be_forced_by, effect.ignored) for effect in row}
    is_alike = len(variants) == 1 and sure_edits(row[0]) and not any(map(_comes_or_goes, row))
    return variants.pop() if is_alike else None


def _doubt(row: list[Effect]) -> str:
    """What is said of a row about which nothing is sure. It is empty for any other."""
    if any(_comes_or_goes(effect) or sure_edits(effect) for effect in row):
        return ""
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
        title = f"{local_name(row[0])}, in {len(blocks)} module calls"
        canvas.beside([(f"{mark}   {title}", style)], str(row[0].place))
    else:
        canvas.prose(listing(blocks, 2 * MOST_NAMED), style, f"{mark}   ")
    # The heading says all there is about a block whose one instance comes or goes.
    if mark == "~" or len(row) > 1 or label_of(row[0]):
        for action in _MARKS:
            if effects := [effect for effect in row if effect.action is action]:
                _draw_keys(canvas, action, instances_text(effects, full), effects[0].new_count)
    _draw_moves(canvas, row, full)
    draw_variants(canvas, row, full)
    _draw_doubts(canvas, row)


def _draw_expansion(canvas: Canvas, expansion: Expansion, full: bool) -> None:
    canvas.beside([(f"~   {expansion.block}", CHANGED)], str(expansion.place))
    for action, keys in ((Action.REMOVED, expansion.dropped), (Action.ADDED, expansion.added)):
        if keys:
            _draw_keys(canvas, action, shortened(keys, full), expansion.new_count)


def _draw_keys(canvas: Canvas, action: Action, keys: str, new_count: str) -> None:
    mark, style = _MARKS[action]
    text = f"adds {keys}" if action is Action.ADDED else f"drops {keys}"
    canvas.prose(f"{new_count}, {text}" if new_count else text, style, f"{mark} {INDENT}")


def _draw_moves(canvas: Canvas, row: list[Effect], full: bool) -> None:
    moved = [effect for effect in row if effect.moved_from]
    shown = moved if full else moved[:3]
    for effect in shown:
        label = (
            label_of(effect) if effect.block == row[0].block == row[-1].block else effect.address
        )
        canvas.prose(f"{label} moved from {effect.moved_from}".lstrip(), PLAIN, f"  {INDENT}")
    if rest := len(moved) - len(shown):
        canvas.prose(f"and {rest} more moved", DIM, f"  {INDENT}... ")
    if any(effect.keeps_object for effect in row):
        text = "a `removed` block keeps the object, and only forgets it"
        canvas.prose(text, PLAIN, f"  {INDENT}")
    if labels := [label_of(effect) for effect in row if effect.is_imported]:
        adopted = listing(labels, 3) or "an object"
        text = f"an `import` block adopts {adopted}, which a plan may then change"
        canvas.prose(text, PLAIN, f"  {INDENT}")


def _draw_doubts(canvas: Canvas, row: list[Effect]) -> None:
    """What may change or may force a replacement, and what `ignore_changes` holds back."""
    unsure = [effect for effect in row if _is_doubt(effect) and not effect.edits]
    unsure += [effect for effect in row if any(edit.may_change for edit in effect.edits)]
    if unsure:
        names = unique(edit.name for each in unsure for edit in each.edits if edit.may_change)
        text = f"{listing(names)} may change: {unsure[0].reason}".lstrip()
        canvas.prose(text, DIM, f"? {INDENT}")
    causes = unique(path for effect in row for path in effect.may_be_forced_by)
    if triggers := unique(address for effect in row for address in effect.triggered_by):
        causes.append(f"replace_triggered_by names {listing(triggers, 3)}")
    if any(effect.may_be_replaced for effect in row):
        canvas.prose(f"may be replaced: {listing(causes)}", CHANGED, f"? {INDENT}")
    if ignored := unique(name for effect in row for name in effect.ignored):
        text = f"ignored for an object that exists: {listing(ignored)}"
        canvas.prose(text, DIM, f"  {INDENT}")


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
