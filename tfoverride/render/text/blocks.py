"""One block of `preview`: its diff, with a caption for each change."""

from tfoverride.render.text.canvas import DIM, PLAIN, Canvas, cells
from tfoverride.render.text.diagnostics import draw_in_place
from tfoverride.render.text.diff import draw_layer, draw_replacement
from tfoverride.report.model import Block, Layer, Setting
from tfoverride.wording import listing

_STEP = "  "
_DROPPED = {"ignored": "?", "rejected": "!"}


def draw_block(canvas: Canvas, block: Block, full: bool) -> None:
    canvas.heading(block.address, str(block.base or ""))
    canvas.add((f"  {block.header} {{", PLAIN))
    draw_in_place(canvas, block.findings, _STEP)
    _draw_body(canvas, list(block.settings), 0, full)
    canvas.add(("  }", PLAIN))


def _is_quiet(setting: Setting) -> bool:
    """Restated, with nothing else to say about it."""
    is_plain = all(layer.outcome not in _DROPPED for layer in setting.layers)
    return setting.change == "restated" and is_plain and not (setting.findings or setting.converted)


def _draw_body(canvas: Canvas, settings: list[Setting], depth: int, full: bool) -> None:
    indent = _STEP * (depth + 1)
    groups: dict[str, list[Setting]] = {}
    here = []
    for setting in settings:
        if len(setting.parents) > depth:
            groups.setdefault(setting.parents[depth], []).append(setting)
        else:
            here.append(setting)
    shown = [s for s in here if full or (s.is_overridden and not _is_quiet(s))]
    snippets = (snippet for s in shown for layer in s.layers for snippet in layer.snippets)
    width = max((cells(s.name) for s in snippets if s.name and len(s.lines) == 1), default=0)
    start = len(canvas.lines)
    was_plain = True
    for setting in shown:
        if len(canvas.lines) > start and (setting.is_overridden or not was_plain):
            canvas.gap()
        _draw_setting(canvas, setting, indent, width, full)
        was_plain = not setting.is_overridden
    restated = [_short_name(s) for s in here if _is_quiet(s) and not full]
    unchanged = [_short_name(s) for s in here if not (s.is_overridden or full)]
    for header, members in groups.items():
        if full or any(member.is_overridden for member in members):
            if len(canvas.lines) > start:
                canvas.gap()
            canvas.add((f"  {indent}{header} {{", PLAIN))
            _draw_body(canvas, members, depth + 1, full)
            canvas.add((f"  {indent}}}", PLAIN))
        else:
            unchanged.append(header)
    for word, names in (("restated", restated), ("unchanged", unchanged)):
        if names:
            canvas.prose(f"{len(names)} {word}: {listing(names, 6)}", DIM, f"  {indent}... ")


def _short_name(setting: Setting) -> str:
    return setting.name.rpartition(".")[2]


def _caption(canvas: Canvas, text: str, layer: Layer, indent: str) -> None:
    canvas.beside([(f"  {indent}{canvas.corner} {text}", DIM)], f"{layer.file}:{layer.line}")


def _draw_setting(canvas: Canvas, setting: Setting, indent: str, width: int, full: bool) -> None:
    before, after = setting.before, setting.after
    if after and after.uncertain:
        if before:
            draw_layer(canvas, " ", before, indent, width)
        draw_layer(canvas, "?", after, indent, width)
        _caption(canvas, f"unknown whether it applies: {setting.rule}", after, indent)
    elif setting.change == "removed" and before:
        draw_layer(canvas, "-", before, indent, width)
        _caption(canvas, f"{setting.rule}", before, indent)
        canvas.prose(before.reason or "", DIM, f"    {indent}")
    elif setting.change == "kept" and after:
        draw_layer(
            canvas,
            "~" if setting.converted else " ",
            after._replace(value=None) if setting.converted else after,
            indent,
            width,
        )
    elif setting.change == "restated" and after:
        draw_layer(canvas, "=", after, indent, width)
        _caption(canvas, "restated", after, indent)
    elif after:
        if before:
            draw_replacement(canvas, before, after, indent, width, full)
        else:
            draw_layer(canvas, "+", after, indent, width)
        _caption(canvas, f"{setting.rule}", after, indent)
    if setting.converted and after:
        _caption(canvas, f"variable-convert: becomes {setting.converted}", after, indent)
    for layer in setting.layers:
        if layer.outcome in _DROPPED:
            draw_layer(canvas, _DROPPED[layer.outcome], layer, indent, width)
            verdict = f"probably {layer.outcome}" if layer.uncertain else layer.outcome
            _caption(canvas, f"{verdict}: {layer.rule}", layer, indent)
    inner = indent + _STEP
    if setting.lost and not any(finding.code.startswith("lost-") for finding in setting.findings):
        canvas.prose(f"drops {listing(setting.lost)}", DIM, f"  {inner}")
    for remark in setting.remarks:
        canvas.prose(remark, DIM, f"  {inner}")
    last = next((la for la in reversed(setting.layers) if la.outcome != "replaced"), None)
    draw_in_place(canvas, setting.findings, inner, last and last.file)
