"""`moved`, `removed` and `import` blocks that do not fit what is declared, or each other."""

from collections.abc import Iterator
from enum import Enum, auto
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TypeAlias

from tfoverride.checks.definition import MOST_LABELS, Finding, Sides, check, declaration
from tfoverride.compare.missing_inputs import is_unset_variable
from tfoverride.diagnostics import Label, Severity
from tfoverride.engines import TERRAFORM
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.evaluation import Evaluation, UnknownInstances
from tfoverride.evaluate.instances import EvaluatedBlock, ModuleInstance, upstream
from tfoverride.evaluate.loose import import_targets, imported
from tfoverride.facts.moves import AnyKey, InstancePath, Key, Move, statements_in
from tfoverride.records import Record, replace
from tfoverride.syntax.body import Block
from tfoverride.wording import did_you_mean


class _Presence(Enum):
    """What one side has at an address."""

    DECLARED = auto()
    NO_BLOCK = auto()
    NO_INSTANCE = auto()
    UNKNOWN = auto()


class _Found(Record):
    """How a search for an address ends, and the blocks that it has gone through."""

    presence: _Presence
    blocks: list[EvaluatedBlock]

    @property
    def is_missing(self) -> bool:
        return self.presence in (_Presence.NO_BLOCK, _Presence.NO_INSTANCE)

    @property
    def rests_on_defaults(self) -> bool:
        """Whether a variable file that this run was not given could change the instances."""
        expansions = (block.expansion for block in self.blocks if block.repetition)
        return any(map(is_unset_variable, upstream(*expansions)))

    @property
    def labels(self) -> tuple[Label, ...]:
        """On the last block, and on the nearest override that decides its instances."""
        if self.presence is _Presence.NO_BLOCK:
            return ()
        block = self.blocks[-1]
        if block.repetition is None:
            return (Label(block.target.first_block.header, "declared here"),)
        labels = [Label(block.repetition.argument.header, "this decides the instances")]
        for setting in upstream(block.expansion):
            if setting.block.type in ("variable", "locals") and setting.block.target.layers:
                override = setting.block.target.overrides[-1]
                return (*labels, Label(override.header, "this override causes it"))
        return tuple(labels)


def _find(side: Evaluation, path: InstancePath, any_key: bool = False) -> _Found:
    """With `any_key`, the last block counts as declared whatever its instances are."""
    module: ModuleInstance | None = side.root_instance
    blocks: list[EvaluatedBlock] = []
    for address, key in path:
        if module is None:
            return _Found(_Presence.UNKNOWN, blocks)
        block = module.find(address)
        if block is None:
            return _Found(_Presence.NO_BLOCK, blocks)
        blocks.append(block)
        if any_key and len(blocks) == len(path):
            break
        if not _fits(block, key):
            return _Found(_Presence.NO_INSTANCE, blocks)
        if block.instances is None or key is AnyKey.ANY:
            return _Found(_Presence.UNKNOWN, blocks)
        if key not in block.instances:
            return _Found(_Presence.NO_INSTANCE, blocks)
        module = block.instances[key].entered
    return _Found(_Presence.DECLARED, blocks)


def _fits(block: EvaluatedBlock, key: Key) -> bool:
    """Whether an address has a key if and only if the block's instances do."""
    has_keys = block.repetition is not None and block.repetition.slot != meta_arguments.ENABLED
    return has_keys == (key is not None)


def _end(block: Block, name: str) -> Label:
    argument = block.argument(name)
    assert argument
    return Label(argument.expr.span)


class _PlacedMove(Record):
    """A `moved` block in the module instance at `module`. Its ends are those that the root sees."""

    move: Move
    module: InstancePath
    start: InstancePath
    end: InstancePath
    # The old side's module does not have it.
    is_new: bool


# A message, its help, and the moves that contradict each other.
_Conflict: TypeAlias = tuple[str, str, list[_PlacedMove]]


def _moves(sides: Sides) -> Iterator[_PlacedMove]:
    for call in sides.new.root.descendants():
        moves = statements_in(call.merge).moves
        if not moves:
            continue
        prefixes: list[InstancePath] = [()]
        if call.target:
            callers = sides.new.instances(call.path[:-1], call.target.address)
            prefixes = [] if isinstance(callers, UnknownInstances) else [c.path for c in callers]
        old_call = sides.old.call(call.path)
        old_moves = statements_in(old_call.merge).moves if old_call else []
        had = {(move.start, move.end) for move in old_moves}
        for prefix in prefixes:
            for move in moves:
                is_new = (move.start, move.end) not in had
                yield _PlacedMove(move, prefix, prefix + move.start, prefix + move.end, is_new)


