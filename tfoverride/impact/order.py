"""Generated blocks that an override puts in another order."""

from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tfoverride.diagnostics import Label
from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import EvaluatedSetting, ModuleInstance, Trace
from tfoverride.evaluate.nested_blocks import DynamicLoop, NestedBlock
from tfoverride.evaluate.references import named_block
from tfoverride.evaluate.resolve import Resolver
from tfoverride.impact.causes import Causes
from tfoverride.lang.expressions import EvalError, LimitExceeded, evaluate
from tfoverride.lang.references import references
from tfoverride.lang.scope import Scope
from tfoverride.merge.slots import Slot
from tfoverride.source import Span
from tfoverride.syntax import tree
from tfoverride.syntax.walk import traversal, unwrap
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import MAPPINGS, PRIMITIVES, STRING
from tfoverride.values.value import Value, identity

_ITERATE = "iterate over the list itself, since `dynamic` takes a list and keeps its order"
_PAD = 'iterate over the list itself, or pad the keys with `format("%04d", i)`'
_ACCEPT = "restore the order, or accept the new one with `# tfoverride:ignore block-order`"
_NAME_LIKE = ("name", "filename", "id", "key")
_MOST_HOPS = 20

_Pick = Callable[[NestedBlock], Value | None]


class Reordering(NamedTuple):
    """`before` and `after` have one label for each block of the type `name`."""

    block: str
    name: str
    before: list[Value]
    after: list[Value]
    cause: str
    fix: str
    at: Span
    also: tuple[Label, ...]


def reorderings(
    old: EvaluatedSetting | None, new: EvaluatedSetting, causes: Causes
) -> Iterator[Reordering]:
    if old and not old.value.is_known:
        return
    for path, after in new.groups.items():
        before = old.groups.get(path, []) if old else []
        loop = _last_loop(after) or _last_loop(before)
        if loop is None or len(after) < 2:
            continue
        was, now = _Source(before, old or new), _Source(after, new)
        is_moved = not (was.is_plain_map and now.is_plain_map) and _is_moved(before, after)
        if not (is_moved or now.is_newly_shuffled(was)):
            continue
        entry = new.instance.block.target.entry(new.slot)
        owner = new if _last_loop(after) else old or new
        origins = (causes.of_reads(owner.reads[loop.reads]) or causes.of(new)).origins
        if entry and entry.layer:
            at = loop.argument.header if _last_loop(after) else entry.at
        elif origins:
            at = next(iter(origins.values()))
        else:
            continue
        base = _last_loop(before) or loop
        also = [Label(base.argument.header, "the blocks are generated here")]
        name = ".".join(step for step in path if isinstance(step, str))
        labels = _labels(before, after)
        related = tuple(label for label in also if label.span != at)
        yield Reordering(new.instance.block.name, name, *labels, *now.explain(was), at, related)


def _last_loop(group: list[NestedBlock]) -> DynamicLoop | None:
    return next((nested.loop for nested in reversed(group) if nested.loop), None)


class _Source:
    """How the last `dynamic` block of a group orders its blocks."""

    def __init__(self, group: list[NestedBlock], setting: EvaluatedSetting) -> None:
        loop = _last_loop(group)
        kind = loop.collection.type.kind if loop else "static"
        self.kind = "map" if kind in MAPPINGS else kind
        self.keys = [nested.key for nested in group if nested.key and nested.loop is loop]
        is_sorted = self.kind in ("map", "set")
        self.listed = _listed_keys(loop, setting.block.module) if loop and is_sorted else None
        is_one_loop = len(self.keys) == len(group)
        # The keys alone order such a map, whatever becomes of its values.
        self.is_plain_map = self.kind == "map" and self.listed is None and is_one_loop

    @property
    def is_shuffled(self) -> bool:
        """Whether the blocks come out in another order than the list that they are made from."""
        return self.listed is not None and self.listed != [identity(key) for key in self.keys]

    @property
    def misplaced_numbers(self) -> tuple[Value, Value] | None:
        """Two neighbouring keys, such as "10" and "2", that are out of numeric order."""
        texts = [key.data if key.type is STRING else "" for key in self.keys]
        if all(text.isascii() and text.isdigit() and len(text) < 19 for text in texts):
            return next(((a, b) for a, b in pairwise(self.keys) if int(a.data) > int(b.data)), None)
        return None

    def is_newly_shuffled(self, was: "_Source") -> bool:
        # A base that uses a set, or is shuffled already, does not count on the list's order.
        if not self.is_shuffled or was.is_shuffled or self.kind == was.kind == "set":
            return False
        return len(was.keys) > 1 or self.misplaced_numbers is not None

    def explain(self, was: "_Source") -> tuple[str, str]:
        """The cause and the fix."""
        now = "is" if self.kind == was.kind else "is now"
        if self.kind == "set":
            return f"`for_each` {now} a set, which has its own order", _ITERATE
        if self.kind == "map" and (pair := self.misplaced_numbers):
            first, second = ("10", "2") if any(k.marks for k in pair) else (k.data for k in pair)
            return f'map keys sort as text, so key "{first}" sorts before "{second}"', _PAD
        if self.kind == "map" and (self.is_shuffled or self.listed is None):
            return f"`for_each` {now} a map, which is walked in the order of its keys", _ITERATE
        if self.kind == "static":
            return "the override writes the blocks out in another order", _ACCEPT
        if was.is_shuffled or was.kind == "set":
            return "the blocks now follow their list, where they were sorted before", _ACCEPT
        return "the list that `for_each` walks has another order", _ACCEPT


