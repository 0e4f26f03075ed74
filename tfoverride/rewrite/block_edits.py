"""A merge's decisions as changes to the blocks of the ordinary files, in no syntax yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Entry, Slot, split
from tfoverride.module.address import TERRAFORM_BLOCK, Address
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.variables import rewritten_arguments
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item


class BlockEdit:
    """The changes to one block: which items are replaced, and which are added.

    `replacements` says what stands in for an item of `block`; an empty list removes it.
    `origins` says where each new item was written. A block that `is_new` has no base, and takes
    only its header from `block`.
    """

    def __init__(self, block: Block, context: BodyContext, is_new: bool = False) -> None:
        self.block = block
        self.context = context
        self.is_new = is_new
        self.replacements: dict[Item, list[Part]] = {}
        self.added: list[Part] = []
        self.origins: dict[Item, Span] = {}

    @property
    def body(self) -> list[Part]:
        """The items as they are to be written, in order."""
        parts: list[Part] = []
        if not self.is_new:
            for item in self.block.body:
                parts += self.replacements.get(item, [item])
        return parts + self.added

    def child(self, like: Block) -> BlockEdit:
        """The edit of the nested block with the header of `like`. It is added if there is none."""
        for part in self.body:
            block = item_of(part)
            if isinstance(block, Argument) or block.is_empty_json:
                continue
            if (block.type, block.labels) != (like.type, like.labels):
                continue
            if isinstance(part, BlockEdit):
                return part
            child = BlockEdit(block, self.context.inside(block))
            self.replacements[block] = [child]
            return child
        child = BlockEdit(like, self.context.inside(like), is_new=True)
        self.added.append(child)
        return child

    def descendant(self, path: Iterable[Block]) -> BlockEdit:
        """The edit of the block that `path` leads to, one level of nesting at a time."""
        edit = self
        for block in path:
            edit = edit.child(block)
        return edit


# One thing in a body to be written: an item as it is, or a nested block with changes.
Part: TypeAlias = Item | BlockEdit


def item_of(part: Part) -> Item:
    return part.block if isinstance(part, BlockEdit) else part


def module_edits(merge: Merge) -> list[BlockEdit]:
    """An edit for each top-level block that the override files change, then for each they add."""
    of_targets = [edit for target in merge.overridden for edit in _target_edits(target)]
    by_base = {edit.block: edit for edit in of_targets if not edit.is_new}
    edits = []
    for file in merge.module.base_files:
        for block in file.items:
            if not isinstance(block, Block) or block.type not in merge.module.grammar.blocks:
                continue  # It is a newer engine's, and stays as it is.
            if block in by_base:
                edits.append(by_base[block])
                continue
            # These two are not overridden themselves, but hold things that are.
            container = BlockEdit(block, BodyContext(merge.module.grammar.blocks[block.type]))
            if block.type == "check":
                for data in block.blocks("data"):
                    if data in by_base:
                        container.replacements[data] = [by_base[data]]
            elif block.type == "locals":
                _replace_locals(container, merge)
            if container.replacements:
                edits.append(container)
    return edits + [edit for edit in of_targets if edit.is_new]


def _replace_locals(container: BlockEdit, merge: Merge) -> None:
    for item in container.block.body:
        target = merge.targets[Address("locals", (item.name,))]
        if target.layers and (argument := target.argument("value")):
            container.replacements[item] = [argument]
            container.origins[argument] = argument.header


def _target_edits(target: Target) -> list[BlockEdit]:
    """An edit for each base block of a target. Only `terraform` can have several."""
    if target.address.type == "locals":
        return []
    context = BodyContext.of(target.grammar, target.known_schema, target.bases + target.overrides)
    roots = [BlockEdit(block, context) for block in target.bases]
    base_entries = {root: split(0, [root.block], target.grammar) for root in roots}
    if not roots:
        roots.append(BlockEdit(target.first_block, context, is_new=True))
    rewritten = rewritten_arguments(target) if target.address.type == "variable" else {}

    for slot, cascade in target.cascades.items():
        entry = cascade.after
        base_stays = entry is not None and entry.layer == 0
        if base_stays and slot.name not in rewritten:
            continue
        removed = _remove_from_bases(slot, base_entries)
        if entry is None:
            continue
        items = [rewritten[slot.name]] if slot.name in rewritten else _declared_items(entry)
        for position, item in enumerate(items):
            if position > 0 and isinstance(item, Argument) and slot.is_meta:
                # Several `required_version` arguments can be in effect, and a block holds one.
                holder = BlockEdit(entry.parents[0], context, is_new=True)
                holder.added.append(item)
                roots.append(holder)
            elif removed:
                # The new items go where the first of the old ones stood.
                holder, replaced = removed[0]
                holder.replacements[replaced].append(item)
            else:
                holder = _block_to_add_to(roots, entry.parents[1:])
                holder.added.append(item)
            holder.origins[item] = entry.at if slot.name in rewritten else item.header
    for path in _encryption_blocks(target):
        _block_to_add_to(roots, path)
    return roots


def _remove_from_bases(
    slot: Slot, base_entries: dict[BlockEdit, dict[Slot, Entry]]
) -> list[tuple[BlockEdit, Item]]:
    """Remove what the bases have for a slot. Returns each item with the edit of its block."""
    removed = []
    for root, entries in base_entries.items():
        if slot in entries:
            for item in entries[slot].items:
                holder = _holder(root, entries[slot], item)
                holder.replacements[item] = []
                removed.append((holder, item))
    return removed


def _declared_items(entry: Entry) -> list[Item]:
    """A JSON `[]` or `null` declares no block, so there is nothing to write for it."""
    return [item for item in entry.items if isinstance(item, Argument) or not item.is_empty_json]


def _holder(root: BlockEdit, entry: Entry, item: Item) -> BlockEdit:
    """The edit of the base block that holds `item`. One slot may lie both in `_` and outside."""
    if item in root.block.body:
        return root
    if item in entry.parents[-1].body:
        return root.descendant(entry.parents[1:])
    nested = (block for block in root.block.body if isinstance(block, Block))
    return root.child(next(block for block in nested if item in block.body))


def _block_to_add_to(roots: list[BlockEdit], path: tuple[Block, ...]) -> BlockEdit:
    """The edit of the nested block at `path`, which is added if no base has it."""
    if path:
        # Of several `terraform` blocks, only one may have `required_providers` or `encryption`.
        for root in roots:
            if not root.is_new and root.block.blocks(path[0].type):
                return root.descendant(path)
    return roots[0].descendant(path)


def _encryption_blocks(target: Target) -> Iterator[tuple[Block, ...]]:
    """The path of each key provider and method in an override.

    These count even when they are empty, and so fill no slot: `method "unencrypted" "x" {}`.
    """
    if target.address != TERRAFORM_BLOCK:
        return
    for settings in target.overrides:
        for encryption in settings.blocks("encryption"):
            for block in encryption.blocks("key_provider") + encryption.blocks("method"):
                yield encryption, block
