"""Arguments and nested blocks, with `dynamic` blocks expanded in place."""

from collections.abc import Iterator, Sequence

from tfoverride.evaluate import schemas
from tfoverride.evaluate.failures import EvaluationFailed, FailureKind, failed
from tfoverride.evaluate.instances import EvaluatedSetting
from tfoverride.evaluate.nested_blocks import DynamicLoop, NestedBlock, Steps
from tfoverride.evaluate.references import invalid_reference, iterator_name
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import references
from tfoverride.lang.scope import Scope
from tfoverride.providers.schema import BodySchema
from tfoverride.syntax.body import Argument, Block, Item, by_name
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.types import ANY, PRIMITIVES, describe
from tfoverride.values.value import Mark, Value, object_value, tuple_value, unknown

# A nested block costs about as much time as this many steps of an expression.
_STEPS_PER_BLOCK = 4


class BodyEvaluator:
    """Evaluates the text of one setting.

    With `checks_references`, the setting has an invalid reference that the engines meet only if
    they evaluate it, such as one in the content of a `dynamic` block.
    """

    __slots__ = ("_block", "_checks_references", "_context", "_setting")

    def __init__(self, setting: EvaluatedSetting, checks_references: bool) -> None:
        self._setting = setting
        self._block = setting.block
        self._context = setting.block.context
        self._checks_references = checks_references

    def value(
        self, items: Sequence[Item], scope: Scope, schema: BodySchema | None, path: Steps
    ) -> Value:
        """One argument, or all the blocks of one type as a tuple of what each sets."""
        first = items[0]
        if isinstance(first, Argument):
            value = self._argument(first, scope, schema)
        else:
            blocks = [item for item in items if isinstance(item, Block) and not item.is_empty_json]
            inner_schema = schema.nested(first.name) if schema else None
            value = self._group(blocks, scope, inner_schema, path)
        name = ".".join(step for step in path if isinstance(step, str))
        return self._context.mask(self._block.call.merge, self._block.target, name, value)

    def _evaluate(self, argument: Argument, scope: Scope) -> Value:
        if self._checks_references:
            self._check_references(argument, scope)
        return evaluate(argument.expr, scope)

    def _check_references(self, argument: Argument, scope: Scope) -> None:
        call = self._block.call
        for reference in references(argument.expr):
            failure = invalid_reference(
                reference, call.merge, self._context.side, self._block.target, self._setting.slot
            )
            if failure and reference.root not in scope.bindings:
                raise EvaluationFailed(failure._replace(is_static=False, certain=call.is_whole))

    def _argument(self, argument: Argument, scope: Scope, schema: BodySchema | None) -> Value:
        value = self._evaluate(argument, scope)
        if schema is None or self._block.type == "module":
            return value
        return _fitted_to_schema(value, argument, schema, self._block.type)

    def _group(
        self, blocks: list[Block], scope: Scope, schema: BodySchema | None, path: Steps
    ) -> Value:
        group: list[NestedBlock] = []
        for block in blocks:
            if block.type != "dynamic":
                value = self._body(block, scope, schema, (*path, len(group)))
                group.append(NestedBlock(_labelled(value, block.labels)))
                continue
            loop = self._loop(block, scope)
            if loop is None:
                continue
            collection = loop.collection
            # The unknown elements of a set may turn out equal, so their number is unknown too.
            if not collection.is_known or (collection.type.kind == "set" and collection.reason):
                return unknown(ANY, collection.reason).marked(collection.marks)
            group += self._generate(block, loop, schema, path, len(group))
        values = [nested.value for nested in group]
        if schema and schema.nesting == "set":
            return tuple_value(schemas.in_set_order(values, schema))
        if schema is None or schema.nesting != "map":
            self._setting.groups[path] = group
        return tuple_value(values)

    def _loop(self, dynamic: Block, scope: Scope) -> DynamicLoop | None:
        argument = dynamic.argument("for_each")
        if argument is None:
            return None
        reads = self._setting.reads
        first_read = len(reads)
        collection = self._evaluate(argument, scope)
        is_typed = collection.is_known or not collection.data.retyped
        if collection.is_null or (is_typed and collection.type.kind in PRIMITIVES):
            what = "null" if collection.is_null else f"a {describe(collection.type)}"
            raise failed(
                FailureKind.REPETITION,
                "Invalid dynamic for_each value",
                f"it is {what}, and not a collection",
                argument.expr.span,
                help="use `[]` for no blocks",
            )
        return DynamicLoop(argument, scope, collection, slice(first_read, len(reads)))

    def _generate(
        self, dynamic: Block, loop: DynamicLoop, schema: BodySchema | None, path: Steps, first: int
    ) -> Iterator[NestedBlock]:
        """The blocks of one `dynamic` block, of which the first has the position `first`."""
        contents = dynamic.blocks("content")
        if not contents:
            return
        iterator = iterator_name(dynamic)
        labels = dynamic.argument("labels")
        marks = loop.collection.marks
        for position, (key, element) in enumerate(loop.collection.items(), first):
            key = key.marked(marks)
            element = element.marked(marks)
            scope = loop.scope.bind({iterator: object_value({"key": key, "value": element})})
            value = self._body(contents[0], scope, schema, (*path, position))
            if labels:
                given = self._evaluate(labels, scope)
                if given.is_wholly_known:
                    names = [str(label.data) for label in given.elements]
                    value = _labelled(value, names).marked(given.deep_marks)
            yield NestedBlock(value, loop, key, element)

    def _body(self, block: Block, scope: Scope, schema: BodySchema | None, path: Steps) -> Value:
        self._context.spend(_STEPS_PER_BLOCK)
        values = {}
        for name, items in by_name(block.body).items():
            value = self.value(items, scope, schema, (*path, name))
            generates_nothing = not isinstance(items[0], Argument) and value.data == ()
            if not generates_nothing:
                values[name] = value
        return object_value(values)


def _labelled(value: Value, labels: Sequence[str]) -> Value:
    for label in reversed(labels):
        value = object_value({label: value})
    return value


def _fitted_to_schema(
    value: Value, argument: Argument, schema: BodySchema, block_type: str
) -> Value:
    """The value as the provider gets it, if the schema allows it."""
    name = argument.name
    facts = schema.attributes.get(name)
    if facts is None:
        return value
    at = argument.expr.span
    if value.contains(Mark.EPHEMERAL) and block_type == "resource" and not facts.get("write_only"):
        summary = "Invalid use of ephemeral value"
        detail = f"`{name}` is stored in the state"
        raise failed(FailureKind.EXPOSED, summary, detail, at, help="use a write-only argument")
    if value.is_null and facts.get("required"):
        summary = "Missing required argument"
        detail = f"`{name}` cannot be null"
        raise failed(FailureKind.EXPRESSION, summary, detail, at, help="give it a value")
    is_settable = facts.get("required") or facts.get("optional") or not facts.get("computed")
    if value.is_never_null and not is_settable:
        summary = "Value for unconfigurable attribute"
        detail = f"only the provider sets `{name}`"
        raise failed(FailureKind.EXPRESSION, summary, detail, at, help="remove it")
    if schema.is_sensitive(name):
        # Where only a part of it is sensitive, hiding all of it must change no result.
        value = value.marked(Mark.SENSITIVE if facts.get("sensitive") else Mark.MASKED)
    try:
        return convert(value, schemas.attribute_type(facts))
    except ConversionError as problem:
        summary = "Incorrect attribute value type"
        raise failed(FailureKind.EXPRESSION, summary, f"`{name}`: {problem.problem}", at) from None
