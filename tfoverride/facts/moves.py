"""`moved`, `removed` and `import` blocks, which tie the objects of a state to addresses."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import TypeAlias

from tfoverride.lang.references import split_steps, static_key
from tfoverride.merge.model import Merge
from tfoverride.module.address import Address, leading_address
from tfoverride.module.argument_kinds import flag_value
from tfoverride.records import Record, remembered
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block


class AnyKey(Enum):
    """The key of an instance that stands for all, with `each` and `count` unknown."""

    ANY = "*"


Key: TypeAlias = int | str | AnyKey | None
# Each module call above an instance and last its own block, with their instance keys.
InstancePath: TypeAlias = tuple[tuple[Address, Key], ...]


def without_keys(path: InstancePath) -> tuple[Address, ...]:
    return tuple(address for address, _ in path)


class Move(Record, eq=False):
    """One `moved` block. Both ends are relative to the module that has it."""

    start: InstancePath
    end: InstancePath
    block: Block

    @property
    def is_whole_block(self) -> bool:
        """With no key at either end, it moves a block with all its instances."""
        return self.start[-1][1] is None and self.end[-1][1] is None

    def applied_to(self, path: InstancePath) -> InstancePath | None:
        """Where this takes an instance at or below its start, or None if it is about another."""
        length = len(self.start)
        _, key = path[length - 1]
        if self.is_whole_block:
            end_address, _ = self.end[-1]
            return (*self.end[:-1], (end_address, key), *path[length:])
        return self.end + path[length:] if path[:length] == self.start else None


class Removal(Record):
    """One `removed` block: a resource or a module call, with all its instances."""

    keeps_object: bool
    block: Block


class Import(Record):
    """One `import` block. A computed key, such as `each.key`, is `AnyKey.ANY`."""

    to: InstancePath
    block: Block


class Statements:
    """The `moved`, `removed` and `import` blocks of one module. Get them from `statements_in`."""

    def __init__(self, merge: Merge) -> None:
        self.moves: list[Move] = []
        self.removals: dict[tuple[Address, ...], Removal] = {}
        self.imports: list[Import] = []
        # The blocks that either end of a move names, with whatever keys.
        self.moved_blocks: set[tuple[Address, ...]] = set()
        self._by_start: dict[InstancePath, list[Move]] = {}
        # The engines heed these blocks in ordinary files only.
        for block in merge.module.base_blocks:
            if block.type == "moved":
                self._add_move(block)
            elif block.type == "removed":
                self._add_removal(block, merge.engine.removed_destroys_by_default)
            elif block.type == "import" and (to := _path(block.argument("to"))):
                self.imports.append(Import(to, block))

    def _add_move(self, block: Block) -> None:
        start = _path(block.argument("from"))
        end = _path(block.argument("to"))
        if start and end:
            self.moves.append(Move(start, end, block))
            self._by_start.setdefault(start, []).append(self.moves[-1])
            self.moved_blocks.update([without_keys(start), without_keys(end)])

    def _add_removal(self, block: Block, destroys_by_default: bool) -> None:
        if addresses := without_keys(_path(block.argument("from"))):
            destroy = next((each.argument("destroy") for each in block.blocks("lifecycle")), None)
            destroys = flag_value(destroy, default=destroys_by_default)
            self.removals.setdefault(addresses, Removal(not destroys, block))

    def moves_on(self, path: InstancePath) -> list[Move]:
        """Those that start at this instance, its block or one of its callers.

        The narrowest comes first, as it does for the engines, whatever the written order.
        """
        moves: list[Move] = []
        for depth, (address, key) in reversed(list(enumerate(path))):
            for step in dict.fromkeys([(address, key), (address, None)]):
                moves += self._by_start.get((*path[:depth], step), ())
        return moves


statements_in = remembered(Statements)


class Moves:
    """Where the statements of a root and its children take the objects of an older state.

    `module_at` gives the module that a chain of `module` blocks leads to, if it can be read.
    `is_declared` says whether the configuration has an instance.
    """

    def __init__(
        self,
        root: Merge,
        module_at: Callable[[tuple[str, ...]], Merge | None],
        is_declared: Callable[[InstancePath], bool],
    ) -> None:
        self._engine = root.engine
        self._module_at = module_at
        self._is_declared = is_declared
        self._chains: dict[InstancePath, list[tuple[Move, InstancePath]]] = {}

    def destination(self, path: InstancePath) -> InstancePath:
        """The address that an object ends up at, which is `path` if nothing moves it."""
        chain = self.chain(path)
        end = chain[-1][1] if chain else path
        # The engines imply a move only for a block that is still declared where it was.
        return self._implied_destination(end) if without_keys(end) == without_keys(path) else end

    def chain(self, path: InstancePath) -> list[tuple[Move, InstancePath]]:
        """Each `moved` block that applies to an object in turn, with the address that it gives."""
        if path not in self._chains:
            used: dict[tuple[int, Move], InstancePath] = {}
            end = path
            while step := self._next_move(end, used):
                depth, move, end = step
                used[depth, move] = end
            self._chains[path] = [(move, end) for (_, move), end in used.items()]
        return self._chains[path]

    def removal_of(self, path: InstancePath) -> Removal | None:
        """The `removed` block that covers an object, after any move."""
        path = self.destination(path)
        for depth, statements in self._along(path):
            # It may name the object's block, or one of its callers.
            for end in range(depth + 1, len(path) + 1):
                if removal := statements.removals.get(without_keys(path[depth:end])):
                    return removal
        return None

    def _next_move(
        self, path: InstancePath, used: dict[tuple[int, Move], InstancePath]
    ) -> tuple[int, Move, InstancePath] | None:
        # The innermost module's moves come first, since it knows nothing of its callers'.
        for depth, statements in reversed(list(self._along(path))):
            for move in statements.moves_on(path[depth:]):
                if (depth, move) not in used and (inner := move.applied_to(path[depth:])):
                    return depth, move, path[:depth] + inner
        return None

    def _implied_destination(self, path: InstancePath) -> InstancePath:
        """The engines move an object to and from `[0]` by themselves when `count` comes or goes."""
        end: InstancePath = ()
        for length, (address, key) in enumerate(path, 1):
            step = (address, key)
            if key in (None, 0) and not self._is_declared((*end, step)):
                step = (address, 0 if key is None else None)
                if not (self._may_imply_move(path[:length]) and self._is_declared((*end, step))):
                    return path
            end = (*end, step)
        return end

    def _may_imply_move(self, path: InstancePath) -> bool:
        """Any `moved` block that names the block turns the engines' own move off."""
        address, _ = path[-1]
        if address.type == "module" and not self._engine.implies_module_moves:
            return False
        return not any(
            without_keys(path[depth:]) in statements.moved_blocks
            for depth, statements in self._along(path)
        )

    def _along(self, path: InstancePath) -> Iterator[tuple[int, Statements]]:
        """The statements of each module that a path leads through, the root's first."""
        names = tuple(address.names[0] for address, _ in path)
        for depth in range(len(path)):
            if merge := self._module_at(names[:depth]):
                yield depth, statements_in(merge)


def _path(argument: Argument | None) -> InstancePath:
    """The address that `from` or `to` gives. It is empty if that is missing or malformed."""
    if argument is None:
        return ()
    root, steps = split_steps(argument.expr)
    if not isinstance(root, tree.Variable):
        return ()
    path: list[tuple[Address, Key]] = []
    names = [root.name]
    for step in steps:
        if isinstance(step, tree.GetAttr):
            names.append(step.name)
        elif path and not names:
            key = static_key(step)
            path[-1] = (path[-1][0], AnyKey.ANY if key is None else key)
        else:
            return ()
        if names and (found := leading_address(names)):
            path.append((found[0], None))
            names = []
    return () if names else tuple(path)
