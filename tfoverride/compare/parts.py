"""Traces one part of a value back to where it comes from.

Without this, the `id` in an object would seem to change whenever its `tags` do.
"""

from collections.abc import Hashable
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple, TypeGuard

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import BlockInstance, EvaluatedSetting, Read, Trace
from tfoverride.evaluate.nested_blocks import Steps
from tfoverride.evaluate.resolve import Resolver
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import traversal
from tfoverride.syntax import tree
from tfoverride.syntax.equivalence import expression_meaning
from tfoverride.syntax.walk import plain_text, unwrap, walk
from tfoverride.values.types import ANY
from tfoverride.values.value import Value, unknown


class PartSource(NamedTuple):
    """All that one part of a value depends on: the meaning of some text, and other values."""

    text: Hashable
    reads: list[Read]


def part_of(value: Value | None, steps: Steps) -> Value | None:
    """As far down as the steps surely lead. None where they name a key that is not there."""
    for step in steps:
        if value is None:
            break
        inner = _step_into(value, step)
        if inner:
            value = inner
        elif value.is_open:
            # The attributes that are known say nothing about the others.
            return unknown(ANY, value.reason)
        elif type(value.data) is dict and isinstance(step, str):
            return None
        else:
            break
    return value


def _step_into(value: Value, step: str | int) -> Value | None:
    data = value.data.attributes if value.is_open else value.data
    inner: Value | None = None
    if type(data) is dict:
        inner = data.get(step)
    elif type(data) is tuple and isinstance(step, int) and 0 <= step < len(data):
        inner = data[step]
    return inner


def member_reads(instance: BlockInstance, steps: Steps) -> list[Read]:
    """What a reference to one attribute or output of an instance reads."""
    trace = Trace()
    Resolver(trace, instance.module, None).member(instance, steps)
    return trace.reads


def source_of_part(setting: EvaluatedSetting, steps: Steps) -> PartSource | None:
    """None if the part may depend on all that the whole value does."""
    block = setting.block
    if setting.failure:
        return None
    if setting.slot == meta_arguments.OBJECT:
        reads = member_reads(setting.instance, steps)
        # A name that the instance is not known to have leads back to the whole of it.
        return None if Read(setting) in reads else PartSource(None, reads)
    if setting.slot == meta_arguments.ALL_INSTANCES:
        instance = (block.instances or {}).get(steps[0])
        if instance is None:
            return None
        return PartSource(None, [Read(instance.setting(meta_arguments.OBJECT), steps[1:])])
    if setting.slot == meta_arguments.EXPANSION:
        return _passed_on(setting, steps, None)
    declared_type = block.target.argument("type", block.context.side)
    if block.type == "variable":
        if meta_arguments.DEFAULT in setting.source_slots:
            return None
        type_text = expression_meaning(declared_type.expr) if declared_type else None
        return _passed_on(setting, steps, type_text)
    if block.type == "output" and declared_type:
        return None
    return _written_part(setting, steps)


def _passed_on(setting: EvaluatedSetting, steps: Steps, text: Hashable) -> PartSource | None:
    """For a value that is another's, converted. That keeps names, but not always positions."""
    if len(setting.reads) != 1:
        return None
    names = tuple(takewhile(lambda step: isinstance(step, str), steps))
    return PartSource(text, [Read(setting.reads[0].setting, names)])


def _written_part(setting: EvaluatedSetting, steps: Steps) -> PartSource | None:
    block = setting.block
    entry = block.entry(setting.slot)
    if entry is None or entry.argument is None:
        return None
    # The text does not tell the parts of a value that an override may not have set, or that
    # a schema has converted.
    is_for_provider = block.type != "module" and not setting.slot.is_meta
    is_converted = is_for_provider and block.target.schema is not None
    if block.target.cascades[setting.slot].is_uncertain or is_converted:
        return None
    expr = unwrap(entry.argument.expr)
    taken = 0
    while taken < len(steps) and (inner := _item(expr, steps[taken])):
        expr = unwrap(inner)
        taken += 1
    rest = steps[taken:]
    if rest and not taken and _is_filter(expr) and _step_into(setting.value, rest[0]):
        expr = unwrap(expr.collection)
    start, _ = traversal(expr)
    if rest and not isinstance(start, tree.Variable):
        # All the parts of this expression share one answer, so it is evaluated only once.
        return PartSource(None, [Read(setting, steps[:taken])]) if taken else None
    trace = Trace()
    try:
        value = evaluate(expr, Resolver(trace, block.module, setting.instance).scope)
    except EvalError:
        return None
    # The body of a loop over an unknown is not evaluated, so its reads may be missing.
    if value.reason and any(isinstance(node, tree.For) for node in walk(expr)):
        return None
    reads = trace.reads
    if rest and reads and _gives(reads[-1], value):
        # The expression only passes another value on, so the remaining steps lead into that.
        last = reads.pop()
        reads.append(Read(last.setting, last.steps + rest))
    return PartSource(expression_meaning(expr), reads)


def _is_filter(expr: tree.Expr) -> TypeGuard[tree.For]:
    """Whether this is `{ for k, v in m : k => v if ... }`, which keeps each element as it is."""
    match expr:
        case tree.For(key=tree.Variable(name=key), value=tree.Variable(name=value), groups=False):
            return (key, value) == (expr.key_name, expr.value_name)
    return False


def _item(expr: tree.Expr, step: str | int) -> tree.Expr | None:
    """The expression of one element of an object or a tuple that is written out."""
    if isinstance(expr, tree.TupleExpr) and isinstance(step, int) and 0 <= step < len(expr.items):
        return expr.items[step]
    if isinstance(expr, tree.ObjectExpr) and isinstance(step, str):
        return _items_by_name(expr).get(step)
    return None


@lru_cache(maxsize=64)
def _items_by_name(expr: tree.ObjectExpr) -> dict[str, tree.Expr]:
    """Empty if any key is computed, since that one could replace any other."""
    items = {}
    for key, value in expr.items:
        name = plain_text(key)
        if name is None:
            return {}
        items[name] = value
    return items


def _gives(read: Read, value: Value) -> bool:
    """Whether `value` is the very part that `read` names."""
    named: Value | None = read.setting.value
    for step in read.steps:
        named = _step_into(named, step) if named else None
    return named is not None and named.data is value.data
