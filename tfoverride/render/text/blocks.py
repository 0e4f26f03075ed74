"""One block of `preview`: its diff, with a caption for each change."""

from collections.abc import Sequence

from tfoverride.records import replace
from tfoverride.render.text.canvas import CHANGED, DIM, OLD, PLAIN, Canvas, cell_len
from tfoverride.render.text.diagnostics import draw_in_place
from tfoverride.render.text.diff import STYLES, draw_layer, draw_replacement
from tfoverride.report.model import (
    Block,
    Consequence,
    Existence,
    Layer,
    LayerOutcome,
    MaskedEdit,
    Setting,
    SlotChange,
)
from tfoverride.wording import count, listing

_STEP = "  "
_MOST_FOLDED_NAMES = 6
# The mark of an override that the engine does not apply.
_DROPPED = {LayerOutcome.IGNORED: "?", LayerOutcome.REJECTED: "!"}
_MARKS = {Existence.BOTH: " ", Existence.ADDED: "+", Existence.REMOVED: "-"}
# How many lines are shown of a block that only one revision has.
_MOST_LINES = {Existence.ADDED: 24, Existence.REMOVED: 6}


def draw_block(canvas: Canvas, block: Block, full: bool, is_headed: bool) -> None:
    """A headed block stands apart, and accounts for its other settings too."""
    mark = _MARKS[block.existence]
    style = STYLES[mark]
    # An alias is no setting, but a part of the address, which only a headed block shows.
    alias = block.address.split(".")[2:] if block.header.startswith("provider ") else []
    is_empty = not (is_headed or block.settings or alias)
    opening = (f"{mark} {block.header} {{" + "}" * is_empty, style)
    if is_headed:
        canvas.heading(block.address, str(block.base or ""))
        canvas.add(opening)
    else:
        canvas.beside([opening], str(block.base or block.override_files[0]))
        if alias:
            canvas.add((f'{mark} {_STEP}alias = "{alias[0]}"', style))
    draw_in_place(canvas, block.findings, _STEP)
    settings = [each for each in block.settings if full or not is_prose(each)]
    start = len(canvas.lines)
    _draw_body(canvas, settings, 0, full, is_headed)
    if block.existence is Existence.BOTH:
        if any(is_prose(each) and each.is_touched for each in block.settings) and not full:
            canvas.add((f"~ {_STEP}description = ...", DIM))
    elif not (full or any(setting.findings for setting in settings)):
        end = start + _MOST_LINES[block.existence]
        if (rest := len(canvas.lines) - end) > 1:
            del canvas.lines[end:]
            canvas.add((f"{mark} {_STEP}... {count(rest, 'more line')}", DIM))
    if not is_empty:
        canvas.add((f"{mark} }}", style))


def is_prose(setting: Setting) -> bool:
    """The description of a variable or an output, which no object ever sees."""
    return setting.is_documentation and not setting.findings


def _draw_body(
    canvas: Canvas, settings: Sequence[Setting], depth: int, full: bool, is_headed: bool
) -> None:
    """The settings of one body, then the blocks in it that merge by setting, as `lifecycle`."""
    indent = _STEP * (depth + 1)
    own = [setting for setting in settings if len(setting.parents) == depth]
    nested: dict[str, list[Setting]] = {}
    for setting in settings:
        if len(setting.parents) > depth:
            nested.setdefault(setting.parents[depth], []).append(setting)

    shown = []
    restated = []
    unchanged = []
    for setting in own:
        if not full and _is_only_restated(setting):
            restated.append(setting.short_name)
        elif full or setting.is_touched:
            shown.append(setting)
        else:
            unchanged.append(setting.short_name)

    width = _name_width(shown)
    for previous, setting in zip([None, *shown], shown, strict=False):
        if is_headed and previous and (previous.is_touched or setting.is_touched):
            canvas.gap()
        _draw_change(canvas, setting, indent, width, full)
        _draw_dropped_layers(canvas, setting, indent, width)
        _draw_consequences(canvas, setting, indent + _STEP)
    is_empty = not shown
    for header, members in nested.items():
        if not (full or any(member.is_touched for member in members)):
            unchanged.append(header)
            continue
        if is_headed and not is_empty:
            canvas.gap()
        is_empty = False
        canvas.add((f"  {indent}{header} {{", PLAIN))
        _draw_body(canvas, members, depth + 1, full, is_headed)
        canvas.add((f"  {indent}}}", PLAIN))
    for word, names in (("restated", restated), ("unchanged", unchanged)):
        if names and is_headed:
            text = f"{len(names)} {word}: {listing(names, _MOST_FOLDED_NAMES)}"
            canvas.prose(text, DIM, f"  {indent}... ")


