"""`preview --since` for a terminal. `-` is what was in effect then, and `+` what is now."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from tfoverride.render.text.blocks import name_width
from tfoverride.render.text.canvas import BOLD, CHANGED, DIM, NEW, OLD, PLAIN, Canvas
from tfoverride.render.text.diagnostics import draw_diagnostic, draw_in_place, tally
from tfoverride.render.text.diff import draw_layer, draw_replacement
from tfoverride.render.text.effects import draw_effects
from tfoverride.render.text.preview import draw_places, told_in_full
from tfoverride.render.text.rows import RowMark
from tfoverride.report.model import (
    Action,
    Block,
    Existence,
    HiddenEdit,
    Layer,
    Module,
    Report,
    Setting,
    SlotChange,
)
from tfoverride.wording import count, listing

_STEP = "  "
# A new block is in the commit's own diff, so here it only has to be recognised.
_MOST_LINES_OF_A_NEW_BLOCK = 8
_FEWEST_FOLDED = 4
_MOST_ALIKE_NAMED = 6


def draw_change(canvas: Canvas, report: Report, full: bool) -> None:
    canvas.prose(headline(report), BOLD)
    for group in alike_modules(report):
        paths = ["this directory" if module.path == "." else module.path for module in group]
        canvas.heading(listing(paths, len(paths) if full else 4))
        draw_module(canvas, group[0], full)
    for diagnostic in told_in_full(report):
        draw_diagnostic(canvas, diagnostic)
    if closing := summary(report):
        canvas.gap()
        canvas.prose(closing, BOLD)
        draw_places(canvas, report.diagnostics)


def headline(report: Report) -> str:
    assert report.since
    ref, commit, modules = report.since
    if commit is None:
        start = "Before the first commit there was nothing"
    elif commit.startswith(ref):
        start = f"Since {commit[:7]}"
    else:
        start = f"Since {ref} ({commit[:7]})"
    changed = sum(module.has_changes for module in report.modules)
    if not changed and any(module.notices for module in report.modules):
        return f"{start}: no block changes in effect."
    if not changed:
        return f"{start}: nothing changes in effect."
    if modules == 1 and changed == 1:
        return f"{start}: 1 module changes."
    verb = "changes" if changed == 1 else "change"
    if modules == 1 or changed > modules:
        return f"{start}: {count(changed, 'module')} {verb}."
    return f"{start}: {changed} of {modules} modules {verb}."


def summary(report: Report) -> str:
    """The closing sentence, which is empty if there is nothing to count."""
    parts = []
    if report.has_changes and any(module.is_compared for module in report.modules):
        parts.append(tally_effects(report.modules))
    if report.diagnostics:
        parts.append(", ".join(tally(report.diagnostics)))
    return f"{'; '.join(parts)}." if parts else ""


def tally_effects(modules: Sequence[Module]) -> str:
    effects = [effect for module in modules for effect in module.effects]
    if not effects:
        return "No instance or output changes with these inputs"
    effects = [effect for effect in effects if effect.is_counted and not effect.only_if_replaced]
    actions = [effect.action for effect in effects if not effect.keeps_object]
    changed = actions.count(Action.CHANGED)
    changed += sum(effect.action is Action.MOVED and bool(effect.arguments) for effect in effects)
    parts = [
        f"{actions.count(Action.ADDED)} to add",
        f"{changed} to change",
        f"{actions.count(Action.REMOVED)} to remove",
    ]
    for action, words in (
        (Action.REPLACED, "to replace"),
        (Action.MOVED, "to move"),
        (Action.MAY_CHANGE, "that may change"),
    ):
        if action in actions:
            parts.append(f"{actions.count(action)} {words}")
    if forgotten := len(effects) - len(actions):
        parts.append(f"{forgotten} to forget")
    return ", ".join(parts)


def alike_modules(report: Report) -> list[list[Module]]:
    """The modules that have something to show, with those that change alike together.

    Children come first, since their edits cause effects that are listed under their roots.
    """
    groups: dict[Hashable, list[Module]] = {}
    for module in sorted(report.modules, key=lambda module: module.is_compared):
        if module.blocks or module.effects or module.notices:
            groups.setdefault(_likeness(module), []).append(module)
    return list(groups.values())


def _likeness(module: Module) -> Hashable:
    """All that a module's section says, but for its places."""
    blocks = []
    for block in module.blocks:
        edits = tuple(map(_setting_likeness, _edited(block)))
        blocks.append((block.address, block.existence, edits))
    effects = [
        (effect.address, effect.action, effect.moved_from, repr(effect.arguments))
        for effect in module.effects
    ]
    return module.existence, module.notices, tuple(blocks), tuple(effects)


def _setting_likeness(setting: Setting) -> Hashable:
    texts = tuple(layer and layer.text for layer in (setting.before, setting.after))
    return setting.name, setting.change, setting.rule, texts, setting.findings


def draw_module(canvas: Canvas, module: Module, full: bool) -> None:
    for notice in module.notices:
        canvas.prose(notice, CHANGED)
    if module.existence is Existence.ADDED:
        canvas.prose("The module is new.", NEW)
    elif module.existence is Existence.REMOVED:
        canvas.prose("The module is deleted. That destroys nothing until a plan does.", OLD)
    if full or module.existence is Existence.BOTH or not module.effects:
        _draw_blocks(canvas, module.blocks, full)
    draw_effects(canvas, module, full, is_headed=False)


