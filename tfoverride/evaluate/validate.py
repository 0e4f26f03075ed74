"""Of all that fails in an evaluation, what the engine would certainly refuse."""

from collections.abc import Mapping
from functools import cached_property

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall, UnreadModule
from tfoverride.evaluate.evaluation import Evaluation
from tfoverride.evaluate.failures import Failure, FailureKind
from tfoverride.evaluate.graph import GraphNode
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting
from tfoverride.facts.providers import is_unused_provider
from tfoverride.lang.references import Reference
from tfoverride.merge.model import Side, Target
from tfoverride.merge.slots import STATE, Slot
from tfoverride.module.address import TERRAFORM_BLOCK
from tfoverride.module.discover import LOCK_FILE
from tfoverride.records import replace
from tfoverride.source import Span
from tfoverride.workspace.paths import join

_MOST_CAUSES = 3


class Validator:
    """Decides which evaluation failures the engine would report as errors, and collects them."""

    def __init__(self, after: Evaluation, verb: str = "overridden") -> None:
        self._verb = verb
        self._after = after
        self._context = after.context
        self._graph = after.graph
        self._failures: dict[tuple[Span, FailureKind], Failure] = {}
        self._limits: dict[str, Failure] = {}

    @property
    def failures(self) -> list[Failure]:
        return sorted(self._failures.values(), key=lambda f: (f.span.source.path, f.span.line))

    @property
    def gave_up(self) -> list[Failure]:
        """Each limit once, where it was first met."""
        return list(self._limits.values())

    def add(self, failure: Failure | None) -> None:
        if failure is None:
            return
        if failure.limit:
            self._limits.setdefault(failure.limit.unit, failure)
        elif failure.certain:
            self._failures.setdefault((failure.span, failure.kind), failure)

    def check_block(
        self, node: GraphNode, reached: set[Slot] | None = None, is_starting_point: bool = False
    ) -> None:
        """What holds even for a block with no instances. With no `reached` slots, all count."""
        call, target = node.call, node.target
        if is_unused_provider(call.merge, target):
            return
        if target.layers or reached is None or is_starting_point:
            self._graph.explore(node)
            self.add(_naming_swap(self._graph.cycles.get(node), call))
        if target.layers or reached is None:
            reached = set(target.cascades)
        for slot in sorted(reached):
            for failure in self._graph.invalid_references(call, target, slot):
                self.add(_naming_swap(failure, call))
        if target.address.type == "module":
            child = call.child(target)
            if isinstance(child, UnreadModule):
                self.add(_naming_swap(child.failure, call))
        if target.layers and meta_arguments.repetition(target, Side.AFTER):
            self._check_constants(self._after.representative(call).block(target))

    def _check_constants(self, block: EvaluatedBlock) -> None:
        """The engines evaluate a repeated block once without keys, even if it has no instances."""
        for slot in block.unexpanded.slots:
            if not block.target.cascades[slot].is_changed:
                continue
            setting = block.unexpanded.setting(slot)
            if setting.failure and not setting.failure.limit and setting.is_constant:
                self.add(setting.failure)

    def check_planned(self, block: EvaluatedBlock) -> None:
        """For a block with instances. The engines crash once they trace `count.index` back."""
        for_each = block.target.cascades.get(meta_arguments.FOR_EACH)
        if block.type != "resource" or for_each is None or for_each.after:
            return
        use = self._use_of_count(block.target)
        if use is None:
            return
        failure = Failure(
            FailureKind.REPETITION,
            f"`{block.name}` has both `count` and `for_each` and uses `count.index`, which "
            "crashes any plan that creates or changes it",
            "",
            use.span,
            (Label(for_each.decisions[-1].entry.at, "`count` wins over this"),),
            help="an override cannot remove either of the two; change the base",
            certain=block.module.unexpanded_caller is None,
        )
        self.add(failure)

    def _use_of_count(self, target: Target) -> Reference | None:
        for slot in target.cascades:
            if slot.is_meta:
                continue
            for reference in self._graph.references(target, slot):
                if reference.root == "count":
                    return reference
        return None

    def check_settings(
        self, old: EvaluatedSetting | None, new: EvaluatedSetting | None, causes: Mapping[str, Span]
    ) -> None:
        """One setting on both sides. `causes` are the places that make it differ."""
        earlier = old.failure if old else None
        if earlier and earlier.limit:
            self.add(earlier)
        if new is None or new.failure is None:
            return
        failure = new.failure
        if self._may_pass_when_called(failure, earlier, new.block):
            return
        if earlier and failure.repeats(earlier) and not failure.is_static:
            # No input cures it, so the engine refuses the module, but the causes are not to blame.
            help = failure.help or f"this also fails with nothing {self._verb}"
            self.add(replace(failure, help=help))
            return
        shown = {failure.span.place, *(label.span.place for label in failure.related)}
        labels = [
            Label(at, f"`{name}` is {self._verb} here")
            for name, at in causes.items()
            if at.place not in shown
        ]
        self.add(replace(failure, related=(*failure.related, *labels[:_MOST_CAUSES])))

    def _may_pass_when_called(
        self, failure: Failure, earlier: Failure | None, block: EvaluatedBlock
    ) -> bool:
        """The directory may hold a module that others call, with values that we have not seen."""
        if failure.is_static or failure.limit or self._is_root:
            return False
        is_old = earlier is not None and failure.repeats(earlier)
        if self._after.lacks_inputs and (is_old or failure.root_only):
            return True
        return is_old and not block.target.layers

    @cached_property
    def _is_root(self) -> bool:
        """Whether the directory has something that only a root module has."""
        merge = self._after.root.merge
        settings = merge.targets.get(TERRAFORM_BLOCK)
        return bool(
            self._context.inputs.sources
            or (settings and settings.entry(STATE))
            or any(merge.of_type("provider"))
            or self._context.workspace.exists(join(merge.directory, LOCK_FILE))
        )


def _naming_swap(failure: Failure | None, call: ModuleCall) -> Failure | None:
    """With a label on the override that swaps in the module where it fails, if one does."""
    if failure is None or call.source_override is None:
        return failure
    label = Label(call.source_override, "this override brings the module in")
    return replace(failure, related=(*failure.related, label))
