"""Finding the base that an override with none was probably meant for."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from tfoverride.merge.model import MatchedBlock
from tfoverride.module.address import Address, referenced_address
from tfoverride.module.load import LoadedModule
from tfoverride.suggestions import NameIndex
from tfoverride.syntax.body import Block
from tfoverride.syntax.walk import traversal

# Types of one provider share so much of their names that only a closer match means anything.
_TYPE_CUTOFF = 0.85


class LikelyBase(NamedTuple):
    """The block that an override was probably meant for. `is_moved` if `moved` blocks say so."""

    block: MatchedBlock
    is_moved: bool


class BaseFinder:
    """The bases of a module, indexed when an override first turns out to have none."""

    def __init__(self, blocks: Mapping[Address, MatchedBlock], module: LoadedModule) -> None:
        self._blocks = blocks
        self._module = module

    def likely_base(self, address: Address) -> LikelyBase | None:
        if moved := self._moved_to(address):
            return LikelyBase(self._blocks[moved], is_moved=True)
        similar = (
            self._with_near_name(address)
            or self._by_names.get(address.names)
            or self._with_near_type(address)
        )
        return LikelyBase(self._blocks[similar], is_moved=False) if similar else None

    def _moved_to(self, address: Address) -> Address | None:
        seen = set()
        while address in self._moves and address not in self._blocks and address not in seen:
            seen.add(address)
            address = self._moves[address]
        return address if address in self._blocks else None

    def _with_near_name(self, address: Address) -> Address | None:
        *leading, name = address.names
        peers = self._names_by_kind.get((address.type, *leading))
        near = peers.nearest(name) if peers else None
        return Address(address.type, (*leading, near)) if near else None

    def _with_near_type(self, address: Address) -> Address | None:
        if len(address.names) != 2:
            return None
        type, name = address.names
        types = self._types_by_name.get((address.type, name))
        near = types.nearest(type, _TYPE_CUTOFF) if types else None
        return Address(address.type, (near, name)) if near else None

    @cached_property
    def _declared(self) -> list[Address]:
        blocks = self._blocks.items()
        return [address for address, block in blocks if block.bases and address.names]

    @cached_property
    def _by_names(self) -> dict[tuple[str, ...], Address]:
        """The first block with each list of labels, such as the `data` for a `resource`."""
        return {address.names: address for address in reversed(self._declared)}

    @cached_property
    def _names_by_kind(self) -> dict[tuple[str, ...], NameIndex]:
        names: dict[tuple[str, ...], list[str]] = {}
        for address in self._declared:
            *leading, name = address.names
            names.setdefault((address.type, *leading), []).append(name)
        return {kind: NameIndex(found) for kind, found in names.items()}

    @cached_property
    def _types_by_name(self) -> dict[tuple[str, str], NameIndex]:
        types: dict[tuple[str, str], list[str]] = {}
        for address in self._declared:
            if len(address.names) == 2:
                type, name = address.names
                types.setdefault((address.type, name), []).append(type)
        return {key: NameIndex(found) for key, found in types.items()}

    @cached_property
    def _moves(self) -> dict[Address, Address]:
        moves = {}
        for block in self._module.base_blocks:
            if block.type == "moved":
                old = _end_of_move(block, "from")
                new = _end_of_move(block, "to")
                if old and new:
                    moves[old] = new
        return moves


def _end_of_move(moved: Block, end: str) -> Address | None:
    argument = moved.argument(end)
    names = traversal(argument.expr) if argument else None
    return referenced_address(names) if names else None
