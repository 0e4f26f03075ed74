"""Which settings a difference can reach, by following references."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.graph import GraphNode
from tfoverride.evaluate.references import named_block, named_output
from tfoverride.impact.starting_points import StartingPoint
from tfoverride.lang.references import Reference, references
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import Slot
from tfoverride.module.address import Address
from tfoverride.syntax.body import Item

_Path = tuple[str, ...]
_Setting = tuple[Target, Slot]

_WHOLE_BLOCK = (*meta_arguments.REPETITION, meta_arguments.SOURCE, meta_arguments.VERSION)
_SEEN_BY_USERS = (meta_arguments.VALUE, meta_arguments.REPLACE_TRIGGERED_BY, *_WHOLE_BLOCK)
_SHAPE_VALUE = (
    meta_arguments.DEFAULT,
    meta_arguments.TYPE,
    meta_arguments.NULLABLE,
    meta_arguments.SENSITIVE,
    meta_arguments.EPHEMERAL,
)
_PUNCTUATION = b"!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~"
_SEPARATORS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))


def _words(items: Sequence[Item]) -> set[str] | None:
    """None where escapes or Unicode normalisation could spell a name in another way."""
    text = " ".join([item.source.text[item.start : item.end] for item in items])
    if not text.isascii() or any(item.json for item in items):
        return None
    return set(text.encode().translate(_SEPARATORS).decode().split())


class _Users:
    """Who refers to what in one module. Only settings whose text has the name are looked into."""

    def __init__(self, merge: Merge, evaluation: Evaluation) -> None:
        self._merge = merge
        self._evaluation = evaluation
        self._blocks: defaultdict[str, list[Target]] = defaultdict(list)
        self._settings: defaultdict[str, list[_Setting]] = defaultdict(list)
        self._seen: set[Target | _Setting] = set()
        self._users: dict[Address, dict[str | None, list[_Setting]]] = {}
        for target in merge.targets.values():
            blocks = target.bases + target.overrides
            items = [item for block in blocks for item in block.body]
            if target.address.type == "variable":
                items = [item for item in items if item.name == "validation"]
            words = _words(items) if items else set()
            if words is None:
                self._open(target)
            for word in words or ():
                self._blocks[word].append(target)

    def take(self, address: Address, output: str | None) -> list[_Setting]:
        """The users that no earlier call gave. `output` narrows a module call to one output."""
        word = min(address.names, key=lambda name: len(self._blocks.get(name, ())))
        for target in self._blocks.pop(word, ()):
            self._open(target)
        for setting in self._settings.pop(word, ()):
            self._index(setting)
        users = self._users.get(address, {})
        return [
            user
            for name in ((None, output) if output else [*users])
            for user in users.pop(name, ())
        ]

    def _open(self, target: Target) -> None:
        if target in self._seen:
            return
        self._seen.add(target)
        for slot, entry in target.settings().items():
            words = _words(entry.items)
            if words is None:
                self._index((target, slot))
            for word in words or ():
                self._settings[word].append((target, slot))

    def _index(self, setting: _Setting) -> None:
        if setting in self._seen:
            return
        self._seen.add(setting)
        for reference in self._references(*setting):
            named = named_block(reference)
            if used := self._merge.targets.get(named[0]) if named else None:
                is_call = used.address.type == "module"
                output = named_output(reference, used, Side.AFTER) if is_call else None
                self._users.setdefault(used.address, {}).setdefault(output, []).append(setting)

    def _references(self, target: Target, slot: Slot) -> Iterable[Reference]:
        if slot != meta_arguments.REPLACE_TRIGGERED_BY:
            return self._evaluation.graph.references(target, slot)
        # The graph leaves these out, since they are never evaluated.
        entry = target.entry(slot)
        return references(entry.argument.expr) if entry and entry.argument else ()


class Affected:
    """The settings that may differ: the starting points, and all that refers to them.

    References are followed in `after`. One that only `before` has is itself a starting point.
    """

    def __init__(
        self, before: Evaluation, after: Evaluation, starting_points: Iterable[StartingPoint]
    ) -> None:
        self._before = before
        self.nodes: dict[GraphNode, set[Slot]] = {}
        self._evaluation = after
        self._slots: dict[_Path, dict[Address, set[Slot]]] = {}
        self._whole: set[_Path] = set()
        self._users: dict[str, _Users] = {}
        self._starts: dict[tuple[_Path, Address], dict[Slot | None, StartingPoint]] = {}
        pending: deque[tuple[ModuleCall, Target, Slot]] = deque()
        for start in starting_points:
            self._starts.setdefault((start.module_path, start.address), {})[start.slot] = start
            pending += self._start_at(start)
        while pending:
            pending += self._mark(*pending.popleft())

    def is_whole(self, path: _Path) -> bool:
        """Whether anything in this module may differ, because its call does."""
        return any(path[:length] in self._whole for length in range(1, len(path) + 1))

    def addresses(self, path: _Path) -> list[Address]:
        """In the order of discovery, so that a chain of references is evaluated from its start."""
        return list(self._slots.get(path, ()))

    def slots(self, path: _Path, address: Address) -> set[Slot] | None:
        """None stands for all of them."""
        found = self._slots.get(path, {}).get(address, set())
        return (
            None
            if self.is_whole(path) or not found.isdisjoint(meta_arguments.REPETITION)
            else found
        )

    def touches(self, path: _Path, address: Address) -> bool:
        return address in self._slots.get(path, ()) or self.is_whole(path)

    def starting_points(self, path: _Path, address: Address) -> dict[Slot | None, StartingPoint]:
        return self._starts.get((path, address), {})

    def _start_at(self, start: StartingPoint) -> Iterator[tuple[ModuleCall, Target, Slot]]:
        call = self._evaluation.call(start.module_path)
        if call is None:
            return
        if target := call.merge.targets.get(start.address):
            self._note(call, target)
            if start.slot:
                yield call, target, start.slot
            return
        # Only `before` has the block, so nothing in `after` refers to it.
        self._slots.setdefault(call.path, {}).setdefault(start.address, set())
        if start.address.type == "module":
            self._whole.add(call.path + start.address.names)
        if call.parent and call.target:
            self._note(call.parent, call.target)

    def _note(self, call: ModuleCall, target: Target) -> set[Slot]:
        """List a block, and the calls that lead to it."""
        slots = self.nodes.get(GraphNode(call, target))
        if slots is None:
            slots = self.nodes[GraphNode(call, target)] = set()
            self._slots.setdefault(call.path, {})[target.address] = slots
            if call.parent and call.target:
                self._note(call.parent, call.target)
        return slots

    def _mark(
        self, call: ModuleCall, target: Target, slot: Slot
    ) -> Iterator[tuple[ModuleCall, Target, Slot]]:
        slots, address = self._note(call, target), target.address
        if slot in slots or not address.names:
            return
        slots.add(slot)
        if address.type == "variable" and slot in _SHAPE_VALUE:
            yield call, target, meta_arguments.VALUE
        elif address.type == "output":
            if call.parent and call.target and slot in (meta_arguments.VALUE, *_SHAPE_VALUE):
                yield from self._users_of(call.parent, call.target.address, address.names[0])
        elif address.type == "module" and (slot in _WHOLE_BLOCK or not slot.is_meta):
            child = call.child(target)
            if slot.is_meta or not isinstance(child, ModuleCall):
                self._whole.add(call.path + address.names)
                yield from self._users_of(call, address)
            elif variable := child.merge.targets.get(Address("variable", slot.path)):
                yield child, variable, meta_arguments.VALUE
        elif (slot in _SEEN_BY_USERS or not slot.is_meta) and self._spreads(call, target):
            yield from self._users_of(call, address)

    def _spreads(self, call: ModuleCall, target: Target) -> bool:
        """Large modules switch most of their resources off, and nothing spreads through those."""
        old = self._before.call(call.path)
        if target.layers or not (old and old.merge is call.merge):
            return True
        modules = (self._evaluation.representative(call), self._before.representative(old))
        return any(module.block(target).instances != {} for module in modules)

    def _users_of(
        self, call: ModuleCall, address: Address, output: str | None = None
    ) -> Iterator[tuple[ModuleCall, Target, Slot]]:
        # Each call needs an index of its own, since `take` uses it up.
        users = self._users.get(call.prefix)
        if users is None:
            users = self._users[call.prefix] = _Users(call.merge, self._evaluation)
        return ((call, target, slot) for target, slot in users.take(address, output))
