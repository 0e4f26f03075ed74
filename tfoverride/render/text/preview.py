"""`preview` at one revision or between two: its sections, and the sentences around them."""

from collections.abc import Sequence
from itertools import starmap
from posixpath import basename, dirname

from tfoverride.records import asdict, replace
from tfoverride.render.text.blocks import draw_block, is_prose
from tfoverride.render.text.canvas import BOLD, CHANGED, DIM, NEW, OLD, SEVERITY, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, severity_counts
from tfoverride.render.text.effects import draw_destroyed, draw_effects
from tfoverride.render.text.grouping import (
    Section,
    alike_blocks,
    destroyed_likeness,
    grouped,
    grouped_if_many,
    sections,
    unique,
)
from tfoverride.report.model import Diagnostic, Effect, Existence, Module, Report, Severity, Tally
from tfoverride.wording import count, listing

# After this many lines the first findings have left the screen, so the summary repeats them.
_SCREEN_LINES = 50
_MOST_REPEATED = 12
_LONGEST_REPEATED = 140
_MOST_NAMED = 4
_MOST_REASONS = 3
_MOST_FILES = 12
_ALWAYS_COUNTED = ("add", "change", "replace", "remove")
_COUNTED_AS = {
    "imports": "to import",
    "may_change": "that may change",
    "may_replace": "that may be replaced",
}


def draw_preview(canvas: Canvas, report: Report, full: bool) -> None:
    shown = sections(report, full)
    if report.since:
        canvas.prose(headline(report), BOLD)
        draw_all_destroyed(canvas, shown, full)
    for section in shown:
        draw_section(canvas, report, section, full, is_alone=len(shown) == 1 and not report.since)
    draw_not_judged(canvas, report, full)
    for diagnostic in _told_in_full(report):
        draw_diagnostic(canvas, diagnostic)
    if caveat := provider_caveat(report):
        canvas.gap()
        canvas.prose(caveat, DIM)
    if closing := summary(report):
        canvas.gap()
        # A line should not end between a number and what it counts.
        canvas.prose(closing, BOLD, breaks=r"(?<=[,;:.]) ")
        _draw_places(canvas, report.diagnostics)


def draw_all_destroyed(canvas: Canvas, shown: Sequence[Section], full: bool) -> None:
    """What is destroyed in any module, under the module's name if there are several."""
    is_named = any(module.label != "." for section in shown for module in section.modules)
    by_title = {}
    for alike in grouped(shown, lambda section: destroyed_likeness(section.module)):
        modules = [module for section in alike for module in section.modules]
        by_title[_title(modules, full) if is_named else ""] = modules[0].effects
    draw_destroyed(canvas, by_title, full)


def draw_section(
    canvas: Canvas, report: Report, section: Section, full: bool, is_alone: bool
) -> None:
    """The modules that change alike. A section that `is_alone` does not name them."""
    module = section.module
    title = "" if is_alone else _title(section.modules, full)
    start = len(canvas.lines)
    if report.since and title:
        canvas.heading(title)
    elif module.override_files and not report.since:
        canvas.gap()
        _draw_override_files(canvas, module, title)
    body = len(canvas.lines)
    for notice in module.notices:
        canvas.prose(notice, CHANGED)
    if report.since:
        if module.may_be_child and module.effects and report.since.modules > 1:
            canvas.prose("It is counted as a root, but may be a module for others to call.", DIM)
        _draw_edits(canvas, section, full)
        draw_effects(canvas, module, full)
        if len(canvas.lines) == body:
            # All that happens to it has been told among what is destroyed.
            del canvas.lines[start:]
    else:
        for block in module.blocks:
            draw_block(canvas, block, full, is_headed=True)
        # Where no override file is named, nothing has said which module this is.
        where = "" if module.override_files or module.label == "." else title
        draw_destroyed(canvas, {where: module.effects}, full)
        draw_effects(canvas, module, full, heading=("Changed indirectly", where))


def _title(modules: Sequence[Module], full: bool) -> str:
    names = ["this directory" if name == "." else name for name in labels(modules, full)]
    return listing(names, len(names) if full else _MOST_NAMED)


