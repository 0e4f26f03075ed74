"""Edits of the blocks that have no address, and whose effects tfoverride does not work out."""

from collections import Counter
from collections.abc import Iterator

from tfoverride.merge.model import Merge
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.syntax.body import Block
from tfoverride.syntax.equivalence import meaning


def other_edited_blocks(old: Merge, new: Merge) -> list[Block]:
    """Such as `import` and `check` blocks: the new ones, and the old ones that are gone."""
    had = list(_other_blocks(old))
    has = list(_other_blocks(new))
    come = _not_among(has, had)
    edited = {(block.type, block.labels) for block in come}
    gone = [block for block in _not_among(had, has) if (block.type, block.labels) not in edited]
    return come + gone


def _not_among(blocks: list[Block], others: list[Block]) -> list[Block]:
    known = Counter(meaning([block]) for block in others)
    return [block for block in blocks if not known[meaning([block])]]


def _other_blocks(merge: Merge) -> Iterator[Block]:
    for file in merge.module.base_files:
        for item in file.items:
            if isinstance(item, Block) and item.type not in (*ADDRESSED_TYPES, "locals"):
                yield item
