"""The sentences about a whole module, which stand above its diff."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfoverride.compare.actions import Action
from tfoverride.compare.comparison import Impact
from tfoverride.compare.edits import ModuleEdits, other_edited_blocks
from tfoverride.merge.model import Merge
from tfoverride.merge.slots import STATE, Entry
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.wording import did_you_mean, listing

if TYPE_CHECKING:
    from tfoverride.compare.edits import ModuleEdits
    from tfoverride.compare.root_change import RootChange


def override_notices(merge: Merge) -> Iterator[str]:
    settings = merge.targets.get(TERRAFORM_BLOCK)
    state = settings.cascades.get(STATE) if settings else None
    if state and state.after and (moved := _state_move(state.before, state.after)):
        yield f"{moved}: {state.after.at.place}."


def edit_notices(module: ModuleEdits) -> Iterator[str]:
    if not (module.old.module.files and module.new.module.files):
        return
    settings = module.blocks.get(TERRAFORM_BLOCK)
    state = settings.settings.get(STATE) if settings else None
    if state and (moved := _state_move(state.before, state.after)):
        yield f"{moved}."
    others = other_edited_blocks(module.old, module.new)
    if places := [f"`{block.type}` at {block.header.place}" for block in others]:
        yield f"Blocks with no address also differ: {listing(places, 4)}."


def unread_notices(impact: Impact) -> Iterator[str]:
    """The diff shows that the call of a module changes, and must not pass for all that does."""
    calls = [
        effect
        for effect in impact.effects
        if effect.path[-1][0].type == "module" and effect.action is Action.CHANGED and effect.reason
    ]
    if calls:
        names = listing(dict.fromkeys(f"`{each.block}`" for each in calls), 3)
        yield f"What happens inside {names} is not known. {calls[0].reason}."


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


def _state_move(before: Entry | None, after: Entry | None) -> str:
    old, new = _state_store(before), _state_store(after)
    return "" if old == new else f"State goes to {new}, and not to {old}"


def _state_store(entry: Entry | None) -> str:
    """Where a `backend` or `cloud` block keeps the state."""
    if entry is None:
        return "the local backend"
    block = entry.blocks[0]
    return f"the {block.labels[0]} backend" if block.labels else "the `cloud` workspace"
