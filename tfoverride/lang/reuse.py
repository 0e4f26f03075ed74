"""Work on a whole collection, which an evaluation does once however many instances ask for it.

Each function here charges the budget only for the work that it really does.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from tfoverride.lang.errors import EvalError
from tfoverride.lang.function_names import looks_around
from tfoverride.lang.memo import WORTH_REMEMBERING, Memo
from tfoverride.lang.references import Reference, references
from tfoverride.lang.run import Run
from tfoverride.lang.scope import Resolver, Runtime, Scope
from tfoverride.records import Record, replace
from tfoverride.syntax import tree
from tfoverride.syntax.walk import walk
from tfoverride.values.convert import convert
from tfoverride.values.ranges import equal
from tfoverride.values.types import ANY, Type, unify
from tfoverride.values.value import Value, content_key

_Result = TypeVar("_Result")
_Repetition = TypeVar("_Repetition", bound=tree.For | tree.Splat)
# A loop over fewer elements is evaluated each time.
_LONG_LOOP = 16


def once_for(
    runtime: Runtime, work: Callable[..., _Result], value: Value, *more: Hashable
) -> _Result:
    """`work(value, *more)`, charged by the value's size and remembered if that is large."""

    def work_out() -> _Result:
        runtime.budget.spend(value.size)
        return work(value, *more)

    if value.size < WORTH_REMEMBERING:
        return work_out()
    memo = runtime.memo
    return memo.once((work, memo.key(value), *more), value.size, work_out)


def converted(runtime: Runtime, value: Value, target: Type) -> Value:
    """As `convert`."""
    if target is ANY or value.type is target:
        return value
    return once_for(runtime, convert, value, target)


def unified(runtime: Runtime, first: Type, second: Type) -> Type | None:
    """As `unify`."""
    if first is second:
        return first
    parts = first.size + second.size

    def work_out() -> Type | None:
        runtime.budget.spend(parts // 8 if first == second else parts)
        return unify((first, second))

    if parts < WORTH_REMEMBERING:
        return work_out()
    return runtime.memo.once((unify, first, second), parts, work_out)


class _Answer(Record):
    """What a resolver said to one reference."""

    reference: Reference
    value: Value
    steps_taken: int


class _Recording(Record):
    """One evaluation of a loop: the references that it reached, in order, and its result."""

    answers: list[_Answer]
    result: Value


class _Recorder:
    """A resolver that notes the answers of another."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.answers: dict[Reference, _Answer] = {}
        self.has_failed = False

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        try:
            value, steps_taken = self._resolver(reference)
        except EvalError:
            self.has_failed = True
            raise
        if reference not in self.answers:
            self.answers[reference] = _Answer(reference, value, steps_taken)
        return value, steps_taken


def is_long_loop(scope: Scope, collection: Value) -> bool:
    """Whether a loop is worth remembering. With `--impure` none is, as it may call `uuid()`."""
    if scope.runtime.impure or type(collection.data) not in (tuple, dict):
        return False
    return len(collection.data) >= _LONG_LOOP


def repeat_once(
    run: Run,
    node: _Repetition,
    scope: Scope,
    collection: Value,
    repeat: Callable[[Run, _Repetition, Scope, Value], Value],
) -> Value:
    """The result of a `for` or a splat, reused while all that it depends on stays the same.

    That is its collection, the names that are bound around it, and the references in it. Those are
    resolved again, which also tells the resolver that this instance reads them.
    """
    if scope.resolver is None or not is_long_loop(scope, collection):
        return repeat(run, node, scope, collection)
    memo = scope.runtime.memo
    key = (node, scope.barred, memo.key(collection), *_outer_values(memo, node, scope))
    if not is_self_contained(memo, node):
        key += (scope.runtime.surroundings,)
    earlier: _Recording | None = memo.get(key)
    if earlier and _answers_hold(run, memo, scope.resolver, earlier.answers):
        return earlier.result
    recorder = _Recorder(scope.resolver)
    errors_before = len(run.errors)
    result = repeat(run, node, replace(scope, resolver=recorder.resolve), collection)
    if len(run.errors) == errors_before and not recorder.has_failed:
        answers = list(recorder.answers.values())
        memo.put(key, _Recording(answers, result), result.size + len(answers))
    return result


def is_self_contained(memo: Memo, expr: tree.Expr) -> bool:
    """Whether an expression depends on nothing but what it refers to."""

    def work_out() -> bool:
        return not any(looks_around(node.name) for node in walk(expr) if type(node) is tree.Call)

    return memo.once((is_self_contained, expr), 1, work_out)


def _outer_values(memo: Memo, node: tree.For | tree.Splat, scope: Scope) -> list[Hashable]:
    """The keys of the values that a loop takes from the loops or the template around it."""
    roots = memo.once((references, node), 1, lambda: {found.root for found in references(node)})
    return [(root, memo.key(scope.bindings[root])) for root in roots if root in scope.bindings]


def _answers_hold(run: Run, memo: Memo, resolver: Resolver, answers: list[_Answer]) -> bool:
    """Up to the first answer that differs, the loop itself would ask the very same."""
    for answer in answers:
        run.budget.spend(1)
        try:
            value, steps_taken = resolver(answer.reference)
        except EvalError:
            return False
        if steps_taken != answer.steps_taken or memo.key(value) != memo.key(answer.value):
            return False
    return True


class _SearchIndex(Record):
    """The positions of a sequence's elements: the wholly known ones by content, and the rest."""

    known: dict[Hashable, list[int]]
    unknown: list[int]


def _search_key(value: Value) -> Hashable:
    """A key that wholly known values share exactly when they are `==`, as nulls of any type are."""
    return None if value.is_null else (value.type, content_key(value))


def _index(items: Value) -> _SearchIndex:
    index = _SearchIndex({}, [])
    for position, item in enumerate(items.data):
        if item.is_wholly_known:
            index.known.setdefault(_search_key(item), []).append(position)
        else:
            index.unknown.append(position)
    return index


def positions_of(scope: Scope, items: Value, wanted: Value) -> Sequence[int]:
    """Where an element is sure to equal `wanted`, in order."""
    if not wanted.is_wholly_known:
        return ()
    scope.runtime.budget.spend(wanted.size)
    return once_for(scope.runtime, _index, items).known.get(_search_key(wanted), ())


def first_doubtful(scope: Scope, items: Value, wanted: Value) -> int | None:
    """The first position at which an unknown decides whether the element equals `wanted`."""
    candidates: Sequence[int] = range(len(items.data))
    if wanted.is_wholly_known:
        candidates = once_for(scope.runtime, _index, items).unknown
    for position in candidates:
        item = items.data[position]
        scope.runtime.budget.spend(min(item.size, wanted.size))
        if equal(item, wanted) is None:
            return position
    return None
