"""`explain` for a terminal: each setting through its layers, the winner first."""

from collections.abc import Collection, Sequence

from tfoverride.render.text.canvas import BOLD, CHANGED, DIM, LOSER, NEW, OLD, PLAIN, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, draw_in_place
from tfoverride.render.text.effects import draw_destroyed
from tfoverride.report.model import (
    Block,
    Diagnostic,
    Instance,
    Layer,
    LayerOutcome,
    Setting,
    Severity,
)
from tfoverride.wording import count, listing

# Where rules and places stand, if there is room.
_COLUMN = 44
_MOST_INSTANCES = 10
# The mark and the style of a layer, by what the legend says of it.
_STANDINGS = {
    "in effect": (">", NEW),
    "replaced": ("x", LOSER),
    "ignored": ("?", CHANGED),
    "rejected": ("#", OLD),
    "unknown whether it applies": ("~", CHANGED),
}


def draw_explanation(
    canvas: Canvas, block: Block, diagnostics: Sequence[Diagnostic], full: bool
) -> None:
    canvas.add((block.address, BOLD))
    canvas.prose(_origins(block))
    draw_destroyed(canvas, {"": block.effects}, full, is_headed=False)
    if block.provider:
        places = ", then ".join(map(str, block.provider.overrides))
        canvas.prose(f"Uses {block.provider.address}, which is overridden at {places}.")
    if block.value:
        canvas.prose(f"Value: {block.value}")
    for setting in block.settings:
        _draw_setting(canvas, setting)
    if block.instances_unknown:
        canvas.gap()
        canvas.prose(f"The instances are unknown: {block.instances_unknown}.")
    elif block.instances is not None:
        _draw_instances(canvas, block.instances, full)
    for diagnostic in diagnostics:
        if diagnostic.severity is Severity.ERROR or diagnostic in block.findings:
            draw_diagnostic(canvas, diagnostic)
    _draw_legend(canvas, block)


def _origins(block: Block) -> str:
    declared = f"Declared at {block.base}" if block.base else "Declared in no ordinary file"
    if block.override_files:
        return f"{declared}; overridden by {', then '.join(block.override_files)}."
    return f"{declared}; not overridden."


def _draw_legend(canvas: Canvas, block: Block) -> None:
    """Only the marks that are used."""
    used = {_standing(layer) for setting in block.settings for layer in setting.layers}
    legend = [f"{mark} {words}" for words, (mark, _) in _STANDINGS.items() if words in used]
    if any(setting.findings for setting in block.settings):
        legend.append("! finding")
    if legend:
        canvas.gap()
        canvas.prose("   ".join(legend), DIM)


def _standing(layer: Layer) -> str:
    if layer.outcome is not LayerOutcome.EFFECTIVE:
        return layer.outcome
    return "unknown whether it applies" if layer.uncertain else "in effect"


def _draw_setting(canvas: Canvas, setting: Setting) -> None:
    canvas.gap()
    caption = "; ".join(filter(None, (setting.rule, setting.consequence)))
    canvas.beside([(setting.name, BOLD)], caption, _COLUMN)
    winner = [layer for layer in setting.layers if layer is setting.after]
    others = [layer for layer in reversed(setting.layers) if layer is not setting.after]
    for layer in winner + others:
        _draw_source(canvas, layer, set(setting.lost) if layer is setting.before else ())
        value = layer.value
        if layer is setting.after and setting.converted:
            value = setting.converted
        if value:
            canvas.add((f"    = {value}", DIM))
        # A finding would give the same reason.
        if layer.reason and not setting.findings:
            canvas.prose(layer.reason, DIM, "    ")
    for remark in setting.remarks:
        canvas.prose(remark, DIM, "    ")
    draw_in_place(canvas, setting.findings, "  ", setting.layers[-1].file)


def _draw_source(canvas: Canvas, layer: Layer, lost: Collection[str]) -> None:
    mark, style = _STANDINGS[_standing(layer)]
    first, *rest = [line for snippet in layer.snippets for line in snippet.lines]
    # The mark and the indent of a loser are not struck through with its text.
    mark_style = DIM if style == LOSER else style
    canvas.beside([(f"  {mark} ", mark_style), (first.text, style)], str(layer.place), _COLUMN)
    previous = first
    for line in rest:
        # The later lines of a value go by the same name as its first.
        is_dropped = line.name in lost and line.path != previous.path and not line.closes
        # An element of a list is known by its text.
        is_dropped = is_dropped or (not line.path and line.meaning in lost)
        previous = line
        pieces = [(f"    {line.indent}", PLAIN), (line.text.lstrip(), style)]
        canvas.beside(pieces, "dropped" if is_dropped else "", _COLUMN)


def _draw_instances(canvas: Canvas, instances: Sequence[Instance], full: bool) -> None:
    if len(instances) == 1 and instances[0].is_plain:
        return
    canvas.gap()
    title = count(len(instances), "instance")
    canvas.add((f"{title}, in order" if len(instances) > 1 else title, BOLD))
    shown = instances if full else instances[:_MOST_INSTANCES]
    for instance in shown:
        canvas.add((f"  {instance.address}", PLAIN))
        for line in instance.lines:
            canvas.add((f"    {line}", DIM))
    if rest := [instance.address for instance in instances[len(shown) :]]:
        canvas.prose(f"{len(rest)} more, with --full: {listing(rest, 2)}", DIM, "  ... ")
