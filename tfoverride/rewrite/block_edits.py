"""A merge's decisions as changes to the blocks of the ordinary files, in no syntax yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Entry, Slot, split
from tfoverride.module.address import TERRAFORM_BLOCK, Address
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.carried_comments import CarriedComments
from tfoverride.rewrite.comments import Comments
from tfoverride.rewrite.variables import rewritten_arguments
from tfoverride.syntax.body import Argument, Block, Item


class BlockEdit:
    """The changes to one block: which items are replaced, and which are added.

    `replacements` says what stands in for an item of `block`; an empty list removes it.
    `gained` has the comments that come with the block's overrides. A block that `is_new` has no
    base, and takes only its header from `block`.
    """

    def __init__(self, block: Block, context: BodyContext, is_new: bool = False) -> None:
        self.block = block
        self.context = context
        self.is_new = is_new
        self.replacements: dict[Item, list[Part]] = {}
        self.added: list[Part] = []
        self.gained = Comments()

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


def module_edits(merge: Merge, comments: CarriedComments) -> list[BlockEdit]:
    """An edit for each top-level block that the override files change, then for each they add."""
    of_targets = [edit for target in merge.overridden for edit in _target_edits(target, comments)]
    by_base: dict[Item, BlockEdit] = {edit.block: edit for edit in of_targets if not edit.is_new}
    edits = []
    for block in merge.module.base_blocks:
        if block in by_base:
            edits.append(by_base[block])
        elif block.type in ("check", "locals"):
            # These two are not overridden themselves, but hold things that are.
            container = BlockEdit(block, BodyContext(merge.module.grammar.blocks[block.type]))
            for item in block.body:
                if item in by_base:
                    container.replacements[item] = [by_base[item]]
                elif block.type == "locals":
                    target = merge.targets[Address("locals", (item.name,))]
                    _replace_local(container, item, target, comments)
            if container.replacements:
                edits.append(container)
    return edits + [edit for edit in of_targets if edit.is_new]


def _replace_local(edit: BlockEdit, old: Item, target: Target, comments: CarriedComments) -> None:
    if target.layers and (new := target.argument("value")):
        edit.replacements[old] = [new]
        # These are the comments of each `locals` block that starts with this local.
        comments[new].inside = [c for o in target.overrides for c in comments[o.body[0]].inside]
        comments.carry(new, [old], new.header, edit.gained)


def _target_edits(target: Target, comments: CarriedComments) -> list[BlockEdit]:
    """An edit for each base block of a target. Only `terraform` can have several."""
    if target.address.type == "locals":
        return []
    context = BodyContext.of(target.grammar, target.known_schema, target.bases + target.overrides)
    roots = [BlockEdit(block, context) for block in target.bases]
    base_entries = {root: split(0, [root.block], target.grammar) for root in roots}
    if not roots:
        roots.append(BlockEdit(target.first_block, context, is_new=True))
    gained = roots[0].gained
    for block in target.overrides:
        comments.adopt(block, gained)
    rewritten = rewritten_arguments(target) if target.address.type == "variable" else {}

    for slot, cascade in target.cascades.items():
        entry = cascade.after
        for other in dict.fromkeys(decision.entry for decision in cascade.decisions):
            if other.layer > 0 and other is not entry:
                comments.rescue(other.items, gained)
        if entry and entry.layer == 0 and slot.name not in rewritten:
            continue
        removed = _remove_from_bases(slot, base_entries)
        old = [item for _, item in removed]
        items = _declared_items(entry) if entry else []
        comments.rescue(old[len(items) :], gained)
        if entry is None:
            continue
        for position, item in enumerate(items):
            origin = item.header
            if slot.name in rewritten:
                comments[rewritten[slot.name]] = replace(comments[item])
                item = rewritten[slot.name]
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
            comments.carry(item, old[position : position + 1], origin, gained)
            if entry.layer > 0:
                comments.adopt(entry.parents[-1], holder.gained)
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
