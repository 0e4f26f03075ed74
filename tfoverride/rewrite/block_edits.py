"""A merge's decisions as changes to the blocks of the ordinary files, in no syntax yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias, TypeVar

from tfoverride.merge.model import Cascade, Merge, Target
from tfoverride.merge.slots import split
from tfoverride.module.address import address_of
from tfoverride.module.grammar import ESCAPE, PROVIDER_BODY, BlockSchema
from tfoverride.module.json_syntax import Spellings, read_key
from tfoverride.providers.model import BodySchema
from tfoverride.records import Record, replace
from tfoverride.rewrite.comments import CarriedComments, Comments
from tfoverride.rewrite.variables import rewritten_arguments
from tfoverride.syntax.body import Argument, Block, Item


class BodyContext(Record):
    """What is known about the names in one body.

    `spellings` has what any layer wrote in this body, or in one like it.
    """

    grammar: BlockSchema
    schema: BodySchema | None = None
    spellings: Spellings = Spellings()

    def inside(self, block: Block) -> BodyContext:
        grammar = self.grammar.blocks.get(block.type)
        if grammar and block.type in (ESCAPE, "content"):
            return replace(self, grammar=grammar)
        if grammar and block.type == "provisioner":
            # No provisioner has blocks of its own.
            return BodyContext(replace(grammar, nests=False))
        schema = self.schema if grammar and block.type == "config" else None
        is_providers = grammar is None or block.type == "dynamic"
        if is_providers and self.schema and self.schema.settles(block.name):
            schema = self.schema.nested(block.name)
        return BodyContext(grammar or PROVIDER_BODY, schema, self.spellings.inside(block.name))

    def resolve(self, item: Item) -> list[Item] | None:
        """What a JSON property stands for, or None if only the provider could tell."""
        if not self.grammar.nests or item.name in self.grammar.arguments:
            return [item]
        return read_key(item, self.schema, self.spellings)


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
        """What is to be written, in order."""
        old = () if self.is_new else self.block.body
        parts = [part for item in old for part in self.replacements.get(item, [item])]
        return declared(parts + self.added)


# One thing in a body to be written: an item as it is, or a nested block with changes.
Part: TypeAlias = Item | BlockEdit
_Part = TypeVar("_Part", bound=Part)


def item_of(part: Part) -> Item:
    return part.block if isinstance(part, BlockEdit) else part


def declared(parts: Iterable[_Part]) -> list[_Part]:
    """A JSON `[]` or `null` declares no block, so there is nothing to write for it."""
    return [part for part in parts if not (isinstance(part, Block) and part.is_empty_json)]


class BaseEdits:
    """The edits of one module. `changed` has those of its top-level blocks, the new ones last."""

    def __init__(self, merge: Merge, comments: CarriedComments) -> None:
        self._merge = merge
        self._comments = comments
        self._edits: dict[Block, BlockEdit] = {}
        bases = merge.module.base_blocks
        self._parents = dict(_with_parents(bases))
        edits = [edit for target in merge.overridden for edit in self._fold(target)]
        self.changed = [self._edits[block] for block in bases if block in self._edits]
        self.changed += [edit for edit in edits if edit.is_new]

    def of(self, block: Block) -> BlockEdit:
        """The edit of a base's block at any depth. The blocks around it get one too."""
        if block not in self._edits:
            holder = self.of(self._parents[block]) if block in self._parents else None
            outside = holder.context if holder else BodyContext(self._merge.module.grammar)
            context = outside.inside(block)
            target = self._merge.targets.get(address_of(block))
            if target and block in target.bases:
                context = _context_of(target)
            self._edits[block] = BlockEdit(block, context)
            if holder:
                holder.replacements[block] = [self._edits[block]]
        return self._edits[block]

    def _fold(self, target: Target) -> list[BlockEdit]:
        """The edits of the blocks that hold a target's settings. Only `terraform` has several."""
        comments = self._comments
        # The base of a local is a `locals` block that holds only that local.
        bases = [self._parents[b.body[0]] if b.type == "locals" else b for b in target.bases]
        roots = list(map(self.of, bases))
        roots = roots or [BlockEdit(target.first_block, _context_of(target), is_new=True)]
        for block in target.overrides:
            comments.adopt(block, roots[0].gained)
        rewritten = rewritten_arguments(target) if target.address.type == "variable" else {}
        in_bases = split(0, target.bases, target.grammar)
        for slot, cascade in target.cascades.items():
            for entry in dict.fromkeys(decision.entry for decision in cascade.decisions):
                if entry.layer > 0 and entry is not cascade.after:
                    comments.rescue(entry.items, roots[0].gained)
            if cascade.after is None or cascade.after.layer > 0 or slot.name in rewritten:
                old = in_bases[slot].items if slot in in_bases else ()
                self._swap(old, cascade, rewritten.get(slot.name), roots)
        for block in target.overrides:
            for path in _merged_blocks(block, target.grammar):
                # One with labels counts even if it is empty: `method "unencrypted" "x" {}`.
                holder = self._block_at(roots, path) if path[-1].labels else roots[0]
                comments.adopt(path[-1], holder.gained)
        return roots

    def _swap(
        self,
        old: tuple[Item, ...],
        cascade: Cascade,
        rewritten: Argument | None,
        roots: list[BlockEdit],
    ) -> None:
        """Take the bases' items out of a slot, and put in those that are in effect."""
        comments = self._comments
        for item in old:
            self.of(self._parents[item]).replacements[item] = []
        entry = cascade.after
        new = declared(entry.items) if entry else []
        comments.rescue(old[len(new) :], roots[0].gained)
        for position, written in enumerate(new):
            assert entry
            item = rewritten or written
            comments[item] = replace(comments[written])
            if position > 0 and isinstance(item, Argument) and cascade.slot.is_meta:
                # Several `required_version` arguments can be in effect, and a block holds one.
                holder = BlockEdit(entry.parents[0], roots[0].context, is_new=True)
                holder.added.append(item)
                roots.append(holder)
            elif old:
                # The new items go where the first of the old ones stood.
                holder = self.of(self._parents[old[0]])
                holder.replacements[old[0]].append(item)
            else:
                holder = self._block_at(roots, entry.parents[1:])
                holder.added.append(item)
            comments.carry(item, old[position : position + 1], written.header, roots[0].gained)
            if entry.layer > 0:
                comments.adopt(entry.parents[-1], holder.gained)

    def _block_at(self, holders: list[BlockEdit], path: tuple[Block, ...]) -> BlockEdit:
        """The edit of the nested block with the headers of `path`, added if no holder has it."""
        if not path:
            return holders[0]
        header = path[0].type, path[0].labels
        for part in (part for holder in holders for part in holder.body):
            block = item_of(part)
            if isinstance(block, Block) and (block.type, block.labels) == header:
                edit = part if isinstance(part, BlockEdit) else self.of(block)
                break
        else:
            edit = BlockEdit(path[0], holders[0].context.inside(path[0]), is_new=True)
            holders[0].added.append(edit)
        return self._block_at([edit], path[1:])


def _context_of(target: Target) -> BodyContext:
    written = (item for block in target.bases + target.overrides for item in block.body)
    return BodyContext(target.grammar, target.known_schema, Spellings(written))


def _with_parents(items: Iterable[Item]) -> Iterator[tuple[Item, Block]]:
    for block in items:
        if isinstance(block, Block):
            yield from ((item, block) for item in block.body)
            yield from _with_parents(block.body)


def _merged_blocks(block: Block, grammar: BlockSchema) -> Iterator[tuple[Block, ...]]:
    """The path of each nested block, such as `lifecycle`, that is merged and not replaced."""
    for type, inner in grammar.blocks.items():
        for nested in block.blocks(type) if inner.merges else ():
            yield (nested,)
            yield from ((nested, *path) for path in _merged_blocks(nested, inner))
