"""Objects that a plan would destroy in spite of a guard, or could not destroy at all."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from tfoverride.checks.definition import Finding, Sides, check, declaration, in_gone_text
from tfoverride.compare.effects import Action, InstanceEffect
from tfoverride.diagnostics import Label, Severity
from tfoverride.evaluate.calls import ModuleCall
from tfoverride.evaluate.evaluation import Evaluation, UnknownInstances
from tfoverride.evaluate.loose import loose_value
from tfoverride.facts.lifecycle import lifecycle_of
from tfoverride.facts.moves import AnyKey, InstancePath
from tfoverride.facts.providers import ProviderInUse, has_configuration, provider_of
from tfoverride.merge.model import Target
from tfoverride.records import replace
from tfoverride.source import Source, Span
from tfoverride.syntax.body import Argument
from tfoverride.syntax.tree import Index
from tfoverride.syntax.walk import walk
from tfoverride.values.types import BOOL, STRING
from tfoverride.wording import listing

_MOST_ADDRESSES = 3


def _guard(side: Evaluation, call: ModuleCall, target: Target) -> Argument | None:
    """Its `prevent_destroy`, if that is surely true. OpenTofu lets a variable decide."""
    guard = target.argument("lifecycle.prevent_destroy", side.side)
    if guard is None or not lifecycle_of(target, side.side).destroys:
        return None
    value = loose_value(side, guard.expr, side.representative(call).block(target).representative)
    return guard if value.type in (BOOL, STRING) and value.data in (True, "true", "1") else None


def _objects(sides: Sides, action: Action) -> Iterator[InstanceEffect]:
    pending = [each for each in sides.effects if each.action is action and not each.moved_to]
    for effect in pending:
        if effect.path[-1][0].type == "resource":
            yield effect
        # A call with unknown instances has one effect, which stands for all that is in it.
        elif effect.path[-1][0].type == "module" and (
            call := sides.old.call(tuple(address.names[0] for address, _ in effect.path))
        ):
            for block in (*call.merge.of_type("resource"), *call.merge.of_type("module")):
                path = (*effect.path, (block.address, None))
                address = f"{effect.address}.{block.address.reference}"
                pending.append(replace(effect, path=path, address=address))


def _names(effects: list[InstanceEffect]) -> str:
    return listing((f"`{effect.address}`" for effect in effects), _MOST_ADDRESSES)


@check("protected-instance", Severity.WARNING)
def protected_instance(sides: Sides) -> Iterator[Finding]:
    """An override or a change removes or replaces an instance that `prevent_destroy` protects.

    If that instance exists, every plan fails. That also holds inside a module whose call loses
    an instance. An instance that a `moved` block keeps is left alone. One that only may be replaced
    gets a note.

    The guard is no help if its block goes too, as in a rename with no `moved` block: the plan then
    destroys the object. That is reported as well, unless a `removed` block names it.

    main.tf:
        resource "aws_db_instance" "main" {
          count = 1
          lifecycle { prevent_destroy = true }
        }
    override.tf:
        resource "aws_db_instance" "main" { count = 0 }
    """
    refused: dict[tuple[Action, Span | None, Argument], list[InstanceEffect]] = {}
    unguarded: dict[Argument, list[InstanceEffect]] = {}
    for effect in (*_objects(sides, Action.REMOVED), *_objects(sides, Action.REPLACED)):
        is_removed = effect.action is Action.REMOVED
        path = sides.new.moves.destination(effect.path) if is_removed else effect.path
        if now := declaration(sides.new, path):
            if guard := _guard(sides.new, *now):
                refused.setdefault((effect.action, effect.cause_at, guard), []).append(effect)
            continue
        was = declaration(sides.old, effect.path)
        if was and (guard := _guard(sides.old, *was)) and not sides.new.moves.removal_of(path):
            unguarded.setdefault(guard, []).append(effect)
    for (action, cause, guard), effects in refused.items():
        yield _refused(sides, action, cause, guard, effects)
    for guard, effects in unguarded.items():
        yield Finding(
            f"`prevent_destroy` goes with its block, so a plan destroys {_names(effects)} "
            "without a word",
            _label(sides, effects[0].cause_at or guard.header, "takes the block away"),
            help="to keep it, add a `moved` or `removed` block; a `removed` block with "
            "`destroy = true` says that you mean it",
        )


@check("protected-instance", Severity.NOTE)
def protected_instance_in_doubt(sides: Sides) -> Iterator[Finding]:
    doubts: dict[tuple[Span, Argument], list[InstanceEffect]] = {}
    for effect in (*_objects(sides, Action.CHANGED), *_objects(sides, Action.MOVED)):
        now = declaration(sides.new, effect.path)
        if effect.may_be_forced_by and now and (guard := _guard(sides.new, *now)):
            doubts.setdefault((effect.cause_at or effect.at, guard), []).append(effect)
    for (cause, guard), effects in doubts.items():
        paths = dict.fromkeys(path for each in effects for path in each.may_be_forced_by)
        yield Finding(
            f"this may replace {_names(effects)}, which `prevent_destroy` protects: if so, a plan "
            "fails",
            _label(sides, cause, "may replace an instance"),
            (Label(guard.header, "still in effect"),),
            f"run a plan to see what a change of {listing(paths)} does",
        )


def _label(sides: Sides, span: Span, message: str) -> Label:
    """Text that only the old revision has is shown by the line that has taken its place."""
    was = span.in_file.source
    now = {source.path: source for source in _sources(sides.new)}
    if was not in _sources(sides.old) or was in _sources(sides.new):
        return Label(span, message)
    source = now.get(was.path)
    if source is None or not source.text.strip():
        return in_gone_text(was.path)
    old_lines = was.text.split("\n")  # not secret: only a line's number comes of it
    lines = source.text.rstrip().split("\n")  # not secret: likewise
    line = span.in_file.line - 1
    steps = SequenceMatcher(None, old_lines, lines).get_opcodes()
    kind, old_start, _, start, _ = next(step for step in steps if line < step[2])
    line = start + line - old_start if kind == "equal" else start
    at = source.line_span(min(line + 1, len(lines)))
    side = "below" if line >= len(lines) else "above" if kind == "delete" else "at"
    return Label(replace(at, end=at.start), f"an edit {side} this line {message}")


def _sources(side: Evaluation) -> list[Source]:
    return [file.source for merge in side.context.project.merges for file in merge.module.files]


def _refused(
    sides: Sides, action: Action, cause: Span | None, guard: Argument, effects: list[InstanceEffect]
) -> Finding:
    verb = "removes" if action is Action.REMOVED else "replaces"
    condition = "it exists" if len(effects) == 1 else "any of them exists"
    reasons = dict.fromkeys(name for each in effects for name in each.forced_by + each.triggered_by)
    help = "to destroy it, set `prevent_destroy` to false too; to keep it, "
    help += f"leave {listing(reasons)} alone" if reasons else "take it out of the state first"
    in_effect = Label(guard.header, "still in effect")
    return Finding(
        f"this {verb} {_names(effects)}, which `prevent_destroy` protects: a plan fails if "
        f"{condition}",
        _label(sides, cause, f"{verb} an instance") if cause else in_effect,
        (in_effect,) if cause else (),
        help,
    )


def _lost_key(sides: Sides, used: ProviderInUse[ModuleCall], path: InstancePath) -> str | None:
    """The key of the provider instance that an old object had, if the new side surely lacks it."""
    if not (used.block and used.through and used.through[-1].has_key):
        return None
    # The resource, or the call that leads to it, picks the key in the provider's own module.
    user = sides.old.instance_at(path[: len(used.call.path) + 1])
    name = "provider" if len(path) == len(used.call.path) + 1 else "providers"
    argument = user.target.argument(name) if user else None
    kept = sides.new.instances(used.call.path, used.block.address)
    if argument is None or isinstance(kept, UnknownInstances):
        return None
    for expr in walk(argument.expr):
        if isinstance(expr, Index) and expr.span == used.through[-1].span:
            key = loose_value(sides.old, expr.key, user)
            is_plain = isinstance(key.data, str) and not key.marks
            return key.data if is_plain and all(each.key != key.data for each in kept) else None
    return None


@check("provider-removed", Severity.ERROR)
def provider_removed(sides: Sides) -> Iterator[Finding]:
    """A change removes a provider configuration together with the objects that it manages.

    The engines need that configuration to destroy or forget them, so a plan fails if any exists.
    That holds for an alias, for a child module's own provider block, and for a key of a provider's
    `for_each` in OpenTofu. It is reported with `--since`, and by the hooks.

    HEAD:main.tf:
        provider "aws" { alias = "west" }
        resource "aws_vpc" "spare" { provider = aws.west }
    main.tf:
        locals { regions = 1 }
    """
    orphans: dict[tuple[str, Target], list[InstanceEffect]] = {}
    for effect in _objects(sides, Action.REMOVED) if sides.is_change else ():
        if any(key is AnyKey.ANY for _, key in effect.path):
            continue  # It may have no instance.
        was = declaration(sides.old, effect.path)
        used = provider_of(*was, sides.old.side) if was else None
        if used is None or used.block is None:
            continue
        name = f"{used.call.prefix}{used.block.address}"
        now = sides.new.call(used.call.path)
        if now and has_configuration(now, used.key, sides.new.side):
            if (key := _lost_key(sides, used, effect.path)) is not None:
                orphans.setdefault((f'{name}["{key}"]', used.block), []).append(effect)
        # A block that is still declared says itself which configuration it uses.
        elif not declaration(sides.new, sides.new.moves.destination(effect.path)):
            orphans.setdefault((name, used.block), []).append(effect)
    for (name, block), effects in orphans.items():
        yield Finding(
            f"Provider configuration not present: this change removes `{name}`, "
            f"which a plan needs in order to destroy {_names(effects)}",
            _label(sides, effects[0].cause_at or block.first_block.header, "removes it"),
            help="remove the objects first, and their provider in a later change",
        )
