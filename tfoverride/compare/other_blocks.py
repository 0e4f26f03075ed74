"""Edits of the blocks that have no address, and whose effects tfoverride does not work out."""

from tfoverride.merge.model import Merge
from tfoverride.module.address import ADDRESSED_TYPES
from tfoverride.syntax.body import Block
from tfoverride.syntax.equivalence import meaning


def other_edited_blocks(old: Merge, new: Merge) -> list[Block]:
    """Such as `import` and `check` blocks: the new ones, and the old ones that are gone."""
    had = _other_blocks(old)
    has = _other_blocks(new)
    come = _not_among(has, had)
    edited = {(block.type, block.labels) for block in come}
    gone = [block for block in _not_among(had, has) if (block.type, block.labels) not in edited]
    return come + gone


def _not_among(blocks: list[Block], others: list[Block]) -> list[Block]:
    known = {meaning([block]) for block in others}
    return [block for block in blocks if meaning([block]) not in known]


def _other_blocks(merge: Merge) -> list[Block]:
    with_address = (*ADDRESSED_TYPES, "locals")
    return [block for block in merge.module.base_blocks if block.type not in with_address]
