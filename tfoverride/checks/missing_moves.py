"""Objects that a plan would destroy and create again only because their address changes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import TypeAlias

from tfoverride.checks.definition import Finding, Sides, check, identity_of_arguments
from tfoverride.compare.effects import Action
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.instances import BlockInstance, EvaluatedBlock, ModuleInstance
from tfoverride.facts.moves import InstancePath, without_keys
from tfoverride.merge.model import Merge
from tfoverride.merge.sources import module_source
from tfoverride.values.identity import Difference, difference, identity_of
from tfoverride.values.types import PRIMITIVES
from tfoverride.wording import listing

# A rename often changes these too, and they force no replacement.
_LABELS = ("tags", "labels")
_MOST_ADDRESSES = 3
_DESTROYS = (Action.REMOVED, Action.REPLACED)

# For an old instance, the new one that its object could become.
_Pairs: TypeAlias = dict[BlockInstance, BlockInstance]


@check("missing-move", Severity.NOTE)
def missing_move(sides: Sides) -> Iterator[Finding]:
    """An instance goes, and its like comes under another address. A `moved` block would keep it.

    That happens in a rename, when `count` is turned into `for_each`, and when keys change. The
    note has the blocks, ready to paste. Two instances are alike if they have one type and the same
    known arguments, apart from `tags` and `labels`. Where likes move to another module, the only
    instance of a type goes with them, unless a string, number or bool of it differs.

    When a list shifts under `count`, the engines cannot move its objects within the block, since
    the old positions are still in use. The blocks then move them to a block with a new name.

    HEAD:main.tf:
        resource "aws_s3_bucket" "archive" { bucket = "example-archive" }
    main.tf:
        resource "aws_s3_bucket" "records" { bucket = "example-archive" }
    """
    by_block: dict[tuple[EvaluatedBlock, EvaluatedBlock], _Pairs] = {}
    for old, new in _with_their_callers(sides, _likes(sides)).items():
        by_block.setdefault((old.block, new.block), {})[old] = new
    for (old_block, new_block), pairs in by_block.items():
        is_in_use = any(
            sides.new.instance_at(old.path) or sides.old.instance_at(new.path)
            for old, new in pairs.items()
        )
        if not is_in_use:
            yield from _renamed(sides, old_block, new_block, pairs)
        elif old_block.unexpanded.path == new_block.unexpanded.path:
            yield _shifted(sides, old_block, new_block, pairs)


def _likes(sides: Sides) -> _Pairs:
    """The surest pairs are made first. Identical instances are paired in their order."""
    gone, come = _candidates(sides)
    pairs: _Pairs = {}
    for likeness in (_all_arguments, _known_arguments_and_keys, _known_arguments):
        if not (gone and come):
            break
        news = _grouped(come, likeness)
        for key, olds in _grouped(gone, likeness).items():
            if likeness is _all_arguments or len(olds) == len(news.get(key, [])) == 1:
                pairs.update(zip(olds, news.get(key, []), strict=False))
        taken = set(pairs.values())
        gone = [each for each in gone if each not in pairs]
        come = [each for each in come if each not in taken]
    pairs = {old: new for old, new in pairs.items() if old.path != new.path}
    return pairs | _companions(pairs, gone, come)


def _companions(pairs: _Pairs, gone: list[BlockInstance], come: list[BlockInstance]) -> _Pairs:
    """Where objects move to another module, the only one of a type on each side goes with them.

    That module often spells out defaults, so only a plain argument that differs tells them apart.
    """
    homes: dict[ModuleInstance, set[ModuleInstance]] = {}
    for old, new in pairs.items():
        if old.path[:-1] != new.path[:-1]:
            homes.setdefault(old.module, set()).add(new.module)
    news = _grouped(come, lambda instance: instance.module)
    found = {}
    for (kind, _), (old, *others) in _grouped(gone, lambda instance: instance.module).items():
        likes = [new for home in homes.get(old.module, ()) for new in news.get((kind, home), [])]
        if not others and len(likes) == 1 and not _conflict(old, likes[0]):
            found[old] = likes[0]
    claims = Counter(found.values())
    return {old: new for old, new in found.items() if claims[new] == 1}


def _conflict(old: BlockInstance, new: BlockInstance) -> bool:
    now = new.arguments
    return any(
        name in now and not now[name].is_null and difference(was, now[name]) is Difference.CERTAIN
        for name, was in old.arguments.items()
        if was.type.kind in PRIMITIVES and not was.is_null
    )


def _grouped(
    instances: list[BlockInstance], trait: Callable[[BlockInstance], Hashable]
) -> dict[tuple[str | None, Hashable], list[BlockInstance]]:
    groups: dict[tuple[str | None, Hashable], list[BlockInstance]] = {}
    for instance in instances:
        groups.setdefault((_kind(instance), trait(instance)), []).append(instance)
    return groups


def _candidates(sides: Sides) -> tuple[list[BlockInstance], list[BlockInstance]]:
    """The instances that go and those that come. One that a shifted list changes is both."""
    effects = [each for each in sides.effects if each.path[-1][0].type in ("resource", "module")]
    losing = {each.block for each in effects if each.action in _DESTROYS}
    gone = []
    come = []
    for effect in effects if losing else ():
        has_position = any(type(key) is int for _, key in effect.path)
        is_changed = effect.action in (Action.CHANGED, Action.REPLACED)
        may_shift = is_changed and has_position and effect.block in losing
        if may_shift or effect.action is Action.ADDED:
            come.append(sides.new.instance_at(effect.path))
        # A statement about an object shows that its fate is meant.
        if (may_shift or effect.action is Action.REMOVED) and not _has_statement(
            sides, effect.path
        ):
            gone.append(sides.old.instance_at(effect.path))
    olds = list(filter(None, gone))
    # To compare an instance takes all its arguments, so one with no like is left out.
    kinds = set(map(_kind, olds))
    return olds, [each for each in come if each and _kind(each) in kinds]


def _has_statement(sides: Sides, path: InstancePath) -> bool:
    return bool(sides.new.moves.chain(path) or sides.new.moves.removal_of(path))


def _kind(instance: BlockInstance) -> str | None:
    """The type of a resource, or the source of a module that cannot be read."""
    if instance.block.type == "module":
        return module_source(instance.target, instance.context.side)
    return instance.target.address.names[0]


def _all_arguments(instance: BlockInstance) -> Hashable:
    return identity_of_arguments(instance.arguments)


def _known_arguments(instance: BlockInstance) -> Hashable:
    """An unknown argument may be the `id` of another object that is renamed."""
    return frozenset(
        (name, value.is_wholly_known and identity_of(value).digest)
        for name, value in instance.arguments.items()
        if not value.is_null and name not in _LABELS
    )


def _known_arguments_and_keys(instance: BlockInstance) -> Hashable:
    inside = tuple(key for _, key in instance.path if key is not None)
    return _known_arguments(instance), inside


def _with_their_callers(sides: Sides, pairs: _Pairs) -> _Pairs:
    """Where all that moves out of one module instance goes into one other, that is the move."""
    widened: _Pairs = {}
    by_caller: dict[BlockInstance, _Pairs] = {}
    for old, new in pairs.items():
        if old.module.caller:
            by_caller.setdefault(old.module.caller, {})[old] = new
        else:
            widened[old] = new
    callers: _Pairs = {}
    for old_caller, inside in by_caller.items():
        new_caller, *others = {new.module.caller for new in inside.values()}
        is_alike = all(old.path[-1] == new.path[-1] for old, new in inside.items())
        if new_caller and is_alike and not others and _may_become(sides, old_caller, new_caller):
            callers[old_caller] = new_caller
        else:
            widened |= inside
    return widened | (_with_their_callers(sides, callers) if callers else {})


def _may_become(sides: Sides, old: BlockInstance, new: BlockInstance) -> bool:
    is_free = not (sides.new.instance_at(old.path) or sides.old.instance_at(new.path))
    return is_free or (without_keys(old.path) == without_keys(new.path) and old.path != new.path)


def _renamed(
    sides: Sides, old: EvaluatedBlock, new: EvaluatedBlock, pairs: _Pairs
) -> Iterator[Finding]:
    moves = {was.address: now.address for was, now in pairs.items()}
    home = sides.new.root.merge
    call = sides.new.call(old.call.path)
    is_gone = call is None or old.target.address not in call.merge.targets
    # The engines move a whole block only to one that has no objects yet.
    old_home = sides.old.call(new.call.path)
    is_new = old_home is None or new.target.address not in old_home.merge.targets
    if is_gone and is_new and all(was.key == now.key for was, now in pairs.items()):
        start, end = old.target.address.reference, new.target.address.reference
        moves = {old.module.prefix + start: new.module.prefix + end}
        # A rename inside a module of one's own belongs there, where it holds for every call.
        if call is new.call and not new.context.project.is_installed(call.merge):
            moves = {start: end}
            home = call.merge
    if any("[*]" in address for pair in moves.items() for address in pair):
        return
    names = listing((f"`{each}`" for each in moves), _MOST_ADDRESSES)
    yield Finding(
        f"a plan destroys {names}, and creates the like under a new address",
        Label(new.target.first_block.header, "the new address"),
        help=f"to keep what exists, add this to an ordinary file {_in(home)}",
        paste=_moved_blocks(moves),
    )


def _shifted(sides: Sides, old: EvaluatedBlock, new: EvaluatedBlock, pairs: _Pairs) -> Finding:
    name = f"{new.target.address.reference}_v2"
    taken = {each.key for each in pairs.values()}
    moves = {}
    for key, was in (old.instances or {}).items():
        now = pairs.get(was) or (None if key in taken else new.instance(key))
        if now:
            moves[was.address] = new.module.prefix + name + now.suffix
    was, now = next(iter(pairs.items()))
    return Finding(
        f"the instances of `{new.name}` shift, so a plan makes objects again or rewrites them: "
        f"what was {was.suffix} is now {now.suffix}",
        Label(new.target.first_block.header, "its instances go by position"),
        help="no `moved` block can shift them in place; use `for_each`, or rename the block to "
        f"`{name}` and add this to a file {_in(sides.new.root.merge)}",
        paste=_moved_blocks(moves),
    )


def _in(merge: Merge) -> str:
    return "in this directory" if merge.module.name == "." else f"in {merge.module.name}/"


def _moved_blocks(moves: dict[str, str]) -> str:
    blocks = (f"moved {{\n  from = {old}\n  to   = {new}\n}}" for old, new in moves.items())
    return "\n\n".join(blocks)