def labels(modules: Sequence[Module], full: bool) -> list[str]:
    """Each directory once, with those of its environments that are among the modules."""
    found = []
    for alike in grouped(modules, lambda module: (module.path, module.environment is None)):
        names = [module.environment for module in alike if module.environment]
        environments = listing(names, len(names) if full else 2 * _MOST_NAMED)
        found.append(replace(alike[0], environment=environments).label)
    return found


def _draw_override_files(canvas: Canvas, module: Module, title: str) -> None:
    names = []
    for path, generated in zip(module.override_files, module.generated_names, strict=True):
        name = path.removeprefix(f"{module.path}/")
        names.append(f"{generated} (generated by {name})" if generated else name)
    sentence = f"{module.engine_title} applies {', then '.join(names)}."
    if title:
        canvas.prose(f"In {title}, {sentence}", BOLD)
    else:
        canvas.prose(sentence)


def _draw_edits(canvas: Canvas, section: Section, full: bool) -> None:
    """How the source of a module differs between two revisions."""
    module = section.module
    what = "environment" if module.environment else "module"
    if module.existence is Existence.ADDED:
        canvas.prose(f"The {what} is new.", NEW)
    elif module.existence is Existence.REMOVED:
        canvas.prose(f"The {what} is deleted. That destroys nothing until a plan does.", OLD)
    if section.repeats:
        canvas.prose(f"the same edits as in {_title([section.repeats], full)}", CHANGED, "~ ")
    reworded = []
    for block, *others in alike_blocks(() if section.repeats else module.blocks, full):
        edited = [setting for setting in block.settings if setting.is_touched]
        if block.existence is Existence.BOTH and all(map(is_prose, edited)) and not full:
            reworded += [each.address for each in (block, *others)]
            continue
        draw_block(canvas, block, full, is_headed=False)
        if others:
            addresses = listing((each.address for each in others), 6)
            canvas.prose(f"the same edit in {addresses}", CHANGED, "~ ")
    if reworded:
        canvas.prose(f"only the description of {listing(reworded)}", DIM, "~ ")


def _told_in_full(report: Report) -> list[Diagnostic]:
    """Every error, and whatever has no place in a diff."""
    blocks = (block for module in report.modules for block in module.blocks)
    placed = {finding for block in blocks for finding in block.all_findings}
    return [
        found
        for found in report.diagnostics
        if found.severity is Severity.ERROR or replace(found, also_in=()) not in placed
    ]


def _draw_places(canvas: Canvas, diagnostics: Sequence[Diagnostic]) -> None:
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


def draw_not_judged(canvas: Canvas, report: Report, full: bool) -> None:
    """Files with the same reasons share an entry."""
    if not (report.since and report.since.not_judged):
        return
    canvas.heading("Not judged")
    by_file = grouped(report.since.not_judged, lambda each: each.file)
    for alike in grouped(by_file, lambda entries: tuple((e.reason, e.fix) for e in entries)):
        files = _files([entries[0].file for entries in alike], full)
        entries = alike[0]
        shown = entries if full or len(entries) <= _MOST_REASONS + 1 else entries[:_MOST_REASONS]
        if len(entries) == 1:
            canvas.prose(f"{files}: {entries[0].reason}", CHANGED, "?   ", "      ")
        else:
            canvas.prose(f"{files}:", CHANGED, "?   ")
            for entry in shown:
                canvas.prose(entry.reason, CHANGED, "      ", "        ")
        if len(shown) < len(entries):
            canvas.prose(f"and {len(entries) - len(shown)} more (--full lists them)", DIM, "      ")
        for fix in dict.fromkeys(entry.fix for entry in entries if entry.fix):
            canvas.prose(fix, DIM, "      fix: ")


def _files(paths: list[str], full: bool) -> str:
    """In a long list, a name that many directories have stands once."""
    if full or len(paths) <= _MOST_FILES:
        return ", ".join(paths)
    names = []
    for first, *others in grouped_if_many(paths, basename):
        if others:
            where = f"{dirname(first) or 'this directory'} and {len(others)} other directories"
            first = f"{basename(first)} in {where}"
        names.append(first)
    return listing(names, _MOST_FILES)


