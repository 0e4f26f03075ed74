"""`explain` for a terminal: each setting through its layers, the winner first."""

from collections.abc import Sequence

from tfoverride.render.text.canvas import BOLD, CHANGED, DIM, LOSER, NEW, OLD, PLAIN, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, draw_in_place
from tfoverride.report.model import Block, Diagnostic, Instance, Layer, Setting
from tfoverride.wording import count, listing

_COLUMN = 44
_MOST_INSTANCES = 10
_MARKS = {
    "effective": (">", NEW, "in effect"),
    "replaced": ("x", LOSER, "replaced"),
    "ignored": ("?", CHANGED, "ignored"),
    "rejected": ("#", OLD, "rejected"),
    "uncertain": ("~", CHANGED, "unknown whether it applies"),
}


def draw_explanation(
    canvas: Canvas, block: Block, diagnostics: Sequence[Diagnostic], full: bool
) -> None:
    canvas.add((block.address, BOLD))
    declared = f"Declared at {block.base}" if block.base else "Declared in no ordinary file"
    files = ", then ".join(block.override_files)
    canvas.prose(f"{declared}; {f'overridden by {files}' if files else 'not overridden'}.")
    if block.value:
        canvas.prose(f"Value: {block.value}")
    for setting in block.settings:
        _draw_setting(canvas, setting)
    if isinstance(block.instances, str):
        canvas.gap()
        canvas.prose(f"The instances are unknown: {block.instances}.")
    elif block.instances is not None:
        _draw_instances(canvas, block.instances, full)
    for diagnostic in diagnostics:
        if diagnostic.severity == "error" or diagnostic in block.findings:
            draw_diagnostic(canvas, diagnostic)
    used = {_kind(layer) for setting in block.settings for layer in setting.layers}
    legend = [f"{mark} {meaning}" for kind, (mark, _, meaning) in _MARKS.items() if kind in used]
    legend += ["! finding"] * any(setting.findings for setting in block.settings)
    if legend:
        canvas.gap()
        canvas.prose("   ".join(legend), DIM)


def _kind(layer: Layer) -> str:
    return "uncertain" if layer.uncertain and layer.outcome == "effective" else layer.outcome


def _draw_setting(canvas: Canvas, setting: Setting) -> None:
    canvas.gap()
    canvas.beside([(setting.name, BOLD)], setting.rule or "", _COLUMN)
    latest_first = setting.layers[::-1]
    for layer in sorted(latest_first, key=lambda layer: layer is not setting.after):
        mark, style, _ = _MARKS[_kind(layer)]
        first, *rest = (line for snippet in layer.snippets for line in snippet.lines)
        lead = (f"  {mark} ", DIM if style == LOSER else style)
        canvas.beside([lead, (first, style)], f"{layer.file}:{layer.line}", _COLUMN)
        for line in rest:
            key = line.partition("=")[0].strip(' \t"')
            is_lost = layer is setting.before and key in setting.lost
            text = line.lstrip()
            pieces = [("    " + line.removesuffix(text), PLAIN), (text, style)]
            canvas.beside(pieces, "dropped" * is_lost, _COLUMN)
        value = setting.converted if layer is setting.after and setting.converted else layer.value
        if value:
            canvas.add((f"    = {value}", DIM))
        if layer.reason and not setting.findings:
            canvas.prose(layer.reason, DIM, "    ")
    for remark in setting.remarks:
        canvas.prose(remark, DIM, "    ")
    draw_in_place(canvas, setting.findings, "  ", setting.layers[-1].file)


def _draw_instances(canvas: Canvas, instances: Sequence[Instance], full: bool) -> None:
    is_single = len(instances) == 1 and "[" not in instances[0].address
    # One plain instance says nothing new, unless it shows the order of generated blocks.
    if is_single and not any("[1] = " in line for line in instances[0].lines):
        return
    canvas.gap()
    canvas.add((f"{count(len(instances), 'instance')}{', in order' * (len(instances) > 1)}", BOLD))
    shown = instances if full else instances[:_MOST_INSTANCES]
    for instance in shown:
        canvas.add((f"  {instance.address}", PLAIN))
        for line in instance.lines:
            canvas.add((f"    {line}", DIM))
    if rest := [instance.address for instance in instances[len(shown) :]]:
        canvas.prose(f"{len(rest)} more, with --full: {listing(rest, 2)}", DIM, "  ... ")
