"""References between blocks, as the engines see them before they evaluate anything."""

from collections.abc import Collection, Iterator

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.evaluate.references import invalid_reference
from tfoverride.facts.references import entry_references, named_block, named_output, references_in
from tfoverride.lang.references import Reference
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import Entry, Slot
from tfoverride.module.address import Address
from tfoverride.records import Record, replace
from tfoverride.source import Span
from tfoverride.wording import listing

_MOST_LABELS = 8
_PER_INSTANCE = ("each", "count")
_MAY_NAME_OWN_BLOCK = (*meta_arguments.SEES_SELF, meta_arguments.DEPENDS_ON)
_CONFIGURATION = ("terraform", "provider")


class GraphNode(Record):
    """One block, at one place in the tree of calls.

    A `module` block stands only for its expansion. Its inputs belong to the child's variables.
    """

    call: ModuleCall
    target: Target

    def __str__(self) -> str:
        return self.call.prefix + self.target.address.reference


class _Edge(Record):
    """A dependency. It has no place if it is that of a block on the call of its module."""

    to: GraphNode
    at: Span | None = None
    is_override: bool = False


class Graph:
    """The dependencies between the blocks of one evaluation, with their cycles and mistakes.

    It is explored on demand, so that a block that nobody asks about costs nothing.
    """

    def __init__(self, side: Side) -> None:
        self._side = side
        self._invalid_references: dict[tuple[Target, Slot], list[Failure]] = {}
        self._explored: set[GraphNode] = set()
        self.cycles: dict[GraphNode, Failure] = {}
        # The settings with an invalid reference that may come to light only in evaluation.
        self.deferred: set[tuple[Target, Slot]] = set()

    def references(self, target: Target, slot: Slot) -> list[Reference]:
        return references_in(target, slot, self._side)

    def invalid_references(self, call: ModuleCall, target: Target, slot: Slot) -> list[Failure]:
        """What the engines refuse up front. A setting with any at all is put in `deferred`.

        They meet one in a `dynamic` block's content only when it generates a block, and `each`
        or `count` in a module's input only when the call has an instance.
        """
        key = (target, slot)
        if key not in self._invalid_references:
            failures = self._failures(call, target, slot, self.references(target, slot))
            if failures and (entry := target.entry(slot, self._side)):
                self.deferred.add(key)
                early = entry_references(target, slot, entry, generated=False)
                if target.address.type == "module" and not slot.is_meta:
                    early = [each for each in early if each.root not in _PER_INSTANCE]
                failures = self._failures(call, target, slot, early)
            self._invalid_references[key] = failures
        return self._invalid_references[key]

    def _failures(
        self, call: ModuleCall, target: Target, slot: Slot, references: list[Reference]
    ) -> list[Failure]:
        failures = []
        for reference in references:
            if failure := invalid_reference(reference, call.merge, self._side, target, slot):
                # The name may be declared in the part of a file that could not be read.
                failures.append(replace(failure, certain=call.is_whole))
        return failures

    def with_dependencies(self, nodes: list[GraphNode]) -> Collection[GraphNode]:
        """These blocks and all that they depend on, directly or not."""
        found = dict.fromkeys(nodes)
        pending = list(found)
        for node in pending:
            for edge in self._edges(node):
                if edge.to not in found:
                    found[edge.to] = None
                    pending.append(edge.to)
        return found

    def explore_from(self, call: ModuleCall, reference: Reference) -> None:
        for node in self._named(call, reference):
            self.explore(node)

    def explore(self, start: GraphNode) -> None:
        """Add to `cycles` those among `start` and all that it depends on.

        This finds Tarjan's strongly connected components, with no recursion as chains can be long.
        """
        if start in self._explored:
            return
        # For each node met, its edges and the lowest position in `unfinished` that it leads to.
        edges = {start: list(self._edges(start))}
        lowest = {start: 0}
        unfinished = [start]
        # The path from `start`: each node, its position and its edges that are still to follow.
        walk = [(start, 0, iter(edges[start]))]
        while walk:
            node, position, pending = walk[-1]
            edge = next(pending, None)
            if edge is None:
                walk.pop()
                if lowest[node] == position:
                    self._finish({member: edges[member] for member in unfinished[position:]})
                    del unfinished[position:]
                else:
                    parent, _, _ = walk[-1]
                    lowest[parent] = min(lowest[parent], lowest[node])
            elif edge.to in self._explored:
                continue
            elif edge.to in lowest:
                lowest[node] = min(lowest[node], lowest[edge.to])
            else:
                edges[edge.to] = list(self._edges(edge.to))
                lowest[edge.to] = len(unfinished)
                walk.append((edge.to, len(unfinished), iter(edges[edge.to])))
                unfinished.append(edge.to)

    def _finish(self, members: dict[GraphNode, list[_Edge]]) -> None:
        """Close one component. Any edge that stays inside it is part of a cycle."""
        self._explored.update(members)
        inside = [edge for edges in members.values() for edge in edges if edge.to in members]
        if inside:
            self.cycles |= dict.fromkeys(members, _cycle_failure(list(members), inside))

    def _edges(self, node: GraphNode) -> Iterator[_Edge]:
        call, target = node.call, node.target
        type = target.address.type
        if call.parent and call.target:
            yield _Edge(GraphNode(call.parent, call.target))
            slot = Slot(target.address.names, is_meta=False)
            if type == "variable" and (given := call.target.entry(slot, self._side)):
                yield from self._entry_edges(GraphNode(call.parent, call.target), slot, given)
        if type != "variable":
            for slot, entry in target.settings(self._side).items():
                if slot.is_meta or type != "module":
                    yield from self._entry_edges(node, slot, entry)

    def _entry_edges(self, user: GraphNode, slot: Slot, entry: Entry) -> Iterator[_Edge]:
        for reference in self.references(user.target, slot):
            for node in self._named(user.call, reference):
                if node != user or slot not in _MAY_NAME_OWN_BLOCK:
                    yield _Edge(node, reference.span, entry.layer > 0)

    def _named(self, call: ModuleCall, reference: Reference) -> Iterator[GraphNode]:
        named = named_block(reference)
        target = call.merge.targets.get(named[0]) if named else None
        if target is None:
            return
        yield GraphNode(call, target)
        child = call.child(target) if target.address.type == "module" else None
        if not isinstance(child, ModuleCall):
            return
        name = named_output(reference, target, self._side)
        if name is None:
            # The module as a whole is ready only when everything in it is.
            for block in child.merge.targets.values():
                if block.address.type not in _CONFIGURATION:
                    yield GraphNode(child, block)
        elif output := child.merge.targets.get(Address("output", (name,))):
            yield GraphNode(child, output)


def _cycle_failure(members: list[GraphNode], edges: list[_Edge]) -> Failure:
    # A reference in an override comes first, as it is the likeliest to have closed the cycle.
    written = sorted(edges, key=lambda edge: not edge.is_override)
    first, *others = dict.fromkeys(edge.at for edge in written if edge.at)
    if len(members) > 1:
        names = listing(sorted(f"`{member}`" for member in members))
        related = tuple(Label(span, "part of the cycle") for span in others[:_MOST_LABELS])
        detail = f"{names} depend on each other"
        help = "remove one of these references"
        return Failure(FailureKind.CYCLE, "Cycle", detail, first, related, help, is_static=True)
    is_local = members[0].target.address.type == "locals"
    summary = "Self-referencing local value" if is_local else "Self-referential block"
    help = "remove the reference"
    if written[0].is_override:
        help = "an override cannot read the value that it replaces; write the whole value out"
    detail = f"`{members[0]}` refers to itself"
    return Failure(FailureKind.CYCLE, summary, detail, first, help=help, is_static=True)