def headline(report: Report) -> str:
    """The opening sentence, which only a comparison of two revisions has."""
    if report.since is None:
        return ""
    since = report.since
    ref, commit, modules, not_judged = since.ref, since.commit, since.modules, since.not_judged
    if commit is None:
        start = "Before the first commit there was nothing"
    elif commit.startswith(ref):
        start = f"Since {commit[:7]}"
    else:
        start = f"Since {ref} ({commit[:7]})"
    sentences = [f"{start}: {_what_changes(report, modules, bool(not_judged))}."]
    if files := len({each.file for each in not_judged}):
        sentences.append(f"{count(files, 'file')} {'was' if files == 1 else 'were'} not judged.")
    if alone := unique(each.environment or "" for each in report.modules if each.is_taken_alone):
        sentences.append(f"Taken alone, with no other variable file: {listing(alone, 3)}.")
    return " ".join(sentences)


def _what_changes(report: Report, modules: int, is_incomplete: bool) -> str:
    changed = len({module.path for module in report.modules if module.has_changes})
    verb = "changes" if changed == 1 else "change"
    if changed and (modules == 1 or changed > modules):
        return f"{count(changed, 'module')} {verb}"
    if changed:
        return f"{changed} of {modules} modules {verb}"
    if is_incomplete:
        return "no module that could be judged changes"
    if any(module.notices for module in report.modules):
        return "no block changes in effect"
    return "nothing changes in effect"


def provider_caveat(report: Report) -> str:
    """How far the answers about replacement can be trusted."""
    sentences = []
    if versions := unique(version for module in report.modules for version in module.facts_from):
        sentences.append(
            f"What forces a replacement is known from {listing(versions)}, "
            "and may differ in the major version that is used here."
        )
    effects = (each for module in report.modules for each in module.effects)
    if types := unique(each.unindexed_type for each in effects if _rests_on_no_facts(each)):
        sentences.append(
            f"The provider index lacks {listing(types, 3)}, so no replacement can be ruled out."
        )
    return " ".join(sentences)


def _rests_on_no_facts(effect: Effect) -> bool:
    is_own = any(not path.startswith("provider.") for path in effect.may_be_forced_by)
    return is_own and bool(effect.unindexed_type) and not effect.only_if_replaced


def summary(report: Report) -> str:
    """The closing sentence, which is empty if there is nothing to count."""
    parts = [outcome(report, report.modules), ", ".join(severity_counts(report.diagnostics))]
    sentence = "; ".join(filter(None, parts))
    if report.elsewhere:
        return f"{sentence}. There are some in {listing(report.elsewhere, 5)}: name one, or use -r."
    return sentence and f"{sentence}."


def outcome(report: Report, modules: Sequence[Module]) -> str:
    """What happens to these modules of the report, in numbers."""
    parts = []
    if not report.since:
        if not any(module.override_files for module in report.modules):
            return f"No override files in {_title(modules[:1], full=False)}"
        if any(module.override_files for module in modules):
            # Each environment of a module has the same blocks.
            blocks = len({(each.path, block.address) for each in modules for block in each.blocks})
            parts.append(f"{count(blocks, 'block')} overridden")
    elif not report.has_changes:
        return ""
    if effects := [effect for module in modules for effect in module.effects]:
        parts.append(", ".join(starmap(_count_text, counted(Tally.of(effects)).items())))
    elif report.since and report.since.not_judged:
        return ""
    elif any(module.is_compared for module in modules):
        parts.append("no instance or output changes with these inputs")
    text = ": ".join(parts)
    return text[:1].upper() + text[1:]


def _count_text(name: str, number: int) -> str:
    if name.startswith("outputs"):
        return f"{count(number, 'output')} {'to' if name == 'outputs' else 'that may'} change"
    return f"{number} {_COUNTED_AS.get(name, f'to {name}')}"


def counted(tally: Tally) -> dict[str, int]:
    """The numbers that every format gives."""
    return {name: n for name, n in asdict(tally).items() if n or name in _ALWAYS_COUNTED}
