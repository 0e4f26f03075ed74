"""Finds the old object or data source behind an instance that has a new address."""

from collections.abc import Iterator

from tfoverride.compare.affected import Affected
from tfoverride.compare.arguments import Arguments
from tfoverride.compare.update import update_of
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.instances import BlockInstance, ModuleInstance
from tfoverride.facts.moves import InstancePath, Move
from tfoverride.values.identity import identity_of
from tfoverride.values.value import object_value


class OldReads:
    """The data sources of the old modules that a change reaches, by their arguments."""

    def __init__(self, before: Evaluation, affected: Affected) -> None:
        self._root = before.root_instance
        self._affected = affected
        self._by_type: dict[str, dict[bytes, list[BlockInstance]]] = {}

    def like(self, new: BlockInstance) -> BlockInstance | None:
        """One with the same arguments and provider configuration, and so the same results."""
        type = new.target.address.names[0]
        if type not in self._by_type:
            by_digest: dict[bytes, list[BlockInstance]] = {}
            for old in self._of_type(type, self._root):
                by_digest.setdefault(_arguments_digest(old), []).append(old)
            self._by_type[type] = by_digest
        candidates = self._by_type[type].get(_arguments_digest(new), ())
        return next((old for old in candidates if update_of(old, new, None).change is None), None)

    def _of_type(self, type: str, module: ModuleInstance) -> Iterator[BlockInstance]:
        for target in module.call.merge.of_type("data"):
            if target.address.names[0] == type:
                yield from module.block(target).each_instance
        for block in filter(
            self._affected.touches, map(module.block, module.call.merge.of_type("module"))
        ):
            for child in filter(None, (instance.entered for instance in block.each_instance)):
                yield from self._of_type(type, child)


def _arguments_digest(data: BlockInstance) -> bytes:
    return identity_of(object_value(dict(Arguments(data)))).digest


def moved_paths(
    before: Evaluation, after: Evaluation, affected: Affected
) -> list[tuple[InstancePath, InstancePath]]:
    """The old and the new path of each instance that the engine gives another address.

    It moves an object only from an address that is no longer declared, and only to a free one.
    """
    starts: dict[InstancePath, InstancePath] = {}
    modules = [before.root_instance]
    for module in modules:
        for address in affected.addresses([module]):
            block = module.find(address) if address.type in meta_arguments.MOVABLE else None
            if block is None or (address.type != "module" and affected.slots(block) is not None):
                continue
            for instance in block.each_instance:
                path = instance.path
                end = after.moves.destination(path)
                is_leaving = end != path and not after.instance_at(path)
                if is_leaving and _is_occupied(before, end, after.moves.chain(path)):
                    continue
                if child := instance.entered:
                    modules.append(child)
                if is_leaving and after.instance_at(end) and not before.instance_at(end):
                    # Of two objects in one chain of moves, the one nearer to its end gets there.
                    rival = starts.setdefault(end, path)
                    if len(after.moves.chain(path)) < len(after.moves.chain(rival)):
                        starts[end] = path
    return [(start, end) for end, start in starts.items()]


def _is_occupied(
    before: Evaluation, end: InstancePath, chain: list[tuple[Move, InstancePath]]
) -> bool:
    """Whether an object is at `end` already. A resource moves whole, or not at all."""
    *callers, (address, _) = end
    if address.type == "module" or not (chain and chain[-1][0].is_whole_block):
        return _has_objects(before.instance_at(end))
    caller = before.instance_at(tuple(callers))
    module = (caller and caller.entered) if callers else before.root_instance
    block = module.find(address) if module else None
    return bool(block and block.instances)


def _has_objects(instance: BlockInstance | None) -> bool:
    """Whether a state would hold anything for it. An empty module instance leaves no trace."""
    if instance is None or instance.entered is None:
        return instance is not None
    module = instance.entered
    addresses = (each for each in module.call.merge.targets if each.type in meta_arguments.MOVABLE)
    blocks = filter(None, map(module.find, addresses))
    return any(_has_objects(each) for block in blocks for each in block.each_instance)
