"""Where two configurations are known to differ, and which settings that can reach by references."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.graph import GraphNode
from tfoverride.evaluate.instances import EvaluatedBlock, ModuleInstance
from tfoverride.facts.lifecycle import lifecycle_of
from tfoverride.facts.providers import providers_of
from tfoverride.facts.users import users_in
from tfoverride.merge.model import Cascade, Target
from tfoverride.merge.rules.resources import lost_to_enabled
from tfoverride.merge.slots import Slot, meta_slot
from tfoverride.module.address import RESOURCE_TYPES, Address
from tfoverride.records import Record
from tfoverride.source import Span

# The address of each block where a difference starts, and the line to blame there.
Origins: TypeAlias = Mapping[str, Span]
_CallNames: TypeAlias = tuple[str, ...]

# The meta-arguments that can change anything about a block, or in the module that it calls.
_WHOLE_BLOCK = (*meta_arguments.REPETITION, meta_arguments.SOURCE, meta_arguments.VERSION)
# The meta-arguments that a reference to a block can tell.
_SEEN_BY_USERS = (
    meta_arguments.VALUE,
    meta_arguments.REPLACE_TRIGGERED_BY,
    meta_arguments.PROVIDER,
    meta_arguments.PROVIDERS,
    *_WHOLE_BLOCK,
)
_IGNORE_CHANGES = meta_slot("lifecycle", "ignore_changes")
# The settings that go into the value of a variable or an output.
_PARTS_OF_VALUE = (
    meta_arguments.DEFAULT,
    meta_arguments.TYPE,
    meta_arguments.NULLABLE,
    meta_arguments.SENSITIVE,
    meta_arguments.EPHEMERAL,
)


class StartingPoint(Record):
    """One setting that may differ, or with no `slot` a block that must be looked at.

    `at` is the place to blame for a difference. It `is_in_diff` if the diff of the setting's text
    tells enough, so that no effect need repeat it.
    """

    module_path: tuple[str, ...]
    address: Address
    slot: Slot | None = None
    at: Span | None = None
    is_in_diff: bool = True


def overridden_settings(merged: Evaluation) -> Iterator[StartingPoint]:
    """The starting points for comparing a configuration without and with its override files."""
    for call in merged.root.descendants():
        if not call.merge.module.override_files:
            continue
        for target in call.merge.overridden:
            if target.address.type == "terraform":
                continue
            yield StartingPoint(call.path, target.address)
            if lost_to_enabled(target):
                yield StartingPoint(call.path, target.address, meta_arguments.FOR_EACH)
            for slot, cascade in target.cascades.items():
                if cascade.is_changed:
                    yield StartingPoint(call.path, target.address, slot, _place(target, cascade))


def _place(target: Target, cascade: Cascade) -> Span:
    """The override's line that changes a setting. A new type changes a default too."""
    for candidate in (cascade, target.cascades.get(meta_arguments.TYPE)):
        if candidate and candidate.after and candidate.after.layer:
            return candidate.after.at
    return target.overrides[-1].header


class _Reached(Record):
    """One setting of one block, at one place in the tree of calls."""

    call: ModuleCall
    target: Target
    slot: Slot


