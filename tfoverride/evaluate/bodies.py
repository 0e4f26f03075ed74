"""Arguments and nested blocks, with `dynamic` blocks expanded in place."""

from collections.abc import Iterator, Sequence

from tfoverride.evaluate import schemas
from tfoverride.evaluate.cells import EvaluatedSetting, Loop, Nested
from tfoverride.evaluate.failures import Kind, Refused, refuse
from tfoverride.evaluate.references import invalid_reference, iterator_name
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import references
from tfoverride.lang.scope import Scope
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, PRIMITIVES, describe
from tfoverride.values.value import Mark, Value, object_value, tuple_value, unknown

_Path = tuple[str | int, ...]


def setting_value(
    cell: EvaluatedSetting,
    items: Sequence[Item],
    scope: Scope,
    schema: BodySchema | None,
    path: _Path,
) -> Value:
    """One argument, or all the blocks of one type as a tuple of what each sets."""
    if isinstance(items[0], Argument):
        value = _argument(cell, items[0], scope, schema)
    else:
        blocks = [item for item in items if isinstance(item, Block) and not item.is_empty_json]
        inner = schema.nested(items[0].name) if schema else None
        value = _group(cell, blocks, scope, inner, path)
    block = cell.instance.block
    name = ".".join(step for step in path if isinstance(step, str))
    return block.module.evaluation.mask(block.module.call.merge, block.target, name, value)


def _evaluate(cell: EvaluatedSetting, argument: Argument, scope: Scope) -> Value:
    module, target = cell.instance.block.module, cell.instance.block.target
    if (target, cell.slot) in module.evaluation.graph.deferred:
        for reference in references(argument.expr):
            failure = invalid_reference(
                reference, module.call.merge, module.evaluation.side, target, cell.slot
            )
            if failure and reference.root not in scope.bindings:
                raise Refused(failure._replace(is_static=False, certain=module.call.is_whole))
    return evaluate(argument.expr, scope)


def _argument(
    cell: EvaluatedSetting, argument: Argument, scope: Scope, schema: BodySchema | None
) -> Value:
    value = _evaluate(cell, argument, scope)
    type = cell.instance.block.target.address.type
    facts = schema.attributes.get(argument.name) if schema and type != "module" else None
    if schema is None or facts is None:
        return value
    at = argument.expr.span
    if value.contains(Mark.EPHEMERAL) and type == "resource" and not facts.get("write_only"):
        message = f"Invalid use of ephemeral value: `{argument.name}` is stored in the state"
        raise refuse(Kind.EXPOSED, message, at, help="use a write-only argument")
    if value.is_null and facts.get("required"):
        message = f"Missing required argument: `{argument.name}` cannot be null"
        raise refuse(Kind.EXPRESSION, message, at, help="give it a value")
    is_settable = facts.get("required") or facts.get("optional") or not facts.get("computed")
    if value.is_never_null and not is_settable:
        message = f"Value for unconfigurable attribute: only the provider sets `{argument.name}`"
        raise refuse(Kind.EXPRESSION, message, at, help="remove it")
    if schema.is_sensitive(argument.name):
        # Where only a part of it is sensitive, hiding all of it must change no result.
        value = value.marked(Mark.SENSITIVE if facts.get("sensitive") else Mark.MASKED)
    try:
        return convert(value, schemas.attribute_type(facts))
    except ConversionError as problem:
        message = f"Incorrect attribute value type: `{argument.name}`: {problem.problem}"
        raise refuse(Kind.EXPRESSION, message, at) from None


def _group(
    cell: EvaluatedSetting,
    blocks: list[Block],
    scope: Scope,
    schema: BodySchema | None,
    path: _Path,
) -> Value:
    group: list[Nested] = []
    for block in blocks:
        if block.type != "dynamic":
            value = _body(cell, block, scope, schema, (*path, len(group)))
            group.append(Nested(_labelled(value, block.labels)))
            continue
        loop = _loop(cell, block, scope)
        if loop is None:
            continue
        collection = loop.collection
        if not collection.is_known or (collection.type.kind == "set" and collection.reason):
            return unknown(ANY, collection.reason).marked(collection.marks)
        group += _generate(cell, block, loop, schema, path, len(group))
    values = [nested.value for nested in group]
    if schema and schema.nesting == "set":
        return tuple_value(schemas.in_set_order(values, schema))
    if not (schema and schema.nesting == "map"):
        cell.groups[path] = group
    return tuple_value(values)


def _loop(cell: EvaluatedSetting, dynamic: Block, scope: Scope) -> Loop | None:
    argument = dynamic.argument("for_each")
    if argument is None:
        return None
    known_reads = len(cell.reads)
    collection = _evaluate(cell, argument, scope)
    is_typed = collection.is_known or not collection.data.retyped
    if collection.is_null or (is_typed and collection.type.kind in PRIMITIVES):
        what = "null" if collection.is_null else f"a {describe(collection.type)}"
        message = f"Invalid dynamic for_each value: it is {what}, and not a collection"
        raise refuse(Kind.REPETITION, message, argument.expr.span, help="use `[]` for no blocks")
    return Loop(argument, scope, collection, cell.reads[known_reads:])


def _generate(
    cell: EvaluatedSetting,
    dynamic: Block,
    loop: Loop,
    schema: BodySchema | None,
    path: _Path,
    first: int,
) -> Iterator[Nested]:
    name, marks, labels = iterator_name(dynamic), loop.collection.marks, dynamic.argument("labels")
    for position, (key, element) in enumerate(loop.collection.items(), first):
        key, element = key.marked(marks), element.marked(marks)
        scope = loop.scope.bind({name: object_value({"key": key, "value": element})})
        for content in dynamic.blocks("content")[:1]:
            value = _body(cell, content, scope, schema, (*path, position))
            if labels and (given := _evaluate(cell, labels, scope)).is_wholly_known:
                names = [str(label.data) for label in given.elements]
                value = _labelled(value, names).marked(given.deep_marks)
            yield Nested(value, loop, key, element)


def _labelled(value: Value, labels: Sequence[str]) -> Value:
    for label in reversed(labels):
        value = object_value({label: value})
    return value


def _body(
    cell: EvaluatedSetting, block: Block, scope: Scope, schema: BodySchema | None, path: _Path
) -> Value:
    scope.environment.budget.spend(4)
    values = {}
    for name, items in by_name(block.body).items():
        value = setting_value(cell, items, scope, schema, (*path, name))
        if isinstance(items[0], Argument) or value.data != ():
            values[name] = value
    return object_value(values)
