"""A merge's decisions as changes to the blocks of the ordinary files, in no syntax yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tfoverride.merge.model import Merge, Target
from tfoverride.merge.slots import Entry, split
from tfoverride.module.address import TERRAFORM_BLOCK, Address
from tfoverride.rewrite.body_context import BodyContext
from tfoverride.rewrite.variables import rewritten_arguments
from tfoverride.source import Span
from tfoverride.syntax.body import Argument, Block, Item


class BlockEdit:
    """A block as it is to be written. A new one takes only its header from `block`.

    `swaps` says what takes the place of an item of `block`, and `origins` where it came from.
    """

    def __init__(self, block: Block, place: BodyContext, is_new: bool = False) -> None:
        self.block = block
        self.place = place
        self.is_new = is_new
        self.swaps: dict[Item, list[Part]] = {}
        self.added: list[Part] = []
        self.origins: dict[Item, Span] = {}

    @property
    def body(self) -> list[Part]:
        items = [] if self.is_new else self.block.body
        return [*(part for item in items for part in self.swaps.get(item, [item])), *self.added]

    def child(self, like: Block) -> BlockEdit:
        """The nested block with the header of `like`, which is added if there is none."""
        for part in self.body:
            block = item_of(part)
            if (
                isinstance(block, Block)
                and _header(block) == _header(like)
                and not block.is_empty_json
            ):
                if isinstance(part, BlockEdit):
                    return part
                self.swaps[block] = [draft := BlockEdit(block, self.place.inside(block))]
                return draft
        self.added.append(draft := BlockEdit(like, self.place.inside(like), is_new=True))
        return draft

    def below(self, parents: Iterable[Block]) -> BlockEdit:
        draft = self
        for parent in parents:
            draft = draft.child(parent)
        return draft


Part: TypeAlias = Item | BlockEdit


def item_of(part: Part) -> Item:
    return part.block if isinstance(part, BlockEdit) else part


def _header(block: Block) -> tuple[str, ...]:
    return block.type, *block.labels


def draft_module(merge: Merge) -> list[BlockEdit]:
    """A draft for each top-level block that the override files change or add."""
    every = [draft for target in merge.overridden for draft in _drafts(target)]
    drafts = {draft.block: draft for draft in every if not draft.is_new}
    found = []
    for block in (item for file in merge.module.base_files for item in file.items):
        assert isinstance(block, Block)
        holder = BlockEdit(block, BodyContext(merge.module.grammar.blocks[block.type]))
        if block.type == "check":
            holder.swaps = {data: [drafts[data]] for data in block.blocks("data") if data in drafts}
        elif block.type == "locals":
            _swap_locals(holder, merge)
        if block in drafts or holder.swaps:
            found.append(drafts.get(block, holder))
    return found + [draft for draft in every if draft.is_new]


def _swap_locals(holder: BlockEdit, merge: Merge) -> None:
    for item in holder.block.body:
        target = merge.targets[Address("locals", (item.name,))]
        if target.layers and (argument := target.argument("value")):
            holder.swaps[item] = [argument]
            holder.origins[argument] = argument.header


def _drafts(target: Target) -> list[BlockEdit]:
    if target.address.type == "locals":
        return []
    place = BodyContext.of(target.grammar, target.schema, target.bases + target.overrides)
    roots = [BlockEdit(block, place) for block in target.bases]
    roots = roots or [BlockEdit(target.first_block, place, is_new=True)]
    written = [(root, split(0, [root.block], target.grammar)) for root in roots if not root.is_new]
    rewritten = rewritten_arguments(target) if target.address.type == "variable" else {}
    for slot, cascade in target.cascades.items():
        entry = cascade.after
        if entry and entry.layer == 0 and slot.name not in rewritten:
            continue
        old = [
            (_holder(root, entries[slot], item), item)
            for root, entries in written
            if slot in entries
            for item in entries[slot].items
        ]
        for draft, item in old:
            draft.swaps[item] = []
        if entry is None:
            continue
        items = [rewritten[slot.name]] if slot.name in rewritten else _present(entry)
        for position, item in enumerate(items):
            if position and isinstance(item, Argument) and slot.is_meta:
                # One block holds one `required_version`.
                roots.append(draft := BlockEdit(entry.parents[0], place, is_new=True))
                draft.added.append(item)
            elif old:
                draft, replaced = old[0]
                draft.swaps[replaced].append(item)
            else:
                draft = _home(roots, entry.parents[1:])
                draft.added.append(item)
            draft.origins[item] = entry.at if slot.name in rewritten else item.header
    for parents in _encryption_blocks(target):
        _home(roots, parents)
    return roots


def _present(entry: Entry) -> list[Item]:
    return [item for item in entry.items if isinstance(item, Argument) or not item.is_empty_json]


def _holder(root: BlockEdit, entry: Entry, item: Item) -> BlockEdit:
    """The draft of the base block that holds `item`. One slot may lie both in `_` and outside."""
    if item in root.block.body:
        return root
    if item in entry.parents[-1].body:
        return root.below(entry.parents[1:])
    return root.child(next(b for b in root.block.body if isinstance(b, Block) and item in b.body))


def _home(roots: list[BlockEdit], parents: tuple[Block, ...]) -> BlockEdit:
    """Of several `terraform` blocks, only one may have `required_providers` or `encryption`."""
    for root in roots if parents else ():
        if not root.is_new and root.block.blocks(parents[0].type):
            return root.below(parents)
    return roots[0].below(parents)


def _encryption_blocks(target: Target) -> Iterator[tuple[Block, ...]]:
    """These count even when they are empty, and so fill no slot: `method "unencrypted" "x" {}`."""
    for settings in target.overrides if target.address == TERRAFORM_BLOCK else ():
        for encryption in settings.blocks("encryption"):
            for block in encryption.blocks("key_provider") + encryption.blocks("method"):
                yield encryption, block
