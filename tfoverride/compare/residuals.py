"""What is left of a setting's text once its known parts are worked out.

`var.off ? a : b` leaves `b`. So two texts can be shown to give the same value, though that value
is unknown. Each rule here keeps the value and its type; where one might not, the text stays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tfoverride.evaluate import meta_arguments
from tfoverride.evaluate.instances import EvaluatedBlock, EvaluatedSetting, Read, Trace
from tfoverride.evaluate.references import invalid_reference
from tfoverride.evaluate.resolve import Resolver
from tfoverride.facts.references import entry_references, named_block
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import Reference, references, traversal
from tfoverride.lang.scope import Scope
from tfoverride.merge.slots import Entry
from tfoverride.syntax import tree
from tfoverride.syntax.body import Argument, Block, Item, iterator_name
from tfoverride.syntax.equivalence import expression_meaning, meaning
from tfoverride.syntax.tree import Expr
from tfoverride.syntax.walk import children, is_null, unwrap, walk
from tfoverride.values import numbers
from tfoverride.values.ranges import number_range
from tfoverride.values.types import ANY, BOOL, NUMBER, STRING, TypeKind
from tfoverride.values.value import Mark, Value, int64, same, unknown

_ELEMENT = unknown(ANY, "it differs between the elements")
# The operand that leaves the result to the other one.
_NEUTRAL = {"&&": True, "||": False}


class Residual(NamedTuple):
    """Two settings with equal `form` have the same value, if all that they still read does."""

    form: object
    # Each with the setting in whose text it stands.
    reads: list[tuple[EvaluatedSetting, Read]]
    # Evaluation skips the body of a loop over an unknown. These are the reads of such bodies.
    skipped_reads: list[Read] | None = None


@dataclass(frozen=True)
class _Known:
    """A part of a form that is worked out."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Known) and same(self.value, other.value)


def residual_of(
    setting: EvaluatedSetting, has_twin: Callable[[EvaluatedBlock], object]
) -> Residual | None:
    """None if more than its text decides the value.

    A local that the other side lacks, as `has_twin` tells, stands for its own text.
    """
    block = setting.block
    if setting.failure or block.type == "variable":
        return None
    if setting.slot == meta_arguments.EXPANSION and block.repetition:
        return Residual(block.repetition.slot, [(setting, read) for read in setting.reads])
    entry = block.entry(setting.slot)
    if entry is None or block.target.cascades[setting.slot].is_uncertain:
        return None
    if _has_invalid_reference(setting, entry):
        return None
    reducer = _Reducer(setting, has_twin)
    if entry.argument:
        form = reducer.argument(entry.argument, reducer.scope, _is_for_provider(setting))
    elif setting.slot.is_meta:
        return None
    else:
        form = reducer.body(entry.items, reducer.scope)
    declared_type = block.entry(meta_arguments.TYPE)
    conversion = meaning(declared_type.items) if declared_type else None
    is_sensitive = setting.value.contains(Mark.SENSITIVE)
    skipped_reads = reducer.all_reads if reducer.has_unknown_loop else None
    return Residual((form, conversion, is_sensitive), reducer.reads, skipped_reads)


def has_branches(setting: EvaluatedSetting) -> bool:
    """Whether some of its text may have no say in its value, or may not have been evaluated."""
    entry = setting.block.entry(setting.slot)
    if entry is None:
        return False
    return entry.argument is None or any(map(_is_branch, walk(entry.argument.expr)))


def _is_branch(expr: Expr) -> bool:
    return isinstance(expr, tree.Conditional | tree.For)


def _has_invalid_reference(setting: EvaluatedSetting, entry: Entry) -> bool:
    """The content of a `dynamic` block is not checked until it generates a block."""
    block = setting.block
    return any(
        invalid_reference(each, block.call.merge, block.context.side, block.target, setting.slot)
        for each in entry_references(block.target, setting.slot, entry)
    )


def _is_for_provider(setting: EvaluatedSetting) -> bool:
    """Whether a schema converts the value, so that a map and an object are as good."""
    address = setting.block.target.address
    if address.type not in ("resource", "data") or setting.slot.is_meta:
        return False
    return address.names[0] != "terraform_data"


