"""Arguments and nested blocks, with `dynamic` blocks expanded in place."""

from collections.abc import Iterator, Sequence

from tfoverride.evaluate.failures import EvaluationFailed, FailureKind, failed
from tfoverride.evaluate.instances import DynamicLoop, EvaluatedSetting, NestedBlock
from tfoverride.evaluate.references import invalid_reference
from tfoverride.evaluate.schemas import in_set_order
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.loops import any_item
from tfoverride.lang.references import references
from tfoverride.lang.scope import Scope
from tfoverride.providers.model import BodySchema, Nesting
from tfoverride.records import replace
from tfoverride.syntax.body import Argument, Block, Item, by_name, iterator_name
from tfoverride.syntax.equivalence import meaning
from tfoverride.syntax.parts import Path
from tfoverride.values.convert import ConversionError, convert
from tfoverride.values.identity import identity_of, result_of
from tfoverride.values.types import ANY, PRIMITIVES, describe
from tfoverride.values.unknown import Aspect, derived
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
        self, items: Sequence[Item], scope: Scope, schema: BodySchema | None, path: Path
    ) -> Value:
        """One argument, or all the blocks of one type as a tuple of what each sets."""
        first = items[0]
        if isinstance(first, Argument):
            return self._masked(self._argument(first, scope, schema), path)
        blocks = [item for item in items if isinstance(item, Block) and not item.is_empty_json]
        return self._group(first.name, blocks, scope, schema, path)

    def _masked(self, value: Value, path: Path) -> Value:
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
                raise EvaluationFailed(replace(failure, is_static=False, certain=call.is_whole))

    def _argument(self, argument: Argument, scope: Scope, schema: BodySchema | None) -> Value:
        value = self._evaluate(argument, scope)
        if schema is None or not schema.is_exact or self._block.type == "module":
            return value
        return _fitted_to_schema(value, argument, schema, self._block.type)

    def _group(
        self, name: str, blocks: list[Block], scope: Scope, outer: BodySchema | None, path: Path
    ) -> Value:
        """All the blocks called `name`, in a body whose schema is `outer`."""
        schema = None
        is_set = False
        if outer and outer.settles(name):
            schema = outer.nested(name)
            is_set = outer.keeps_as_set(name)
        group: list[NestedBlock] = []
        open_ended: Value | None = None
        for block in blocks:
            if block.type != "dynamic":
                value = self._body(block, scope, schema, (*path, len(group)))
                group.append(NestedBlock(_labelled(value, block.labels)))
                continue
            loop = self._loop(block, scope, path)
            if loop is None:
                continue
            collection = loop.collection
            # The unknown elements of a set may turn out equal, so their number is unknown too.
            if not collection.is_known or (collection.type.kind == "set" and collection.reason):
                open_ended = open_ended or collection
                group.append(NestedBlock(self._any_generated(block, loop, schema, path)))
                continue
            group += list(self._generate(block, loop, schema, path, len(group)))
        values = [nested.value for nested in group]
        if open_ended:
            groups = self._setting.groups
            self._setting.groups = {at: groups[at] for at in groups if at[: len(path)] != path}
            identity = result_of("blocks", values)
            return unknown(ANY, open_ended.reason, identity=identity).marked(open_ended.marks)
        if is_set:
            return tuple_value(in_set_order(values, schema))
        if schema is None or schema.nesting is not Nesting.MAP:
            self._setting.groups[path] = group
        return tuple_value(values)

    def _loop(self, dynamic: Block, scope: Scope, path: Path) -> DynamicLoop | None:
        argument = dynamic.argument("for_each")
        if argument is None:
            return None
        reads = self._setting.reads
        first_read = len(reads)
        collection = self._masked(self._evaluate(argument, scope), (*path, "for_each"))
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

    def _any_generated(
        self, dynamic: Block, loop: DynamicLoop, schema: BodySchema | None, path: Path
    ) -> Value:
        """An unknown that stands for all the blocks of a `dynamic` block over an unknown."""
        key, element = any_item(loop.collection, loop.scope)
        iterator = object_value({"key": key, "value": element})
        scope = loop.scope.bind({iterator_name(dynamic): iterator})
        try:
            bodies = [self._body(each, scope, schema, path) for each in dynamic.blocks("content")]
            content = result_of("content", bodies)
        except (EvalError, EvaluationFailed):
            # The engines do not look at the content of blocks whose number is unknown.
            content = derived(meaning([dynamic]))
        identity = derived(identity_of(loop.collection).part(Aspect.KEYS), content)
        return unknown(ANY, loop.collection.reason, identity=identity)

    def _generate(
        self, dynamic: Block, loop: DynamicLoop, schema: BodySchema | None, path: Path, first: int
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

    def _body(self, block: Block, scope: Scope, schema: BodySchema | None, path: Path) -> Value:
        self._context.spend(_STEPS_PER_BLOCK)
        values = {}
        for name, items in by_name(block.body).items():
            value = self.value(items, scope, schema, (*path, name))
            generates_nothing = not isinstance(items[0], Argument) and value.data == ()
            if not generates_nothing:
                values[name] = value
        # A `value` may be secret only by the `name` beside it.
        return self._masked(object_value(values), path)


def _labelled(value: Value, labels: Sequence[str]) -> Value:
    for label in reversed(labels):
        value = object_value({label: value})
    return value


def _fitted_to_schema(
    value: Value, argument: Argument, schema: BodySchema, block_type: str
) -> Value:
    """The value as the provider gets it, if the schema allows it."""
    name = argument.name
    attribute = schema.attributes.get(name)
    if attribute is None:
        return value
    at = argument.expr.span
    if value.contains(Mark.EPHEMERAL) and block_type == "resource" and not attribute.is_write_only:
        summary = "Invalid use of ephemeral value"
        detail = f"`{name}` is stored in the state"
        raise failed(FailureKind.EXPOSED, summary, detail, at, help="use a write-only argument")
    if value.is_null and attribute.is_required:
        summary = "Missing required argument"
        detail = f"`{name}` cannot be null"
        raise failed(FailureKind.EXPRESSION, summary, detail, at, help="give it a value")
    if value.is_never_null and not attribute.is_settable:
        summary = "Value for unconfigurable attribute"
        detail = f"only the provider sets `{name}`"
        raise failed(FailureKind.EXPRESSION, summary, detail, at, help="remove it")
    if attribute.is_sensitive:
        value = value.marked(Mark.SENSITIVE)
    elif attribute.has_sensitive_parts:
        # Where only a part of it is sensitive, hiding all of it must change no result.
        value = value.marked(Mark.MASKED)
    try:
        return convert(value, attribute.type)
    except ConversionError as problem:
        summary = "Incorrect attribute value type"
        raise failed(FailureKind.EXPRESSION, summary, f"`{name}`: {problem.problem}", at) from None
