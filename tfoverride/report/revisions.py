"""The source diff between two revisions: of each module, and of a Terragrunt unit's settings."""

import os
from collections.abc import Iterator, Sequence

from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import (
    EditedBlock,
    ModuleEdits,
    UnitEdit,
    edits_between,
    other_edited_blocks,
)
from tfoverride.compare.root_change import RootChange
from tfoverride.compare.state import backend_of
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.configuration import Configuration
from tfoverride.evaluate.variables import declared_marks
from tfoverride.merge.model import Merge, Side, SlotChange, Target
from tfoverride.merge.slots import STATE
from tfoverride.module.address import TERRAFORM_BLOCK, Address
from tfoverride.records import replace
from tfoverride.report import redact
from tfoverride.report.blocks import BlockBuilder, narrowed, state_move
from tfoverride.report.findings import bare_module
from tfoverride.report.lookup import Found
from tfoverride.report.model import Block, Existence, Layer, LayerOutcome, Module, Setting, Snippet
from tfoverride.report.source_lines import source_lines
from tfoverride.terragrunt.config import attributes
from tfoverride.terragrunt.unit import Input
from tfoverride.values.identity import difference, identity_of
from tfoverride.values.printing import MASKED, UNKNOWN, UNKNOWN_TEXT, inline
from tfoverride.wording import did_you_mean, listing
from tfoverride.workspace.paths import is_inside

_STATE = ("remote_state.backend", "remote_state.config")
# Any other setting, such as a hook or a generated file, is text that may hold a secret anywhere.
_SHOWN = ("inputs.", "values.", "source", "terraform.source", *_STATE)


def edited_modules(
    builder: BlockBuilder, change: RootChange, only: Sequence[Found] | None, full: bool
) -> list[Module]:
    """The root and then its children, at either revision, with their edits and no effects."""
    edits = shown_edits(change, full)
    is_partial = is_folded(change, full) or change.why_unknown
    modules = []
    for merge in dict.fromkeys([*change.new.merges, *edits]):
        module = bare_module(merge)
        if merge in edits:
            blocks = tuple(_edited_blocks(builder, change, edits[merge], only))
            is_whole = only is None and not (is_partial and merge is change.new.root)
            said = tuple(_edit_notices(edits[merge])) if is_whole else ()
            module = replace(module, blocks=blocks, notices=said, has_other_edits=bool(said))
        modules.append(module)
    root, *children = modules
    had, has = (side.root.module.files for side in (change.old, change.new))
    if has and not had and change.old_problem is None:
        root = replace(root, existence=Existence.ADDED)
    elif had and not has:
        root = replace(root, existence=Existence.REMOVED)
    root = replace(root, may_be_child=_may_be_child(change.either))
    if change.old_name:
        notice = f"It was {change.old_name}, and its state keeps its address."
        root = replace(root, notices=(notice, *root.notices))
    if only is None:
        root = replace(root, blocks=(*_unit_blocks(change), *root.blocks))
    return [root, *children]


def _may_be_child(root: Configuration) -> bool:
    is_set_up = root.setup.unit or backend_of(root) or any(root.root.of_type("provider"))
    return not is_set_up and root.has_values and root.after.lacks_inputs


def _edited_blocks(
    builder: BlockBuilder, change: RootChange, module: ModuleEdits, only: Sequence[Found] | None
) -> Iterator[Block]:
    for edit in filter(builder.is_worth_showing, module.blocks.values()):
        target = edit.new or edit.old
        assert target
        if only is None:
            if not _repeats_remote_state(change, edit):
                yield builder.block(module.new, target, edit)
        elif asked := [found for found in only if found.target in (edit.old, edit.new)]:
            block = narrowed(builder.block(module.new, target, edit), asked)
            # Once a setting has been named, a block may have nothing left that differs.
            if any(each.is_touched for each in block.settings) or not (edit.old and edit.new):
                yield block


def _edit_notices(module: ModuleEdits) -> Iterator[str]:
    if not (module.old.module.files and module.new.module.files):
        return
    settings = module.blocks.get(TERRAFORM_BLOCK)
    state = settings.settings.get(STATE) if settings else None
    if state and (moved := state_move(state.before, state.after)):
        yield f"{moved}."
    others = other_edited_blocks(module.old, module.new)
    if places := [f"`{block.type}` at {block.header.place}" for block in others]:
        yield f"Blocks with no address also differ: {listing(places, 4)}."


def input_notices(change: RootChange, impact: Impact) -> Iterator[str]:
    """Why the edit of an argument or an input does nothing."""
    for name, instances in impact.disregarded.items():
        yield (
            f"`{name}` differs in {listing(instances, 3)}, but the provider plans nothing "
            "for that: an object that exists keeps what it has."
        )
    for name, origin, winner in change.beaten:
        yield f"The edit of `{name}` in {origin} does nothing, since {winner} sets it later."
    variables = [each.address.names[0] for each in change.new.root.of_type("variable")]
    own = change.new.setup.name
    for name, edit in change.unused_inputs.items():
        # An included file gives its inputs to every unit, whether or not that takes them.
        if edit.after and (os.path.dirname(edit.after.at.source.path) or ".") == own:
            hint = did_you_mean(name, variables, "remove it, or declare one.")
            yield f"The input `{name}` does nothing, since the module has no such variable; {hint}"