class _Reducer:
    """Gives the forms of one setting's expressions, and collects the `reads` that they keep."""

    def __init__(
        self, setting: EvaluatedSetting, has_twin: Callable[[EvaluatedBlock], object]
    ) -> None:
        self._setting = setting
        self._instance = setting.instance
        self._has_twin = has_twin
        # What each reference of the latest evaluation read, in order.
        self._resolved: list[list[Read]] = []
        self.scope = Scope(setting.block.context.environment, self._resolve)
        self.reads: list[tuple[EvaluatedSetting, Read]] = []
        self.all_reads: list[Read] = []
        self.has_unknown_loop = False

    def body(self, items: Sequence[Item], scope: Scope) -> object:
        """Without null arguments and `dynamic` blocks over nothing, which no provider sees."""
        forms: dict[str, list[object]] = {}
        for item in items:
            if isinstance(item, Block):
                form = self._block(item, scope)
            else:
                form = self.argument(item, scope, is_converted=True)
            if form is not None and not (isinstance(form, _Known) and form.value.is_null):
                forms.setdefault(item.name, []).append(form)
        return forms

    def argument(self, argument: Argument, scope: Scope, is_converted: bool) -> object:
        expr = unwrap(argument.expr)
        if not (is_converted and isinstance(expr, tree.Call) and _is_call_of(expr, "merge")):
            return self._form(expr, scope)
        # An empty map adds no key, but it may turn the result from a map into an object.
        forms = [self._form(each, scope) for each in expr.arguments]
        return "merged", [form for form in forms if not _is_empty(form)]

    def _block(self, block: Block, scope: Scope) -> object:
        for_each = block.argument("for_each")
        if block.type != "dynamic" or for_each is None:
            return "block", block.labels, block.is_empty_json, self.body(block.body, scope)
        collection = self._collection(for_each.expr, scope)
        if _is_empty(collection):
            return None
        iterator = iterator_name(block)
        others = [item for item in block.body if item.name not in ("for_each", "iterator")]
        return "dynamic", collection, iterator, self.body(others, scope.bind({iterator: _ELEMENT}))

    def _form(self, expr: Expr, scope: Scope, is_condition: bool = False) -> object:
        """With `is_condition`, whatever uses the value converts it to a bool."""
        expr = unwrap(expr)
        value = self._value(expr, scope)
        if value is None:
            return self._as_written(expr, scope)
        if value.is_wholly_known:
            return _Known(value)
        match expr:
            case tree.Conditional():
                return self._conditional(expr, value, scope)
            case tree.Binary() if expr.operator in _NEUTRAL:
                return self._logical(expr, scope, is_condition)
            case tree.Binary() | tree.Unary():
                return expr.operator, self._forms(children(expr), scope)
            case tree.Call():
                return self._call(expr, scope)
            case tree.Template() | tree.TupleExpr() | tree.ObjectExpr() | tree.Join():
                return type(expr), self._forms(children(expr), scope)
            case tree.For():
                return self._loop(expr, scope)
            case tree.Variable() | tree.GetAttr() | tree.Index():
                return self._traversal(expr, scope)
            case tree.Splat():
                start, steps = traversal(expr.each)
                if isinstance(start, tree.SplatItem):
                    return "splat", self._form(expr.target, scope), self._keys(steps, scope)
        return self._as_written(expr, scope)

    def _forms(self, expressions: Sequence[Expr], scope: Scope) -> list[object]:
        return [self._form(expr, scope) for expr in expressions]

    def _as_written(self, expr: Expr, scope: Scope) -> object:
        self._value(expr, scope)
        for reads in self._resolved:
            self._keep(reads)
        return "written", expression_meaning(expr)

    def _conditional(self, expr: tree.Conditional, result: Value, scope: Scope) -> object:
        condition = self._form(expr.condition, scope, is_condition=True)
        truth = _truth(condition)
        if truth is None:
            return "if", condition, self._forms([expr.then, expr.otherwise], scope)
        taken = expr.then if truth else expr.otherwise
        other = expr.otherwise if truth else expr.then
        form = self._form(taken, scope)
        # The arm that is not taken still has a say in the type.
        taken_value = self._value(taken, scope)
        if taken_value and taken_value.type is STRING:
            return form
        other_value = self._value(other, scope)
        is_reference = isinstance(unwrap(other), tree.GetAttr | tree.Index)
        if is_null(other) or (other_value is None and is_reference):
            return form
        if other_value is None or other_value.type.has_any:
            return "unified", form, self._form(other, scope)
        if taken_value and taken_value.type == result.type and not result.type.has_any:
            return form
        return "unified", form, other_value.type

    def _logical(self, expr: tree.Binary, scope: Scope, is_condition: bool) -> object:
        operands = {
            operand: self._form(operand, scope, is_condition=True)
            for operand in (expr.left, expr.right)
        }
        deciding = [each for each in operands if _truth(operands[each]) != _NEUTRAL[expr.operator]]
        if len(deciding) == 1:
            value = self._value(deciding[0], scope)
            if is_condition or (value and value.type is BOOL):
                return operands[deciding[0]]
        return expr.operator, list(operands.values())

    def _call(self, expr: tree.Call, scope: Scope) -> object:
        if expr.name.removeprefix("core::") == "convert":
            # Its second argument is a type, and has no value.
            return self._as_written(expr, scope)
        if _is_call_of(expr, "element") and (indexed := self._as_index(expr, scope)):
            return self._form(indexed, scope)
        return "call", expr.name, expr.expands, self._forms(expr.arguments, scope)

    def _as_index(self, call: tree.Call, scope: Scope) -> Expr | None:
        """`a.b[0].id` for `element(a.b[*].id, 0)`, where the block `a.b` has a `count`."""
        splat = unwrap(call.arguments[0])
        if not (isinstance(splat, tree.Splat) and len(call.arguments) == 2):
            return None
        block = self._block_named(splat.target, scope)
        if not (block and block.repetition and block.repetition.slot == meta_arguments.COUNT):
            return None
        index = self._value(call.arguments[1], scope)
        if not (index and index.is_known and index.type is NUMBER and not index.is_null):
            return None
        position = numbers.whole(index.data)
        start, steps = traversal(splat.each)
        if position is None or position < 0 or not isinstance(start, tree.SplatItem):
            return None
        # `element` wraps round, so any other position depends on the length.
        if block.instances:
            position %= len(block.instances)
        elif position != 0:
            return None
        key = tree.Number(*call.arguments[1].span, str(position))
        indexed: Expr = tree.Index(*splat.target.span, splat.target, key)
        for step in steps:
            indexed = replace(step, target=indexed)
        return indexed

    def _loop(self, loop: tree.For, scope: Scope) -> object:
        names = [name for name in (loop.key_name, loop.value_name) if name]
        inner = scope.bind(dict.fromkeys(names, _ELEMENT))
        parts = [
            part and self._form(part, inner) for part in (loop.key, loop.value, loop.condition)
        ]
        return "for", names, loop.groups, self._collection(loop.collection, scope), parts

    def _collection(self, expr: Expr, scope: Scope) -> object:
        value = self._value(expr, scope)
        if value and value.reason and (not value.is_known or value.type.kind is TypeKind.SET):
            self.has_unknown_loop = True
        return self._form(expr, scope)

    def _traversal(self, expr: Expr, scope: Scope) -> object:
        block = self._block_named(expr, scope)
        is_lone_local = block and block.type == "locals" and not self._has_twin(block)
        if block and is_lone_local and (form := self._local(block)):
            return form
        start, steps = traversal(expr)
        origin: object
        if not isinstance(start, tree.Variable):
            origin = self._form(start, scope)
        else:
            origin = start.name
            if start.name not in scope.bindings:
                # Its keys are evaluated first, so the reference itself is the last to be resolved.
                self._value(expr, scope)
                self._keep(self._resolved[-1])
        return "reference", origin, self._keys(steps, scope)

    def _keys(self, steps: Sequence[tree.GetAttr | tree.Index], scope: Scope) -> list[object]:
        return [
            step.name if isinstance(step, tree.GetAttr) else self._form(step.key, scope)
            for step in steps
        ]

    def _keep(self, reads: list[Read]) -> None:
        self.reads += [(self._setting, read) for read in reads]

    def _local(self, block: EvaluatedBlock) -> object:
        """The form of a local's own text, or None if it fails."""
        local = block.only.setting(meta_arguments.VALUE)
        entry = block.entry(meta_arguments.VALUE)
        if local.failure or entry is None or entry.argument is None:
            return None
        # One level is enough for a refactoring, and a chain of locals could double at each.
        inner = _Reducer(local, has_twin=lambda _: True)
        form = inner.argument(entry.argument, inner.scope, is_converted=False)
        self.reads += inner.reads
        self.all_reads += inner.all_reads
        self.has_unknown_loop |= inner.has_unknown_loop
        return form

    def _block_named(self, expr: Expr, scope: Scope) -> EvaluatedBlock | None:
        """The block that `expr` refers to, if it is no more than that reference."""
        start, steps = traversal(expr)
        if not isinstance(start, tree.Variable) or start.name in scope.bindings:
            return None
        named = named_block(next(references(expr)))
        if named is None or named[1] != len(steps):
            return None
        return self._instance.module.find(named[0])

    def _value(self, expr: Expr, scope: Scope) -> Value | None:
        """None if it fails, as an arm that is not taken may."""
        self._resolved = []
        try:
            return evaluate(expr, scope)
        except EvalError:
            return None

    def _resolve(self, reference: Reference) -> tuple[Value, int]:
        if reference.root == "count" and self._has_at_most_one_instance():
            return int64(0), 1
        trace = Trace()
        self._resolved.append(trace.reads)
        try:
            return Resolver(trace, self._instance.module, self._instance).resolve(reference)
        finally:
            self.all_reads += trace.reads

    def _has_at_most_one_instance(self) -> bool:
        """As with `count = unknown ? 1 : 0`, where `count.index` can only be 0."""
        count = self._instance.block.unexpanded.setting(meta_arguments.COUNT).value
        if count.is_known or count.type is not NUMBER:
            return False
        _, most = number_range(count)
        return numbers.compare(most, int64(1).data) <= 0


def _is_call_of(call: tree.Call, name: str) -> bool:
    return call.name == name and not call.expands


def _truth(form: object) -> bool | None:
    if isinstance(form, _Known) and isinstance(form.value.data, bool):
        return form.value.data
    return None


def _is_empty(form: object) -> bool:
    return isinstance(form, _Known) and form.value.data in ((), {})