def _draw_blocks(canvas: Canvas, blocks: Sequence[Block], full: bool) -> None:
    reworded = []
    for block, *others in _alike_blocks(blocks, full):
        edited = _edited(block)
        if block.existence is not Existence.BOTH:
            _draw_whole_block(canvas, block, full)
        elif not full and all(_is_prose(setting) for setting in edited):
            reworded += [each.address for each in (block, *others)]
        else:
            _draw_edited_block(canvas, block, edited, full)
            if others:
                addresses = listing((each.address for each in others), _MOST_ALIKE_NAMED)
                canvas.prose(f"the same edit in {addresses}", CHANGED, "~ ")
    if reworded:
        canvas.prose(f"only the description of {listing(reworded)}", DIM, "~ ")


def _edited(block: Block) -> list[Setting]:
    return [setting for setting in block.settings if setting.change is not SlotChange.KEPT]


def _alike_blocks(blocks: Sequence[Block], full: bool) -> Iterator[list[Block]]:
    """Each block by itself, except that one edit which is made in many is shown once."""
    likenesses = [tuple(map(_setting_likeness, _edited(block))) for block in blocks]
    groups: dict[Hashable, list[Block]] = {}
    for block, likeness in zip(blocks, likenesses, strict=True):
        if block.existence is Existence.BOTH:
            groups.setdefault(likeness, []).append(block)
    for block, likeness in zip(blocks, likenesses, strict=True):
        group = groups[likeness] if block.existence is Existence.BOTH else []
        if full or len(group) < _FEWEST_FOLDED:
            yield [block]
        elif block is group[0]:
            yield group


def _is_prose(setting: Setting) -> bool:
    """The description of a variable or an output, which no object ever sees."""
    return setting.is_documentation and not setting.findings


def _draw_whole_block(canvas: Canvas, block: Block, full: bool) -> None:
    """A block that only one revision has."""
    is_added = block.existence is Existence.ADDED
    mark = RowMark.ADDED if is_added else RowMark.REMOVED
    style = NEW if is_added else OLD
    settings = [each for each in block.settings if full or not each.is_documentation]
    layers = [layer for each in settings if (layer := each.after or each.before)]
    lines = sum(len(snippet.lines) for layer in layers for snippet in layer.snippets)
    has_findings = any(setting.findings for setting in settings)
    if not (full or has_findings) and (lines > _MOST_LINES_OF_A_NEW_BLOCK or not is_added):
        name = block.header if block.header != "locals" else block.address
        canvas.beside([(f"{mark} {name} {{ ... }}", style)], _place(block))
        return
    canvas.beside([(f"{mark} {block.header} {{", style)], _place(block))
    _draw_settings(canvas, settings, full)
    canvas.add((f"{mark} }}", style))


def _draw_edited_block(canvas: Canvas, block: Block, edited: Sequence[Setting], full: bool) -> None:
    canvas.beside([(f"  {block.header} {{", PLAIN)], _place(block))
    if full:
        _draw_settings(canvas, block.settings, full)
    else:
        _draw_settings(canvas, [setting for setting in edited if not _is_prose(setting)], full)
        if any(map(_is_prose, edited)):
            canvas.add((f"~ {_STEP}description = ...", DIM))
    canvas.add(("  }", PLAIN))


def _place(block: Block) -> str:
    return str(block.base) if block.base else block.override_files[0]


def _draw_settings(canvas: Canvas, settings: Sequence[Setting], full: bool) -> None:
    for parents, members in groupby(settings, key=lambda setting: setting.parents):
        for depth, header in enumerate(parents, 1):
            canvas.add((f"  {_STEP * depth}{header} {{", PLAIN))
        group = list(members)
        width = name_width(group)
        for setting in group:
            _draw_setting(canvas, setting, _STEP * (len(parents) + 1), width, full)
        for depth in range(len(parents), 0, -1):
            canvas.add((f"  {_STEP * depth}}}", PLAIN))


def _draw_setting(canvas: Canvas, setting: Setting, indent: str, width: int, full: bool) -> None:
    before = setting.before
    after = setting.after
    if setting.hidden_edit and after:
        _draw_hidden_edit(canvas, setting, setting.hidden_edit, indent, full)
        if full or _one_line(after):
            draw_layer(canvas, RowMark.SAME, after, indent, 0)
    elif setting.change is SlotChange.KEPT and after:
        draw_layer(canvas, RowMark.SAME, after, indent, width)
    elif before and after:
        draw_replacement(canvas, before, after, indent, width, full)
    elif after:
        draw_layer(canvas, RowMark.ADDED, after, indent, width)
    elif before:
        draw_layer(canvas, RowMark.REMOVED, before, indent, width)

    if after and setting.is_overridden:
        canvas.beside([(f"  {indent}{canvas.corner} {setting.rule}", DIM)], str(after.place))
    elif before and before.rule and setting.change is not SlotChange.KEPT:
        caption = f"  {indent}{canvas.corner} no longer overridden"
        canvas.beside([(caption, DIM)], str(before.place))
    draw_in_place(canvas, setting.findings, indent + _STEP)


def _draw_hidden_edit(
    canvas: Canvas, setting: Setting, edit: HiddenEdit, indent: str, full: bool
) -> None:
    """The edit of the base that the override keeps from any effect."""
    old = _one_line(edit.before)
    new = _one_line(edit.after)
    if old and new:
        text = f"{setting.short_name} = {old} -> {new}"
    else:
        text = f"{setting.short_name} is edited, and the override's stays"
    canvas.beside([(f"{RowMark.DOUBTFUL} {indent}{text}", CHANGED)], str(edit.place))
    if full and edit.before and edit.after and not (old and new):
        draw_replacement(canvas, edit.before, edit.after, indent + _STEP, 0, full=False)


def _one_line(layer: Layer | None) -> str | None:
    """The text of an argument's value, if that takes one line."""
    if layer is None:
        return "(not set)"
    if len(layer.snippets) == 1 and layer.snippets[0].name and len(layer.snippets[0].lines) == 1:
        return layer.snippets[0].lines[0].text
    return None
