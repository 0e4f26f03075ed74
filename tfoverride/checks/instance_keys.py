"""Changes to `count` and `for_each` that pass `validate`, and on which a plan can fail."""

from collections.abc import Iterator

from tfoverride.checks.definition import Finding, check
from tfoverride.compare.analysis import Analysis
from tfoverride.compare.comparison import KeyChange
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, EvaluatedSetting
from tfoverride.lang.references import references
from tfoverride.merge.model import Merge, Target
from tfoverride.module.argument_kinds import flag_value
from tfoverride.source import Span
from tfoverride.syntax.body import Block
from tfoverride.wording import listing

_PREVENT_DESTROY = "lifecycle.prevent_destroy"
_MOST_ADDRESSES = 3


@check("protected-instance", Severity.WARNING, needs_values=True)
def protected_instance(analysis: Analysis) -> Iterator[Finding]:
    """An override removes an instance that `prevent_destroy` protects.

    If that instance exists, every plan fails. That also holds inside a module whose call loses
    an instance. A block that a `moved` block names is left alone.

    main.tf:
        resource "aws_db_instance" "main" {
          count = 1
          lifecycle { prevent_destroy = true }
        }
    override.tf:
        resource "aws_db_instance" "main" { count = 0 }
    """
    moves = _Moves()
    removed: dict[tuple[Span, Target], list[str]] = {}
    for change in analysis.impact.key_changes:
        for instance in _removed_instances(change):
            for resource in _protected(instance, change.after.call, moves):
                removed.setdefault((change.at, resource.target), []).append(resource.address)
    for (at, target), addresses in removed.items():
        guard = target.argument(_PREVENT_DESTROY)
        assert guard
        names = listing((f"`{address}`" for address in addresses), _MOST_ADDRESSES)
        condition = "it exists" if len(addresses) == 1 else "any of them exists"
        yield Finding(
            f"this removes {names}, which `prevent_destroy` protects: a plan fails if {condition}",
            Label(at, "removes an instance"),
            (Label(guard.header, "still in effect"),),
            "to destroy it, override `prevent_destroy` with false too; to keep it, take it out of "
            "the state first",
        )


def _removed_instances(change: KeyChange) -> Iterator[BlockInstance]:
    before = change.before.instances
    after = change.after.instances
    if before is None or after is None or change.after.module.unexpanded_caller:
        return
    for key, instance in before.items():
        # The engines move the only instance to `[0]` and back, unless `for_each` is involved.
        is_renamed = (key is None and 0 in after) or (key == 0 and None in after)
        if key not in after and not is_renamed:
            yield instance


class _Moves:
    """The names that `moved` blocks start from. They may keep an instance under another address."""

    def __init__(self) -> None:
        self._names: dict[Merge, set[str | int]] = {}

    def may_move(self, block: EvaluatedBlock) -> bool:
        call: ModuleCall | None = block.call
        names = [block.target.address.names[-1]]
        while call:
            if not self._names_in(call.merge).isdisjoint(names):
                return True
            names += call.path[-1:]
            call = call.parent
        return False

    def _names_in(self, merge: Merge) -> set[str | int]:
        if merge not in self._names:
            self._names[merge] = set(_names_in_moves(merge))
        return self._names[merge]


def _names_in_moves(merge: Merge) -> Iterator[str | int]:
    for file in merge.module.base_files:
        for item in file.items:
            if not isinstance(item, Block) or item.type != "moved":
                continue
            if start := item.argument("from"):
                for reference in references(start.expr):
                    yield from reference.steps


def _protected(
    removed: BlockInstance, merged: ModuleCall, moves: _Moves
) -> Iterator[BlockInstance]:
    """What goes with an instance of the base and is protected in `merged`, its merged module."""
    target = removed.target
    if merged.merge is not removed.block.call.merge:
        return  # The override swaps the module, and what is no longer declared is not protected.
    if target.address.type == "resource":
        is_destroyed = flag_value(target.argument("lifecycle.destroy"), default=True)
        if target.flag(_PREVENT_DESTROY) and is_destroyed and not moves.may_move(removed.block):
            yield removed
    elif target.address.type == "module":
        old_child = removed.block.child
        new_child = merged.child(target)
        if not (isinstance(old_child, ModuleCall) and isinstance(new_child, ModuleCall)):
            return
        module = removed.enter(old_child)
        for inner in old_child.merge.targets.values():
            if inner.address.type == "module" or inner.flag(_PREVENT_DESTROY):
                for instance in (module.block(inner).instances or {}).values():
                    yield from _protected(instance, new_child, moves)


@check("unknown-instances", Severity.WARNING, needs_values=True)
def unknown_instances(analysis: Analysis) -> Iterator[Finding]:
    """An override makes `count` or the keys of `for_each` depend on what only an apply can tell.

    A plan fails until that other resource exists, and again whenever it is replaced.

    main.tf:
        resource "aws_subnet" "private" { count = 2 }
        resource "aws_route_table_association" "private" { for_each = toset(["s-1", "s-2"]) }
    override.tf:
        resource "aws_route_table_association" "private" {
          for_each = toset(aws_subnet.private[*].id)
        }
    """
    awaited: dict[str, EvaluatedBlock | None] = {}
    for before, after, at in analysis.impact.key_changes:
        if after.instances is not None or after.expansion.failure or after.repetition is None:
            continue
        resource = _awaited_resource(after.expansion, awaited)
        was_awaited = before.instances is None and _awaited_resource(before.expansion, awaited)
        if resource is None or was_awaited:
            continue
        argument = after.repetition.argument
        help = "derive it from values that the configuration sets"
        if after.repetition.slot == meta_arguments.FOR_EACH:
            help = "use a map with fixed keys, and keep what is unknown in its values"
        also = () if argument.header == at else (Label(argument.header, "a first plan fails here"),)
        yield Finding(
            f"the `{argument.name}` of `{after.name}` is now known only after apply, so a plan "
            f"fails until `{resource.name}` exists",
            Label(at),
            also,
            help,
        )


def _awaited_resource(
    start: EvaluatedSetting, answers: dict[str, EvaluatedBlock | None]
) -> EvaluatedBlock | None:
    """The resource whose computed attribute makes a value unknown, if that is why it is."""
    # An unknown carries the reason of its source, which tells that source from all else it read.
    reason = start.value.reason
    if reason not in answers:
        answers[reason] = _resource_with_reason(start, reason)
    return answers[reason]


def _resource_with_reason(start: EvaluatedSetting, reason: str) -> EvaluatedBlock | None:
    pending = [start]
    seen = {start}
    while pending:
        setting = pending.pop()
        is_computed = setting.slot == meta_arguments.COMPUTED and setting.block.type == "resource"
        if is_computed and setting.value.reason == reason:
            return setting.block
        for used, _ in setting.reads:
            if used not in seen and used.value.reason:
                seen.add(used)
                pending.append(used)
    return None