@check("moved-still-declared", Severity.ERROR)
def moved_still_declared(sides: Sides) -> Iterator[Finding]:
    """A `moved` block starts at an address that is still declared, so every plan fails.

    `validate` does not notice. It is reported if an override or, with `--since`, the change brings
    it about.

    main.tf:
        resource "terraform_data" "route" { for_each = toset(["web"]) }
        moved {
          from = terraform_data.route["intra"]
          to   = terraform_data.route["web"]
        }
    override.tf:
        resource "terraform_data" "route" { for_each = toset(["web", "intra"]) }
    """
    for placed in _moves(sides):
        move = placed.move
        now = _find(sides.new, placed.start, move.is_whole_block)
        if now.presence is not _Presence.DECLARED:
            continue
        was = _find(sides.old, placed.start, move.is_whole_block)
        if was.is_missing or (placed.is_new and not now.rests_on_defaults):
            instance = sides.new.instance_at(placed.start)
            name = instance.address if instance else now.blocks[-1].name
            yield Finding(
                f"Moved object still exists: this block moves `{name}`, which is still declared",
                _end(move.block, "from"),
                now.labels,
                "a move cannot start at a declared address; to reuse keys, rename the block too",
            )


@check("moved-conflict", Severity.ERROR)
def moved_conflict(sides: Sides) -> Iterator[Finding]:
    """`moved` blocks contradict each other, so every plan fails.

    Two of them start or end at one address, or they lead back to where they start. `validate` does
    not notice. It is reported if an override or, with `--since`, the change brings it about. A
    cycle through both a whole block and one of its instances is not found.

    HEAD:main.tf:
        resource "terraform_data" "blue" {}
        resource "terraform_data" "green" {}
    main.tf:
        resource "terraform_data" "app" {}
        moved {
          from = terraform_data.blue
          to   = terraform_data.app
        }
        moved {
          from = terraform_data.green
          to   = terraform_data.app
        }
    """
    moves = list(_moves(sides))
    for message, help, involved in (*_ambiguous(moves), *_cycle(moves)):
        if blamed := next((each for each in involved if _is_brought(sides, each)), None):
            others = [each.move.block for each in involved if each is not blamed]
            also = tuple(Label(block.header, "with this one") for block in others[:MOST_LABELS])
            yield Finding(message, Label(blamed.move.block.header), also, help)


def _ambiguous(moves: list[_PlacedMove]) -> Iterator[_Conflict]:
    # To the engines, a whole block is another address than its instance with no key.
    first_from: dict[tuple[InstancePath, bool], _PlacedMove] = {}
    first_to: dict[tuple[InstancePath, bool], _PlacedMove] = {}
    for placed in moves:
        first = first_from.setdefault((placed.start, placed.move.is_whole_block), placed)
        if first.end != placed.end:
            message = "Ambiguous move statements: two `moved` blocks start at one address"
            yield message, "an object can go to only one place; keep one", [placed, first]
        first = first_to.setdefault((placed.end, placed.move.is_whole_block), placed)
        if first.start != placed.start:
            message = "Ambiguous move statements: two `moved` blocks end at one address"
            help = "keep one; if one object has had both addresses, move the older to the newer"
            yield message, help, [placed, first]


def _cycle(moves: list[_PlacedMove]) -> Iterator[_Conflict]:
    starts = {placed.start for placed in moves}
    links = {(each.start, each.end): each for each in moves if each.end in starts}
    graph: TopologicalSorter[InstancePath] = TopologicalSorter()
    for start, end in links:
        graph.add(end, start)
    try:
        graph.prepare()
    except CycleError as cycle:
        message = "Cyclic dependency in move statements: this move leads back to where it starts"
        help = "to undo a move, delete its block; to swap two addresses, take new ones"
        yield message, help, [links[link] for link in pairwise(cycle.args[1])]


def _is_brought(sides: Sides, placed: _PlacedMove) -> bool:
    """Whether only the new side has this move. A module with no instance has none."""
    if _find(sides.old, placed.module).is_missing:
        return True
    return placed.is_new and not _find(sides.new, placed.module).rests_on_defaults


