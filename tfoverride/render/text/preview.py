"""`preview` for a terminal."""

from collections.abc import Sequence

from tfoverride.render.text.blocks import draw_block
from tfoverride.render.text.canvas import BOLD, CHANGED, PLAIN, SEVERITY, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, tally
from tfoverride.render.text.effects import draw_effects, indirect_changes
from tfoverride.report.model import Diagnostic, Module, Report, Severity
from tfoverride.wording import count, listing

# After this many lines the first findings have left the screen, so the summary repeats them.
_SCREEN_LINES = 50
_MOST_REPEATED = 12
_LONGEST_REPEATED = 140


def draw_preview(canvas: Canvas, report: Report, full: bool) -> None:
    root = report.modules[0]
    modules = [module for module in report.modules if module.override_files or module.effects]
    for module in modules:
        if module.override_files:
            canvas.gap()
            draw_introduction(canvas, module, is_named=len(modules) > 1)
        for block in module.blocks:
            draw_block(canvas, block, full)
        if module is not root:
            draw_effects(canvas, module, full)
    # After the children's diffs, which these effects include.
    draw_effects(canvas, root, full)
    for diagnostic in told_in_full(report):
        draw_diagnostic(canvas, diagnostic)
    canvas.gap()
    canvas.prose(summary(report), BOLD if modules else PLAIN)
    draw_places(canvas, report.diagnostics)


def draw_introduction(canvas: Canvas, module: Module, is_named: bool) -> None:
    """The order of the module's override files, and what concerns the whole module."""
    names = [file.removeprefix(f"{module.path}/") for file in module.override_files]
    sentence = f"{module.engine_title} applies {', then '.join(names)}."
    if is_named:
        canvas.prose(f"In {_directory(module)}, {sentence}", BOLD)
    else:
        canvas.prose(sentence)
    for notice in module.notices:
        canvas.prose(notice, CHANGED)


def _directory(module: Module) -> str:
    return "this directory" if module.path == "." else module.path


def told_in_full(report: Report) -> list[Diagnostic]:
    """Every error, and whatever has no place in a diff."""
    placed: set[Diagnostic] = set()
    for module in report.modules:
        for block in module.blocks:
            placed.update(block.findings, *(setting.findings for setting in block.settings))
    return [
        found
        for found in report.diagnostics
        if found.severity is Severity.ERROR or found not in placed
    ]


def draw_places(canvas: Canvas, diagnostics: Sequence[Diagnostic]) -> None:
    """Under the summary, where each error and warning is. After a long preview, also what it is."""
    errors = [found for found in diagnostics if found.severity is Severity.ERROR]
    warnings = [found for found in diagnostics if found.severity is Severity.WARNING]
    problems = errors + warnings
    repeated = problems[:_MOST_REPEATED] if len(canvas.lines) > _SCREEN_LINES else []
    for found in repeated:
        text = f"{found.place}: {found.message} [{found.code}]"
        if len(found.message) > _LONGEST_REPEATED:
            text = f"{found.place}: see above [{found.code}]"
        canvas.prose(text, SEVERITY[found.severity], "! ", "    ")
    if others := problems[len(repeated) :]:
        places = ", ".join(dict.fromkeys(str(found.place) for found in others))
        lead = f"{len(others)} more at" if repeated else "At"
        canvas.prose(f"{lead} {places}", SEVERITY[others[0].severity], "! ", "    ")


def summary(report: Report) -> str:
    """The closing sentence."""
    if not any(module.override_files for module in report.modules):
        return _summary_without_overrides(report)
    blocks = sum(len(module.blocks) for module in report.modules)
    groups = [group for module in report.modules for group in indirect_changes(module).values()]
    doubtful = sum(group.only_may_change for group in groups)
    parts = [f"{count(blocks, 'block')} overridden"]
    if len(groups) > doubtful:
        parts.append(f"{len(groups) - doubtful} changed indirectly")
    if doubtful:
        parts.append(f"{doubtful} that may change")
    return f"{', '.join(parts + tally(report.diagnostics))}."


def _summary_without_overrides(report: Report) -> str:
    sentence = f"No override files in {_directory(report.modules[0])}"
    if report.diagnostics:
        sentence += f"; {', '.join(tally(report.diagnostics))}"
    sentence += "."
    if report.elsewhere:
        sentence += f" There are some in {listing(report.elsewhere, 5)}: name one, or use -r."
    return sentence
