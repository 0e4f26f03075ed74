"""One block of `preview`: its diff, with a caption for each change."""

from collections.abc import Sequence

from tfoverride.render.text.canvas import DIM, PLAIN, Canvas, cells
from tfoverride.render.text.diagnostics import draw_in_place
from tfoverride.render.text.diff import draw_layer, draw_replacement
from tfoverride.render.text.rows import RowMark
from tfoverride.report.model import Block, Layer, LayerOutcome, Setting, SlotChange
from tfoverride.wording import listing

_STEP = "  "
_MOST_FOLDED_NAMES = 6
# The mark of an override that the engine does not apply.
_DROPPED = {LayerOutcome.IGNORED: RowMark.DOUBTFUL, LayerOutcome.REJECTED: RowMark.REJECTED}


def draw_block(canvas: Canvas, block: Block, full: bool) -> None:
    canvas.heading(block.address, str(block.base or ""))
    canvas.add((f"  {block.header} {{", PLAIN))
    draw_in_place(canvas, block.findings, _STEP)
    _draw_body(canvas, block.settings, 0, full)
    canvas.add(("  }", PLAIN))


def _draw_body(canvas: Canvas, settings: Sequence[Setting], depth: int, full: bool) -> None:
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
        elif full or setting.is_overridden:
            shown.append(setting)
        else:
            unchanged.append(setting.short_name)

    _draw_settings(canvas, shown, indent, full)
    is_empty = not shown
    for header, members in nested.items():
        if not (full or any(member.is_overridden for member in members)):
            unchanged.append(header)
            continue
        if not is_empty:
            canvas.gap()
        is_empty = False
        canvas.add((f"  {indent}{header} {{", PLAIN))
        _draw_body(canvas, members, depth + 1, full)
        canvas.add((f"  {indent}}}", PLAIN))
    for word, names in (("restated", restated), ("unchanged", unchanged)):
        if names:
            text = f"{len(names)} {word}: {listing(names, _MOST_FOLDED_NAMES)}"
            canvas.prose(text, DIM, f"  {indent}... ")


def _is_only_restated(setting: Setting) -> bool:
    """Restated, with nothing else to say about it."""
    if setting.change is not SlotChange.RESTATED or setting.findings or setting.converted:
        return False
    return not any(layer.outcome in _DROPPED for layer in setting.layers)


def _draw_settings(canvas: Canvas, settings: Sequence[Setting], indent: str, full: bool) -> None:
    """Each overridden setting stands apart, and the others stay together."""
    width = name_width(settings)
    previous = None
    for setting in settings:
        if previous and (previous.is_overridden or setting.is_overridden):
            canvas.gap()
        _draw_change(canvas, setting, indent, width, full)
        _draw_dropped_layers(canvas, setting, indent, width)
        _draw_consequences(canvas, setting, indent + _STEP)
        previous = setting


def name_width(settings: Sequence[Setting]) -> int:
    """The width of the longest name among the arguments of one line, whose `=` signs line up."""
    width = 0
    for setting in settings:
        for layer in setting.layers:
            for snippet in layer.snippets:
                if snippet.name and len(snippet.lines) == 1:
                    width = max(width, cells(snippet.name))
    return width


def _caption(canvas: Canvas, text: str | None, layer: Layer, indent: str) -> None:
    canvas.beside([(f"  {indent}{canvas.corner} {text}", DIM)], str(layer.place))


def _draw_change(canvas: Canvas, setting: Setting, indent: str, width: int, full: bool) -> None:
    before = setting.before
    after = setting.after
    if after is None:
        if before and setting.change is SlotChange.REMOVED:
            draw_layer(canvas, RowMark.REMOVED, before, indent, width)
            _caption(canvas, setting.rule, before, indent)
            canvas.prose(before.reason or "", DIM, f"    {indent}")
        return
    if after.uncertain:
        if before:
            draw_layer(canvas, RowMark.SAME, before, indent, width)
        draw_layer(canvas, RowMark.DOUBTFUL, after, indent, width)
        _caption(canvas, f"unknown whether it applies: {setting.rule}", after, indent)
    elif setting.change is SlotChange.KEPT and setting.converted:
        # The caption below gives the value.
        draw_layer(canvas, RowMark.CHANGED, after._replace(value=None), indent, width)
    elif setting.change is SlotChange.KEPT:
        draw_layer(canvas, RowMark.SAME, after, indent, width)
    elif setting.change is SlotChange.RESTATED:
        draw_layer(canvas, RowMark.SAME, after, indent, width, DIM)
        _caption(canvas, "restated", after, indent)
    elif before:
        draw_replacement(canvas, before, after, indent, width, full)
        _caption(canvas, setting.rule, after, indent)
    else:
        draw_layer(canvas, RowMark.ADDED, after, indent, width)
        _caption(canvas, setting.rule, after, indent)
    if setting.converted:
        _caption(canvas, f"variable-convert: becomes {setting.converted}", after, indent)


def _draw_dropped_layers(canvas: Canvas, setting: Setting, indent: str, width: int) -> None:
    for layer in setting.layers:
        if layer.outcome in _DROPPED:
            draw_layer(canvas, _DROPPED[layer.outcome], layer, indent, width)
            verdict = f"probably {layer.outcome}" if layer.uncertain else layer.outcome
            _caption(canvas, f"{verdict}: {layer.rule}", layer, indent)


def _draw_consequences(canvas: Canvas, setting: Setting, indent: str) -> None:
    is_loss_told = any(finding.lost for finding in setting.findings)
    if setting.lost and not is_loss_told:
        canvas.prose(f"drops {listing(setting.lost)}", DIM, f"  {indent}")
    for remark in setting.remarks:
        canvas.prose(remark, DIM, f"  {indent}")
    # A finding in the file that the last caption names need not name it again.
    captioned = [layer for layer in setting.layers if layer.outcome is not LayerOutcome.REPLACED]
    draw_in_place(canvas, setting.findings, indent, captioned[-1].file if captioned else None)