def _unit_blocks(change: RootChange) -> Iterator[Block]:
    """What a unit's `source`, inputs and state come to, as one block."""
    shown = [edit for edit in change.unit_edits if edit.name.startswith(_SHOWN)]
    settings = [_setting(change, part) for edit in shown for part in _parts(edit)]
    if settings:
        first = settings[0].after or settings[0].before
        assert first
        yield Block("terragrunt", first.place, (), tuple(settings), "terragrunt", ())


def _repeats_remote_state(change: RootChange, block: EditedBlock) -> bool:
    """Whether a block differs only in the backend that an edited `remote_state` generates."""
    edited = {slot: edit for slot, edit in block.settings.items() if edit.is_changed}
    if edited.keys() != {STATE} or not any(edit.name in _STATE for edit in change.unit_edits):
        return False
    sides = filter(None, (edited[STATE].before, edited[STATE].after))
    return all(entry.blocks[0].source.generated for entry in sides)


def _parts(edit: UnitEdit) -> Iterator[UnitEdit]:
    """Each setting of the state by itself, so that what is known of an unknown one shows."""
    name, before, after = edit
    had, has = (attributes(side.value) if side else None for side in (before, after))
    if name != "remote_state.config" or not (before and after and had and has):
        yield edit
        return
    for key in {**has, **had}:
        if difference(had.get(key), has.get(key)):
            was = Input(had[key], before.at) if key in had else None
            now = Input(has[key], after.at) if key in has else None
            yield UnitEdit(f"{name}.{key}", was, now)


def _setting(change: RootChange, edit: UnitEdit) -> Setting:
    before = edit.before and _layer(change, change.old, edit.name, edit.before)
    after = edit.after and _layer(change, change.new, edit.name, edit.after)
    kind = SlotChange.REPLACED
    if not (before and after):
        kind = SlotChange.ADDED if after else SlotChange.REMOVED
    layers = (after,) if after else ()
    return Setting(edit.name, kind, None, before, after, layers)


def _layer(change: RootChange, side: Configuration, name: str, given: Input) -> Layer:
    value = side.redactor.mark_by_name(name.rpartition(".")[2], given.value)
    # An input is as secret as the variable that takes it, at either revision.
    for each in (change.old, change.new):
        address = Address("variable", (name.removeprefix("inputs."),))
        if variable := each.root.targets.get(address):
            value = value.marked(declared_marks(variable, Side.AFTER))
            value = each.redactor.mark(each.root, variable, "default", value)
    text = side.redactor.console(value)
    text = text.replace("(sensitive value)", MASKED).replace(UNKNOWN_TEXT, "(unknown)")
    if not (value.is_known or side.redactor.hides(value)):
        known = side.redactor.plain(value, known_parts=True)
        text = f"(unknown: {value.reason})" if known is UNKNOWN else inline(known)
    secrets = [hash(identity_of(value).digest)] * text.count(MASKED)
    snippet = Snippet(name, source_lines(text, "", secrets))
    place = redact.place(given.at)
    return Layer(place.file, place.line, text, LayerOutcome.EFFECTIVE, (snippet,))


def shown_edits(change: RootChange, full: bool) -> dict[Merge, ModuleEdits]:
    """The edits for the source diff, by the new side's module."""
    edits = {module.new: module for module in change.modules}
    if full and change.has_values:
        for old, new in _swapped(change.old.after.root, change.new.after.root):
            if new not in edits:
                edits[new] = edits_between(old, new)
    elif (root := edits.get(change.new.root)) and is_folded(change, full):
        own = {
            address: edit
            for address, edit in root.blocks.items()
            if not (_is_downloaded(change.old, edit.old) and _is_downloaded(change.new, edit.new))
        }
        edits[root.new] = replace(root, blocks=own)
    return edits


def is_folded(change: RootChange, full: bool) -> bool:
    """Whether the root is a Terragrunt unit whose source is left out of the diff."""
    units = (side.setup.unit for side in (change.old, change.new))
    return not full and any(unit and unit.download for unit in units)


def _swapped(old: ModuleCall, new: ModuleCall) -> Iterator[tuple[Merge, Merge]]:
    for block in new.merge.of_type("module"):
        twin = old.merge.targets.get(block.address)
        was, now = twin and old.child(twin), new.child(block)
        if isinstance(was, ModuleCall) and isinstance(now, ModuleCall):
            is_remote = was.site.is_remote or now.site.is_remote
            if is_remote and was.merge.directory != now.merge.directory:
                yield was.merge, now.merge
            yield from _swapped(was, now)


def _is_downloaded(side: Configuration, target: Target | None) -> bool:
    if target is None:
        return True
    top = side.setup.unit and side.setup.unit.download
    paths = (block.source.path for block in (*target.bases, *target.overrides))
    return bool(top) and all(is_inside(side.workspace.real_path(path), str(top)) for path in paths)
