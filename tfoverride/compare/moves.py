"""`moved` and `removed` blocks, which say what becomes of the objects of an older revision."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tfoverride.compare.effects import InstancePath
from tfoverride.facts.moves import Key
from tfoverride.lang.references import references, static_key, traversal
from tfoverride.merge.model import Merge
from tfoverride.merge.slots import Entry
from tfoverride.module.address import Address, leading_address
from tfoverride.module.argument_kinds import flag_value
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, arguments_in

_Steps: TypeAlias = tuple[str | int, ...]


class Move(NamedTuple):
    """One `moved` block. Both ends are relative to the module that has it."""

    start: InstancePath
    end: InstancePath

    def applied_to(self, path: InstancePath) -> InstancePath | None:
        """Where this takes an instance, or None if it is about another."""
        length = len(self.start)
        if len(path) < length or path[: length - 1] != self.start[:-1]:
            return None
        address, key = path[length - 1]
        start_address, start_key = self.start[-1]
        end_address, end_key = self.end[-1]
        # With no key at either end, it moves the block with all its instances.
        is_whole_block = start_key is None and end_key is None
        if address != start_address or not (is_whole_block or key == start_key):
            return None
        last = (end_address, key if is_whole_block else end_key)
        return (*self.end[:-1], last, *path[length:])


class Moves:
    """The moves of one module, indexed so that no question goes through them all."""

    def __init__(self, moves: Sequence[Move]) -> None:
        self._moves = moves
        self._positions_by_start: dict[InstancePath, list[int]] = {}
        self._named_blocks: set[tuple[Address, ...]] = set()
        for position, move in enumerate(moves):
            self._positions_by_start.setdefault(move.start, []).append(position)
            self._named_blocks.update([_addresses(move.start), _addresses(move.end)])
        self._new_references = {_steps(move.start): _steps(move.end) for move in moves}

    def __len__(self) -> int:
        return len(self._moves)

    def starting_on(self, path: InstancePath) -> list[Move]:
        """In written order, those that start at this instance, its block or one of its callers."""
        positions: set[int] = set()
        for depth, (address, key) in enumerate(path):
            for step in ((address, key), (address, None)):
                positions.update(self._positions_by_start.get((*path[:depth], step), ()))
        return [self._moves[position] for position in sorted(positions)]

    def name(self, path: InstancePath) -> bool:
        """Whether either end of a move is this instance's block, with whatever keys."""
        return _addresses(path) in self._named_blocks

    def spellings(self, steps: _Steps) -> list[_Steps]:
        """A reference as it is, and after each move of a chain."""
        found = [steps]
        used: set[_Steps] = set()
        while start := self._longest_start(steps, used):
            used.add(start)
            steps = self._new_references[start] + steps[len(start) :]
            found.append(steps)
        return found

    def _longest_start(self, steps: _Steps, used: set[_Steps]) -> _Steps | None:
        """The move of one key comes before that of its block."""
        for length in range(len(steps), 0, -1):
            start = steps[:length]
            if start in self._new_references and start not in used:
                return start
        return None


class Removal(NamedTuple):
    """One `removed` block: a resource or a module call, with all its instances."""

    addresses: tuple[Address, ...]
    keeps_object: bool
    at: Span


class Removals:
    """The `removed` blocks of one module, by what they name."""

    def __init__(self, removals: Sequence[Removal]) -> None:
        self._removals = removals
        self._positions: dict[tuple[Address, ...], int] = {}
        for position, removal in enumerate(removals):
            self._positions.setdefault(removal.addresses, position)

    def covering(self, path: InstancePath) -> Removal | None:
        """The first that names this instance's block or one of its callers."""
        blocks = [_addresses(path[:length]) for length in range(1, len(path) + 1)]
        positions = [self._positions[block] for block in blocks if block in self._positions]
        return self._removals[min(positions)] if positions else None


def _addresses(path: InstancePath) -> tuple[Address, ...]:
    return tuple(address for address, _ in path)


def moves_in(merge: Merge) -> list[Move]:
    moves = []
    for block in _blocks(merge, "moved"):
        start = _path(block.argument("from"))
        end = _path(block.argument("to"))
        if start and end:
            moves.append(Move(start, end))
    return moves


def removals_in(merge: Merge) -> list[Removal]:
    removals = []
    for block in _blocks(merge, "removed"):
        path = _path(block.argument("from"))
        destroy = next((each.argument("destroy") for each in block.blocks("lifecycle")), None)
        if path:
            destroys = flag_value(destroy, default=merge.engine.removed_destroys_by_default)
            removals.append(Removal(_addresses(path), not destroys, block.header))
    return removals


def only_follows_moves(old: Entry | None, new: Entry | None, moves: Moves) -> bool:
    """Whether an edit does no more than give references the new addresses of what has moved."""
    if not (old and new and moves):
        return False
    old_text, old_references = _split_at_references(old)
    new_text, new_references = _split_at_references(new)
    if old_text != new_text:
        return False
    pairs = zip(old_references, new_references, strict=True)
    return all(now in moves.spellings(was) for was, now in pairs)


def _split_at_references(entry: Entry) -> tuple[list[str], list[_Steps]]:
    """The text between the references, without white space, and the references."""
    texts = []
    found = []
    for argument in arguments_in(entry.items):
        source, offset, end = argument.expr.span
        texts.append(argument.name)
        for reference in references(argument.expr):
            texts.append("".join(source.text[offset : reference.span.start].split()))
            found.append((reference.root, *reference.steps))
            offset = reference.span.end
        texts.append("".join(source.text[offset:end].split()))
    return texts, found


def _steps(path: InstancePath) -> _Steps:
    steps: list[str | int] = []
    for address, key in path:
        if address.type != "resource":
            steps.append(address.type)
        steps += address.names
        if isinstance(key, str | int):
            steps.append(key)
    return tuple(steps)


def _blocks(merge: Merge, type: str) -> list[Block]:
    """The engines heed these blocks in ordinary files only."""
    return [block for block in merge.module.base_blocks if block.type == type]


def _path(argument: Argument | None) -> InstancePath | None:
    """The address that `from` or `to` gives, or None if it is malformed."""
    if argument is None:
        return None
    root, steps = traversal(argument.expr)
    if not isinstance(root, tree.Variable):
        return None
    path: list[tuple[Address, Key]] = []
    names = [root.name]
    for step in steps:
        key = static_key(step)
        if isinstance(step, tree.GetAttr):
            names.append(step.name)
        elif path and not names and key is not None:
            path[-1] = (path[-1][0], key)
        else:
            return None
        if names and (found := leading_address(names)):
            path.append((found[0], None))
            names = []
    return None if names else tuple(path)