def _listed_keys(loop: DynamicLoop, module: ModuleInstance) -> list[Hashable] | None:
    """The keys of a map or set that is made from a list, in that list's order."""
    expr, scope = _definition(loop.argument.expr, loop.scope, module)
    try:
        if isinstance(expr, tree.Call) and expr.name == "toset" and len(expr.arguments) == 1:
            source = keys = evaluate(expr.arguments[0], scope)
            of = loop.collection.type.element
        elif isinstance(expr, tree.For) and expr.key:
            source, of = evaluate(expr.collection, scope), STRING
            names = expr.key_name, expr.value_name
            only_keys = tree.For(
                *expr.span, *names, expr.collection, None, expr.key, expr.condition, False
            )
            keys = evaluate(only_keys, scope)
        else:
            return None
        if source.type.kind not in ("list", "tuple") or keys.reason:
            return None
        return list(dict.fromkeys(identity(convert(key, of)) for key in keys.elements))
    except (EvalError, LimitExceeded, ConversionError):
        return None


def _definition(expr: tree.Expr, scope: Scope, module: ModuleInstance) -> tuple[tree.Expr, Scope]:
    """Follow locals and module inputs to the expression that builds the value."""
    side = module.context.side
    for _ in range(_MOST_HOPS):
        expr = unwrap(expr)
        steps = traversal(expr) or ()
        if len(steps) != 2 or steps[0] not in ("local", "var") or steps[0] in scope.bindings:
            break
        named = named_block(next(references(expr)))
        block = module.find(named[0]) if named else None
        instance = block and block.only if steps[0] == "local" else module.caller
        slot = meta_arguments.VALUE if steps[0] == "local" else Slot(steps[1:], is_meta=False)
        entry = instance.block.target.entry(slot, side) if instance else None
        if not (instance and entry and entry.argument) or instance.setting(slot).failure:
            break
        expr, module = entry.argument.expr, instance.block.module
        scope = Resolver(Trace(), module, instance).scope
    return expr, scope


def _attribute_picks(group: list[NestedBlock]) -> list[_Pick]:
    """One for each argument of the blocks, those that look like a name first."""

    def pick(name: str) -> _Pick:
        return lambda nested: nested.value.data.get(name)

    names = sorted(group[0].value.data, key=lambda n: not n.endswith(_NAME_LIKE))
    return [pick(name) for name in names]


def _positions(group: list[NestedBlock], pick: _Pick) -> dict[Hashable, int]:
    """Where each block is that `pick` tells from all the others."""
    found: dict[Hashable, list[int]] = {}
    for position, value in enumerate(map(pick, group)):
        if value and value.is_wholly_known and not value.is_null:
            found.setdefault(identity(value), []).append(position)
    return {key: places[0] for key, places in found.items() if len(places) == 1}


def _is_moved(before: list[NestedBlock], after: list[NestedBlock]) -> bool:
    """Whether blocks that both sides have change places, by the evidence that pairs the most."""

    def pairing(pick: _Pick) -> list[int]:
        old = _positions(before, pick)
        return [old[key] for key in _positions(after, pick) if key in old]

    whole = max(pairing(lambda n: n.element), pairing(lambda n: n.value), key=len)
    partial = [pairing(pick) for pick in _attribute_picks(after)]
    most = max(map(len, partial), default=0)
    best = [whole] if len(whole) >= most else [found for found in partial if len(found) == most]
    return all(found != sorted(found) for found in best)


def _labels(before: list[NestedBlock], after: list[NestedBlock]) -> tuple[list[Value], list[Value]]:
    def tells_apart(pick: _Pick, group: list[NestedBlock]) -> bool:
        is_short = all((v := pick(n)) and v.type.kind in PRIMITIVES for n in group)
        return is_short and len(_positions(group, pick)) == len(group)

    def labels(pick: _Pick, group: list[NestedBlock]) -> list[Value]:
        return [(pick(nested) or nested.value).marked(nested.value.marks) for nested in group]

    picks: list[_Pick] = [lambda nested: nested.element, *_attribute_picks(after)]
    fitting = (pick for pick in picks if tells_apart(pick, before) and tells_apart(pick, after))
    chosen = next(fitting, lambda nested: nested.value)
    return labels(chosen, before), labels(chosen, after)
