"""Effects as a plan would have them, once moves and removals are taken into account."""

from collections.abc import Iterator

from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.impact.actions import Action
from tfoverride.impact.compare import Impact
from tfoverride.impact.effects import ArgumentChange, InstanceEffect, InstancePath
from tfoverride.impact.sameness import alike
from tfoverride.revisions.moves import Move, Removal, moves_in, removals_in


def with_moves(impact: Impact, new: Evaluation) -> Impact:
    """`impact`, with each removal that is really a move joined to its addition."""
    removed = [effect for effect in impact.effects if effect.action is Action.REMOVED]
    if not removed:
        return impact
    statements = _Statements(new)
    added = {effect.path: effect for effect in impact.effects if effect.action is Action.ADDED}
    # What becomes of each effect that changes here. None means that another stands for it.
    outcomes: dict[InstancePath, InstanceEffect | None] = {}
    for effect in removed:
        end = next((path for path in statements.destinations(effect.path) if path in added), None)
        if end:
            outcomes[effect.path] = None
            outcomes[end] = _moved(effect, added.pop(end))
        elif removal := statements.removal_of(effect.path):
            outcomes[effect.path] = effect._replace(keeps_object=removal.keeps_object)
    effects = list(filter(None, (outcomes.get(effect.path, effect) for effect in impact.effects)))
    return impact._replace(effects=effects)


class _Statements:
    """The `moved` and `removed` blocks of each module that an instance's path leads through."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._by_module: dict[tuple[str, ...], tuple[list[Move], list[Removal]]] = {}

    def destinations(self, path: InstancePath) -> Iterator[InstancePath]:
        """Each address that the instance may end up at, along a chain of moves."""
        used: set[tuple[int, Move]] = set()
        while True:
            yield from _implied_destinations(path)
            step = next(self._steps(path, used), None)
            if step is None:
                return
            depth, move, path = step
            used.add((depth, move))
            yield path

    def removal_of(self, path: InstancePath) -> Removal | None:
        for depth in range(len(path)):
            for removal in self._in_module(path[:depth])[1]:
                if removal.covers(path[depth:]):
                    return removal
        return None

    def _steps(
        self, path: InstancePath, used: set[tuple[int, Move]]
    ) -> Iterator[tuple[int, Move, InstancePath]]:
        for depth in range(len(path)):
            for move in self._in_module(path[:depth])[0]:
                if (depth, move) not in used and (inner := move.applied_to(path[depth:])):
                    yield depth, move, path[:depth] + inner

    def _in_module(self, callers: InstancePath) -> tuple[list[Move], list[Removal]]:
        names = tuple(address.names[0] for address, _ in callers)
        if names not in self._by_module:
            self._by_module[names] = [], []
            if call := self._evaluation.call(names):
                self._by_module[names] = moves_in(call.merge), removals_in(call.merge)
        return self._by_module[names]


def _implied_destinations(path: InstancePath) -> Iterator[InstancePath]:
    """The engines move a resource to and from `[0]` by themselves when `count` comes or goes."""
    address, key = path[-1]
    if address.type == "resource" and key in (None, 0):
        yield (*path[:-1], (address, 0 if key is None else None))


def _moved(removed: InstanceEffect, added: InstanceEffect) -> InstanceEffect:
    arguments = {}
    for name in {**added.arguments, **removed.arguments}:
        before = removed.arguments[name].before if name in removed.arguments else None
        after = added.arguments[name].after if name in added.arguments else None
        if not alike(before, after):
            arguments[name] = ArgumentChange(before, after, may_change=False, direct=False)
    return added._replace(
        action=Action.MOVED, arguments=arguments, moved_from=removed.address, reason=""
    )