@check("removed-still-declared", Severity.ERROR)
def removed_still_declared(sides: Sides) -> Iterator[Finding]:
    """A `removed` block names a resource or a module that is still declared, so every plan fails.

    That holds even if it has no instance. It is reported if an override or, with `--since`, the
    change brings it about.

    HEAD:main.tf:
        resource "terraform_data" "legacy" {}
    main.tf:
        resource "terraform_data" "legacy" { count = 0 }
        removed {
          from = terraform_data.legacy
          lifecycle { destroy = false }
        }
    """
    for call in sides.new.root.descendants():
        for addresses, removal in statements_in(call.merge).removals.items():
            path = tuple((address, None) for address in addresses)
            now = declaration(sides.new, path, call.path)
            old_call = sides.old.call(call.path)
            had_removal = old_call and addresses in statements_in(old_call.merge).removals
            if now and not (had_removal and declaration(sides.old, path, call.path)):
                _, target = now
                yield Finding(
                    f"Removed {target.address.type} still exists: `{target.address.reference}` is "
                    "still declared",
                    _end(removal.block, "from"),
                    (Label(target.first_block.header, "declared here"),),
                    "delete its block, or else the `removed` block",
                )


@check("moved-to-nowhere", Severity.WARNING)
def moved_to_nowhere(sides: Sides) -> Iterator[Finding]:
    """A new `moved` block ends at an address that is not declared, so the object is destroyed.

    It is reported with `--since`, and by the hooks.

    HEAD:main.tf:
        resource "terraform_data" "legacy" {}
    main.tf:
        resource "terraform_data" "gateway" {}
        moved {
          from = terraform_data.legacy
          to   = terraform_data.gatewy
        }
    """
    for placed in _moves(sides) if sides.is_change else ():
        if not placed.is_new or sides.new.moves.removal_of(placed.end):
            continue
        chain = sides.new.moves.chain(placed.end)
        end = chain[-1][1] if chain else placed.end
        now = _find(sides.new, end, placed.move.is_whole_block)
        # `count = var.on ? 1 : 0` leaves both ends of many a move without an instance.
        had_object = _find(sides.old, placed.start).presence is _Presence.DECLARED
        if now.presence is _Presence.NO_BLOCK or (now.is_missing and had_object):
            yield _dangling(sides, placed.move, end, now)


def _dangling(sides: Sides, move: Move, end: InstancePath, now: _Found) -> Finding:
    help = "correct `to`; to destroy the object, leave this block out"
    if now.presence is _Presence.NO_BLOCK:
        address, _ = end[len(now.blocks)]
        call = sides.new.call(tuple(each.names[0] for each, _ in end[: len(now.blocks)]))
        declared = call.merge.references_by_type.get(address.type, []) if call else []
        help = did_you_mean(address.reference, declared, help)
        target = f"`{address.reference}`, which is not declared"
    else:
        target = f"an instance that `{now.blocks[-1].name}` does not have"
    message = f"this `moved` block saves nothing: it ends at {target}, so the object is destroyed"
    return Finding(message, _end(move.block, "to"), now.labels, help)


@check("import-target", Severity.ERROR)
def import_target(sides: Sides) -> Iterator[Finding]:
    """An `import` block names an instance that is not declared, so a plan fails.

    It is reported if an override or, with `--since`, the change brings it about. Terraform passes
    over an import whose object is in the state already. So there it is only a warning if the
    instance was declared before, and the address still has the form that its block asks for.

    main.tf:
        resource "terraform_data" "db" {}
        import {
          to = terraform_data.db
          id = "existing"
        }
    override.tf:
        resource "terraform_data" "db" { count = 1 }
    """
    return (finding for finding, is_sure in _unfit_imports(sides) if is_sure)


@check("import-target", Severity.WARNING)
def import_target_unless_imported(sides: Sides) -> Iterator[Finding]:
    for finding, is_sure in _unfit_imports(sides):
        if not is_sure:
            yield replace(finding, message=f"{finding.message}, unless it is imported already")


def _unfit_imports(sides: Sides) -> Iterator[tuple[Finding, bool]]:
    """Each finding, and whether a plan fails whatever the state holds."""
    had = imported(sides.old.root_instance)
    for statement in statements_in(sides.new.root.merge).imports:
        for path in import_targets(sides.new.root_instance, statement):
            now = _find(sides.new, path)
            if not now.is_missing:
                continue
            was = _find(sides.old, path)
            existed = was.presence is _Presence.DECLARED
            if not (existed or (path not in had and not now.rests_on_defaults)):
                continue
            if now.presence is _Presence.NO_BLOCK:
                address, _ = path[len(now.blocks)]
                problem = f"`{address.reference}` is not declared"
                is_malformed = True
            else:
                problem = f"`{now.blocks[-1].name}` has no such instance"
                is_resource = len(now.blocks) == len(path)
                is_malformed = is_resource and not _fits(now.blocks[-1], path[-1][1])
            may_pass = existed and not is_malformed and sides.new.context.engine is TERRAFORM
            finding = Finding(
                f"the target of this `import` does not exist: {problem}, so a plan fails",
                _end(statement.block, "to"),
                now.labels,
                "correct `to`, or remove the `import` block if its object is imported",
            )
            yield finding, not may_pass
            break
