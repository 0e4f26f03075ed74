"""Of all that fails in an evaluation, what the engine would certainly refuse."""

from functools import cached_property

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import Unread
from tfoverride.evaluate.cells import EvaluatedSetting
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.failures import Failure, Kind
from tfoverride.evaluate.graph import Node
from tfoverride.evaluate.instances import Block
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.merge.slots import STATE, Slot
from tfoverride.module.address import RESOURCE_TYPES, TERRAFORM_BLOCK
from tfoverride.module.discover import LOCK_FILE
from tfoverride.source import Span
from tfoverride.workspace.paths import join

_MOST_CAUSES = 3


class Validator:
    """A directory may hold a module that others call, with values that we have not seen."""

    def __init__(self, after: Evaluation) -> None:
        self._after = after
        self._failures: dict[tuple[Span, Kind], Failure] = {}
        self._limits: dict[str, Failure] = {}

    @property
    def failures(self) -> list[Failure]:
        return sorted(self._failures.values(), key=lambda f: (f.span.source.path, f.span.line))

    @property
    def gave_up(self) -> list[Failure]:
        """Each limit once, where it was first met."""
        return list(self._limits.values())

    def add(self, failure: Failure | None) -> None:
        if failure and failure.limit:
            self._limits.setdefault(failure.message, failure)
        elif failure and failure.certain:
            self._failures.setdefault((failure.span, failure.kind), failure)

    def check_block(self, node: Node, reached: set[Slot] | None = None) -> None:
        """What holds even for a block with no instances. With no `reached` slots, all count."""
        call, target = node
        if target.address.type == "provider" and not _is_used(target, call.merge):
            return
        graph = self._after.graph
        if target.layers or reached is None:
            graph.explore(node)
            self.add(graph.cycles.get(node))
            reached = set(target.cascades)
        for slot in sorted(reached):
            for failure in graph.invalid_references(call, target, slot):
                self.add(failure)
        if target.address.type == "module" and isinstance(child := call.child(target), Unread):
            self.add(child.failure)
        if target.layers and meta_arguments.repetition(target, Side.AFTER):
            unexpanded = call.representative.block(target).unexpanded
            for slot in unexpanded.slots:
                cell = unexpanded.cell(slot) if target.cascades[slot].is_changed else None
                if cell and cell.is_constant and cell.failure and not cell.failure.limit:
                    self.add(cell.failure)

    def check_planned(self, block: Block) -> None:
        """For a block with instances. The engines crash once they trace `count.index` back."""
        target, beaten = block.target, block.target.cascades.get(meta_arguments.FOR_EACH)
        if target.address.type != "resource" or beaten is None or beaten.after:
            return
        slots = (slot for slot in target.cascades if not slot.is_meta)
        uses = (found for slot in slots for found in self._after.graph.references(target, slot))
        if use := next((found for found in uses if found.root == "count"), None):
            message = (
                f"`{block.name}` has both `count` and `for_each` and uses `count.index`, which "
                "crashes any plan that creates or changes it"
            )
            related = (Label(beaten.decisions[-1].entry.at, "`count` wins over this"),)
            help = "an override cannot remove either of the two; change the base"
            is_certain = block.module.unexpanded_caller is None
            self.add(Failure(Kind.REPETITION, message, use.span, related, help, is_certain))

    def check_cells(
        self, old: EvaluatedSetting | None, new: EvaluatedSetting | None, causes: dict[str, Span]
    ) -> None:
        earlier = old.failure if old else None
        if earlier and earlier.limit:
            self.add(earlier)
        if new is None or (failure := new.failure) is None:
            return
        if not (failure.is_static or failure.limit) and not self._is_root:
            is_old = earlier is not None and earlier.message == failure.message
            if self._lacks_values and (is_old or failure.root_only):
                return
            if is_old and not new.instance.block.target.layers:
                return
        shown = {failure.span.place, *(label.span.place for label in failure.related)}
        labels = [Label(at, f"`{name}` is overridden here") for name, at in causes.items()]
        labels = [label for label in labels if label.span.place not in shown][:_MOST_CAUSES]
        self.add(failure._replace(related=(*failure.related, *labels)))

    @cached_property
    def _is_root(self) -> bool:
        merge = self._after.root.merge
        settings = merge.targets.get(TERRAFORM_BLOCK)
        return bool(
            self._after.inputs.sources
            or (settings and settings.entry(STATE))
            or any(merge.of_type("provider"))
            or self._after.project.workspace.exists(join(merge.directory, LOCK_FILE))
        )

    @cached_property
    def _lacks_values(self) -> bool:
        return any(
            target.variable[self._after.side].default is None
            and target.address.names[0] not in self._after.inputs.given
            for target in self._after.root.merge.of_type("variable")
        )


def _is_used(provider: Target, merge: Merge) -> bool:
    """The engines never look at the arguments of a provider that nothing uses."""
    for target in merge.targets.values():
        if target.address.type in RESOURCE_TYPES:
            chosen = target.argument("provider")
            name = chosen.expr.span.text if chosen else target.address.names[0].partition("_")[0]
            if name == ".".join(provider.address.names):
                return True
    return False