def _is_only_restated(setting: Setting) -> bool:
    """Restated, with nothing else to say about it."""
    if setting.change is not SlotChange.RESTATED or setting.findings or setting.converted:
        return False
    return not any(layer.outcome in _DROPPED for layer in setting.layers)


def _name_width(settings: Sequence[Setting]) -> int:
    """The width of the longest name among the arguments of one line, whose `=` signs line up."""
    width = 0
    for setting in settings:
        for layer in filter(None, (setting.before, *setting.layers)):
            for snippet in layer.snippets:
                if snippet.name and len(snippet.lines) == 1:
                    width = max(width, cell_len(snippet.name))
    return width


def _caption(canvas: Canvas, words: Sequence[str | None], layer: Layer, indent: str) -> None:
    if text := "; ".join(filter(None, words)):
        style = OLD if Consequence.REPLACES in words else DIM
        canvas.beside([(f"  {indent}{canvas.corner} {text}", style)], str(layer.place))


def _draw_change(canvas: Canvas, setting: Setting, indent: str, width: int, full: bool) -> None:
    before = setting.before
    after = setting.after
    words = [setting.rule, setting.consequence]
    if before and before.rule and not setting.rule:
        words[0] = "no longer overridden"
    if after is None:
        if before and setting.change is SlotChange.REMOVED:
            draw_layer(canvas, "-", before, indent, width)
            _caption(canvas, words, before, indent)
            if setting.rule and before.reason:
                canvas.prose(before.reason, DIM, f"    {indent}")
        return
    if setting.masked_edit:
        _draw_masked_edit(canvas, setting, setting.masked_edit, indent, full)
        if full or _one_line(after):
            draw_layer(canvas, " ", after, indent, 0)
    elif after.uncertain:
        if before:
            draw_layer(canvas, " ", before, indent, width)
        draw_layer(canvas, "?", after, indent, width)
        words[0] = f"unknown whether it applies: {setting.rule}"
    elif setting.change is SlotChange.KEPT:
        if setting.converted:
            # The caption below gives the value.
            draw_layer(canvas, "~", replace(after, value=None), indent, width)
        else:
            draw_layer(canvas, " ", after, indent, width)
        words = [after.rule]
    elif setting.change is SlotChange.RESTATED:
        draw_layer(canvas, " ", after, indent, width, DIM)
        words[0] = "restated"
    elif before:
        draw_replacement(canvas, before, after, indent, width, full)
    else:
        draw_layer(canvas, "+", after, indent, width)
    _caption(canvas, words, after if after.rule or not (before and before.rule) else before, indent)
    if setting.converted:
        _caption(canvas, [f"variable-convert: becomes {setting.converted}"], after, indent)


def _draw_masked_edit(
    canvas: Canvas, setting: Setting, edit: MaskedEdit, indent: str, full: bool
) -> None:
    """The edit of the base that the override keeps from any effect."""
    old = _one_line(edit.before)
    new = _one_line(edit.after)
    if old and new:
        text = f"{setting.short_name} = {old} -> {new}"
    else:
        text = f"{setting.short_name} is edited, and the override's stays"
    canvas.beside([(f"? {indent}{text}", CHANGED)], str(edit.place))
    if full and edit.before and edit.after and not (old and new):
        draw_replacement(canvas, edit.before, edit.after, indent + _STEP, 0, full=False)


def _one_line(layer: Layer | None) -> str | None:
    """The text of an argument's value, if that takes one line."""
    if layer is None:
        return "(not set)"
    if len(layer.snippets) == 1 and layer.snippets[0].name and len(layer.snippets[0].lines) == 1:
        return layer.snippets[0].lines[0].text
    return None


def _draw_dropped_layers(canvas: Canvas, setting: Setting, indent: str, width: int) -> None:
    for layer in setting.layers:
        if layer.outcome in _DROPPED:
            draw_layer(canvas, _DROPPED[layer.outcome], layer, indent, width)
            verdict = f"probably {layer.outcome}" if layer.uncertain else layer.outcome
            _caption(canvas, [f"{verdict}: {layer.rule}"], layer, indent)


def _draw_consequences(canvas: Canvas, setting: Setting, indent: str) -> None:
    is_loss_told = any(finding.lost for finding in setting.findings)
    if setting.lost and not is_loss_told:
        canvas.prose(f"drops {listing(setting.lost)}", DIM, f"  {indent}")
    for remark in setting.remarks:
        canvas.prose(remark, DIM, f"  {indent}")
    # A finding in the file that the last caption names need not name it again.
    captioned = [layer for layer in setting.layers if layer.outcome is not LayerOutcome.REPLACED]
    file = captioned[-1].file if captioned and not setting.masked_edit else None
    draw_in_place(canvas, setting.findings, indent, file)
