"""`preview` for a terminal."""

from tfoverride.render.text.blocks import draw_block
from tfoverride.render.text.canvas import BOLD, CHANGED, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, tally
from tfoverride.render.text.effects import draw_effects, indirect_changes
from tfoverride.report.model import Diagnostic, Module, Report
from tfoverride.wording import count, listing


def draw_preview(canvas: Canvas, report: Report, full: bool) -> None:
    modules = [module for module in report.modules if module.override_files or module.effects]
    for module in modules:
        if module.override_files:
            canvas.gap()
            draw_introduction(canvas, module, is_named=len(modules) > 1)
        for block in module.blocks:
            draw_block(canvas, block, full)
        if module is not report.modules[0]:
            draw_effects(canvas, module, full)
    # After the children's diffs, which these effects include.
    draw_effects(canvas, report.modules[0], full)
    for diagnostic in told_in_full(report):
        draw_diagnostic(canvas, diagnostic)
    canvas.gap()
    canvas.prose(summary(report), BOLD if modules else "")


def draw_introduction(canvas: Canvas, module: Module, is_named: bool) -> None:
    prefix = "" if module.path == "." else f"{module.path}/"
    names = [file.removeprefix(prefix) for file in module.override_files]
    where = f"In {'this directory' if module.path == '.' else module.path}, " if is_named else ""
    canvas.prose(f"{where}{module.engine_title} applies {', then '.join(names)}.", BOLD * is_named)
    for notice in module.notices:
        canvas.prose(notice, CHANGED)


def told_in_full(report: Report) -> list[Diagnostic]:
    """Every error, and whatever has no place in a diff."""
    blocks = [block for module in report.modules for block in module.blocks]
    placed = {finding for block in blocks for finding in block.findings}
    placed.update(f for block in blocks for setting in block.settings for f in setting.findings)
    return [d for d in report.diagnostics if d.severity == "error" or d not in placed]


def summary(report: Report) -> str:
    problems = tally(report.diagnostics)
    if not any(module.override_files for module in report.modules):
        path = report.modules[0].path
        sentence = f"No override files in {'this directory' if path == '.' else path}"
        sentence += f"; {', '.join(problems)}." if problems else "."
        if report.elsewhere:
            sentence += f" There are some in {listing(report.elsewhere, 5)}: name one, or use -r."
        return sentence
    blocks = sum(len(module.blocks) for module in report.modules)
    groups = [group for module in report.modules for group in indirect_changes(module).values()]
    doubtful = sum(group.only_may_change for group in groups)
    tallies = {"changed indirectly": len(groups) - doubtful, "that may change": doubtful}
    parts = [f"{number} {words}" for words, number in tallies.items() if number]
    return f"{', '.join([count(blocks, 'block') + ' overridden', *parts, *problems])}."