class Affected:
    """The settings that may differ: the starting points, and all that refers to them.

    References are followed in `after`. One that only `before` has is itself a starting point.
    For a plan, a difference also reaches the objects of a provider, and the data sources that
    wait for a resource.
    """

    def __init__(
        self,
        before: Evaluation,
        after: Evaluation,
        starting_points: Iterable[StartingPoint],
        is_for_plan: bool,
    ) -> None:
        self._is_for_plan = is_for_plan
        self._before = before
        self._after = after
        # The blocks of `after` that are reached, each with its slots that are.
        self.nodes: dict[GraphNode, set[Slot]] = {}
        # The same sets by path and address, which both sides can use.
        self._slots: dict[_CallNames, dict[Address, set[Slot]]] = {}
        self._whole_modules: set[_CallNames] = set()
        self._followed: set[tuple[_CallNames, Address, str | None]] = set()
        self._awaited: set[ModuleCall] = set()
        self._by_provider: dict[ModuleCall, dict[Target | None, list[_Reached]]] = {}
        self._starts: dict[tuple[_CallNames, Address], dict[Slot | None, StartingPoint]] = {}
        pending: list[_Reached] = []
        for start in starting_points:
            self._starts.setdefault((start.module_path, start.address), {})[start.slot] = start
            pending += self._start_at(start)
        for reached in pending:
            pending += self._reach(reached.call, reached.target, reached.slot)

    def is_whole(self, path: _CallNames) -> bool:
        """Whether anything in this module may differ, because its call does."""
        return any(path[:length] in self._whole_modules for length in range(1, len(path) + 1))

    def calls(self) -> Iterable[ModuleCall]:
        """Those of `after`, less the downloaded modules that there is no need to read."""
        calls = dict.fromkeys(self._after.root.descendants())
        calls |= dict.fromkeys(node.call for node in self.nodes)
        for call in filter(None, map(self._after.call, sorted(self._whole_modules))):
            calls |= dict.fromkeys(call.all_below())
        return calls

    def addresses(self, sides: list[ModuleInstance]) -> Iterable[Address]:
        """The blocks to look at in the sides of one module.

        They are in the order of discovery, so a chain of references is evaluated from its start.
        """
        path = sides[0].call.path
        if not self.is_whole(path):
            return self._slots.get(path, ())
        return dict.fromkeys(address for module in sides for address in module.call.merge.targets)

    def slots(self, block: EvaluatedBlock) -> set[Slot] | None:
        """The slots of a block that may differ. None stands for all of them."""
        path = block.call.path
        slots = self._slots.get(path, {}).get(block.target.address, set())
        # Any argument may read `each`, which is no reference to a block.
        if self.is_whole(path) or not slots.isdisjoint(meta_arguments.REPETITION):
            return None
        return slots

    def touches(self, block: EvaluatedBlock) -> bool:
        path = block.call.path
        return block.target.address in self._slots.get(path, ()) or self.is_whole(path)

    def starting_points(self, block: EvaluatedBlock) -> dict[Slot | None, StartingPoint]:
        return self._starts.get((block.call.path, block.target.address), {})

    def starts_at(self, node: GraphNode) -> bool:
        return (node.call.path, node.target.address) in self._starts

    def _start_at(self, start: StartingPoint) -> Iterator[_Reached]:
        call = self._after.call(start.module_path)
        if call is None:
            return
        if target := call.merge.targets.get(start.address):
            self._list_block(call, target)
            if start.slot:
                yield _Reached(call, target, start.slot)
            return
        # Only `before` has the block, so whatever still refers to it is broken.
        self._slots.setdefault(call.path, {}).setdefault(start.address, set()).add(
            meta_arguments.COUNT
        )
        if start.address.type == "provider":
            yield from self._objects_of(call, None)
        if start.address.type in ("resource", "module"):
            yield from self._waiting_for(call)
        if start.address.type == "module":
            self._whole_modules.add(call.path + start.address.names)
        if call.parent and call.target:
            self._list_block(call.parent, call.target)
            if start.address.type == "output":
                yield from self._users_of(call.parent, call.target.address, start.address.names[0])
        if start.address.names:
            yield from self._users_of(call, start.address)

    def _list_block(self, call: ModuleCall, target: Target) -> set[Slot]:
        """List a block and the calls that lead to it. Gives the slots reached so far."""
        node = GraphNode(call, target)
        if node not in self.nodes:
            self.nodes[node] = set()
            self._slots.setdefault(call.path, {})[target.address] = self.nodes[node]
            if call.parent and call.target:
                self._list_block(call.parent, call.target)
        return self.nodes[node]

    def _reach(self, call: ModuleCall, target: Target, slot: Slot) -> Iterator[_Reached]:
        """Note that a setting may differ, and give those that this reaches in turn."""
        slots = self._list_block(call, target)
        address = target.address
        # Nothing can refer to a block with no name, such as `terraform`.
        if slot in slots or not address.names:
            return
        slots.add(slot)
        if address.type == "variable" and slot in _PARTS_OF_VALUE:
            yield _Reached(call, target, meta_arguments.VALUE)
        elif address.type == "output":
            if call.parent and call.target and slot in (meta_arguments.VALUE, *_PARTS_OF_VALUE):
                yield from self._users_of(call.parent, call.target.address, address.names[0])
        elif address.type == "provider":
            if len(slots) == 1:
                yield from self._objects_of(call, target)
        elif slot == meta_arguments.DEPENDS_ON or (
            address.type == "data" and slot in meta_arguments.CONDITIONS
        ):
            yield from self._deferred(call, target)
        elif slot == _IGNORE_CHANGES and self._ignores_less(call, target):
            yield from self._users_of(call, address)
        elif slot.is_meta and slot not in _SEEN_BY_USERS:
            return
        elif address.type == "module":
            yield from self._reach_child(call, target, slot)
        elif self._may_have_instances(call, target, slot):
            yield from self._users_of(call, address)
            if address.type == "resource":
                yield from self._waiting_for(call)

    def _ignores_less(self, call: ModuleCall, target: Target) -> bool:
        """Whether `ignore_changes` lost a path, so that a value like `timestamp()` gets through."""
        old_call = self._before.call(call.path)
        old = old_call.merge.targets.get(target.address) if old_call else None
        had = lifecycle_of(old, self._before.side).ignore_changes if old else ()
        has = {item.path for item in lifecycle_of(target, self._after.side).ignore_changes}
        return not has.issuperset(item.path for item in had)

    def _objects_of(self, call: ModuleCall, provider: Target | None) -> list[_Reached]:
        """All that may use a provider block of this module. None stands for a deleted one."""
        if not self._is_for_plan:
            return []
        if call not in self._by_provider:
            by_provider = self._by_provider[call] = {}
            for user in _users_of_providers(call):
                uses = providers_of(user.call, user.target, self._after.side).values()
                for block in {None, *(use.block for use in uses)}:
                    by_provider.setdefault(block, []).append(user)
        return self._by_provider[call].get(provider, [])

    def _deferred(self, call: ModuleCall, target: Target) -> Iterator[_Reached]:
        """What uses the data sources whose reads the `depends_on` of a block may put off."""
        if not self._is_for_plan:
            return
        # Even a resource passes it on, to a module that reads it and that something waits for.
        yield from self._users_of(call, target.address)
        child = call.child(target) if target.address.type == "module" else None
        if isinstance(child, ModuleCall):
            for inner in (*child.merge.of_type("data"), *child.merge.of_type("module")):
                yield _Reached(child, inner, meta_arguments.DEPENDS_ON)

    def _waiting_for(self, call: ModuleCall) -> Iterator[_Reached]:
        """What `depends_on` a call of this module or of one above, where an object may change."""
        while self._is_for_plan and call.parent and call.target and call not in self._awaited:
            self._awaited.add(call)
            for user in users_in(call.parent.merge).of(call.target.address):
                if user.slot == meta_arguments.DEPENDS_ON:
                    yield _Reached(call.parent, user.target, user.slot)
            call = call.parent

    def _reach_child(self, call: ModuleCall, block: Target, slot: Slot) -> Iterator[_Reached]:
        child = call.child(block)
        if slot.is_meta or not isinstance(child, ModuleCall):
            self._whole_modules.add(call.path + block.address.names)
            yield from self._users_of(call, block.address)
            yield from self._waiting_for(call)
        elif variable := child.merge.targets.get(Address("variable", slot.path)):
            yield _Reached(child, variable, meta_arguments.VALUE)
            yield from self._waiting_for(child)

    def _may_have_instances(self, call: ModuleCall, target: Target, slot: Slot) -> bool:
        """Large modules switch most of their resources off, and nothing spreads through those."""
        old = self._before.call(call.path)
        if target.layers or old is None or old.merge is not call.merge:
            return True
        # The side that the comparison evaluates anyway comes first. A plan has values of its own.
        modules = [self._after.representative(call), self._before.representative(old)]
        if self._is_for_plan:
            modules.reverse()
        if slot not in meta_arguments.REPETITION:
            # If the other side has other instances, this is asked again for that reason.
            modules.pop()
        return any(module.block(target).instances != {} for module in modules)

    def _users_of(
        self, call: ModuleCall, address: Address, output: str | None = None
    ) -> Iterator[_Reached]:
        if (call.path, address, output) not in self._followed:
            self._followed.add((call.path, address, output))
            for user in users_in(call.merge).of(address, output):
                yield _Reached(call, user.target, user.slot)


def _users_of_providers(call: ModuleCall) -> Iterator[_Reached]:
    """The resources in and below a module, and the calls there that we cannot look into."""
    for inner in call.all_below():
        for target in inner.merge.targets.values():
            type = target.address.type
            is_unread = type == "module" and not isinstance(inner.child(target), ModuleCall)
            if is_unread or type in RESOURCE_TYPES:
                yield _Reached(inner, target, meta_arguments.PROVIDER)
