"""Which instances a change moves, and what `removed` blocks say of those that it removes."""

from collections.abc import Iterator

from tfoverride.compare.actions import Action
from tfoverride.compare.comparison import Impact
from tfoverride.compare.effects import InstancePath
from tfoverride.compare.moves import Move, Moves, Removal, Removals, moves_in, removals_in
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import BlockInstance, ModuleInstance
from tfoverride.facts.moves import AnyKey


def moved_instances(
    impact: Impact, old: Evaluation, new: Evaluation
) -> dict[BlockInstance, BlockInstance]:
    """Each instance of a resource or a call that is really an old one at a new address.

    `impact` compares the two sides address by address. The engines move an object only from an
    address that is no longer declared, and only to one that had no object.
    """
    statements = _Statements(new)
    paths: dict[InstancePath, None] = {}
    for effect in impact.effects:
        if effect.action in (Action.REMOVED, Action.MAY_CHANGE):
            for length in range(1, len(effect.path) + 1):
                paths[effect.path[:length]] = None
    origins: dict[BlockInstance, BlockInstance] = {}
    for path in paths:
        address, _ = path[-1]
        if address.type not in ("resource", "module") or _instance_at(new, path):
            continue
        destination = statements.destination(path)
        if destination and not _instance_at(old, destination):
            was = _instance_at(old, path)
            now = _instance_at(new, destination)
            if was and now:
                origins.setdefault(now, was)
    return origins


def with_removals(impact: Impact, new: Evaluation) -> Impact:
    """`impact`, with what a `removed` block says of each object that it covers."""
    statements = _Statements(new)
    effects = []
    for effect in impact.effects:
        address, _ = effect.path[-1]
        may_be_gone = effect.action in (Action.REMOVED, Action.MAY_CHANGE)
        has_object = address.type in ("resource", "module")
        if may_be_gone and has_object and (removal := statements.removal_of(effect.path)):
            effect = effect._replace(keeps_object=removal.keeps_object)
        effects.append(effect)
    return impact._replace(effects=effects)


def _instance_at(evaluation: Evaluation, path: InstancePath) -> BlockInstance | None:
    module: ModuleInstance | None = evaluation.root_instance
    instance = None
    for address, key in path:
        block = module.find(address) if module else None
        if block is None:
            return None
        if block.instances is None:
            instance = block.unexpanded if key is AnyKey.ANY else None
        else:
            instance = block.instances.get(key)
        if instance is None:
            return None
        module = None
        if address.type == "module" and isinstance(child := block.child, ModuleCall):
            module = instance.enter(child)
    return instance


class _Statements:
    """The `moved` and `removed` blocks of each module that an instance's path leads through."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._by_module: dict[tuple[str, ...], tuple[Moves, Removals]] = {}

    def destination(self, path: InstancePath) -> InstancePath | None:
        """The address at the end of a chain of moves, or None if nothing moves the instance."""
        used: set[tuple[int, Move]] = set()
        end = path
        while step := next(self._steps(end, used), None):
            depth, move, end = step
            used.add((depth, move))
        return end if used else self._implied_destination(path)

    def removal_of(self, path: InstancePath) -> Removal | None:
        path = self.destination(path) or path
        for depth in range(len(path)):
            _, removals = self._in_module(path[:depth])
            if removal := removals.covering(path[depth:]):
                return removal
        return None

    def _steps(
        self, path: InstancePath, used: set[tuple[int, Move]]
    ) -> Iterator[tuple[int, Move, InstancePath]]:
        """The innermost module's moves come first, since it knows nothing of its callers'."""
        for depth in reversed(range(len(path))):
            moves, _ = self._in_module(path[:depth])
            for move in moves.starting_on(path[depth:]):
                if (depth, move) not in used and (inner := move.applied_to(path[depth:])):
                    yield depth, move, path[:depth] + inner

    def _implied_destination(self, path: InstancePath) -> InstancePath | None:
        """The engines move an object to and from `[0]` by themselves when `count` comes or goes."""
        end: InstancePath = ()
        for length, (address, key) in enumerate(path, 1):
            step = (address, key)
            if key in (None, 0) and not _instance_at(self._evaluation, (*end, step)):
                if not self._may_imply_move(path[:length]):
                    return None
                step = (address, 0 if key is None else None)
            end = (*end, step)
        return end if end != path else None

    def _may_imply_move(self, path: InstancePath) -> bool:
        """Any `moved` block that names the block turns the engines' own move off."""
        address, _ = path[-1]
        if address.type == "module" and not self._evaluation.context.engine.implies_module_moves:
            return False
        for depth in range(len(path)):
            moves, _ = self._in_module(path[:depth])
            if moves.name(path[depth:]):
                return False
        return True

    def _in_module(self, callers: InstancePath) -> tuple[Moves, Removals]:
        names = tuple(address.names[0] for address, _ in callers)
        if names not in self._by_module:
            self._by_module[names] = Moves([]), Removals([])
            if call := self._evaluation.call(names):
                moves = Moves(moves_in(call.merge))
                self._by_module[names] = moves, Removals(removals_in(call.merge))
        return self._by_module[names]
