"""`moved` and `removed` blocks, which say what becomes of the objects of an older revision."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tfoverride.evaluate.instances import Key
from tfoverride.impact.effects import InstancePath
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

    def names(self, path: InstancePath) -> bool:
        """Whether either end is this instance's block, with whatever keys."""
        return _addresses(path) in (_addresses(self.start), _addresses(self.end))


class Removal(NamedTuple):
    """One `removed` block: a resource or a module call, with all its instances."""

    addresses: tuple[Address, ...]
    keeps_object: bool
    at: Span

    def covers(self, path: InstancePath) -> bool:
        return _addresses(path[: len(self.addresses)]) == self.addresses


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


def only_follows_moves(old: Entry | None, new: Entry | None, moves: Sequence[Move]) -> bool:
    """Whether an edit does no more than give references the new addresses of what has moved."""
    if not (old and new and moves):
        return False
    old_text, old_references = _split_at_references(old)
    new_text, new_references = _split_at_references(new)
    if old_text != new_text:
        return False
    pairs = zip(old_references, new_references, strict=True)
    return all(now in _spellings(was, moves) for was, now in pairs)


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


def _spellings(steps: _Steps, moves: Sequence[Move]) -> list[_Steps]:
    """A reference as it is, and after each move of a chain."""
    found = [steps]
    unused = {_steps(move.start): _steps(move.end) for move in moves}
    while starts := [
        steps[:length] for length in range(len(steps) + 1) if steps[:length] in unused
    ]:
        # The move of one key comes before that of its block.
        steps = unused.pop(starts[-1]) + steps[len(starts[-1]) :]
        found.append(steps)
    return found


def _steps(path: InstancePath) -> _Steps:
    steps: list[str | int] = []
    for address, key in path:
        if address.type != "resource":
            steps.append(address.type)
        steps += address.names
        if isinstance(key, str | int):
            steps.append(key)
    return tuple(steps)


def _blocks(merge: Merge, type: str) -> Iterator[Block]:
    """The engines heed these blocks in ordinary files only."""
    for file in merge.module.base_files:
        for item in file.items:
            if isinstance(item, Block) and item.type == type:
                yield item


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
