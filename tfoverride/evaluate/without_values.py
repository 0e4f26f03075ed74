"""Evaluation as `validate` does it: each variable is unknown, and has only its declared type."""

from collections.abc import Iterable, Iterator

from tfoverride.evaluate import meta_arguments
from tfoverride.facts.references import named_block
from tfoverride.lang.errors import EvalError
from tfoverride.lang.expressions import evaluate
from tfoverride.lang.references import Reference
from tfoverride.lang.scope import Runtime, Scope
from tfoverride.merge.model import Merge, Side, Target
from tfoverride.syntax.body import Argument, Block, Item, iterator_name
from tfoverride.values.types import ANY, NUMBER, PRIMITIVES, STRING, without_optional
from tfoverride.values.value import Value, object_value, unknown

_REASON = "`validate` has no values"
_UNKNOWN = unknown(ANY, _REASON)
_TYPES_OF_BUILT_INS = {("count", "index"): NUMBER, ("each", "key"): STRING}


class WithoutValues:
    """One merged module, whatever calls it and however many instances its blocks have."""

    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._scope = Scope(Runtime(merge.engine), self._resolve)
        self._locals: dict[Target, Value] = {}

    def errors(self, items: Iterable[Item]) -> list[EvalError]:
        """The first error of each argument. Raises `LimitExceeded`."""
        return list(self._errors(items, self._scope))

    def _errors(self, items: Iterable[Item], scope: Scope) -> Iterator[EvalError]:
        for item in items:
            try:
                if isinstance(item, Argument):
                    evaluate(item.expr, scope)
                elif item.type == "dynamic":
                    yield from self._errors_in_generated(item, scope)
                else:
                    yield from self._errors(item.body, scope)
            except EvalError as error:
                yield error

    def _errors_in_generated(self, dynamic: Block, scope: Scope) -> Iterator[EvalError]:
        for_each = dynamic.argument("for_each")
        collection = evaluate(for_each.expr, scope) if for_each else _UNKNOWN
        # The engines do not look at the content of blocks whose number is unknown.
        if not collection.is_known or collection.is_null or collection.type.kind in PRIMITIVES:
            return
        for key, element in collection.items():
            iterator = object_value({"key": key, "value": element})
            yield from self._errors(dynamic.holders, scope.bind({iterator_name(dynamic): iterator}))

    def _resolve(self, reference: Reference) -> tuple[Value, int]:
        if reference.steps:
            type = _TYPES_OF_BUILT_INS.get((reference.root, str(reference.steps[0])))
            if type:
                return unknown(type, _REASON), 1
        named = named_block(reference) if reference.root in ("var", "local") else None
        block = self._merge.targets.get(named[0]) if named else None
        if block is None:
            return _UNKNOWN, 0
        if reference.root == "var":
            return unknown(without_optional(block.variable[Side.AFTER].type), _REASON), 1
        return self._local(block), 1

    def _local(self, block: Target) -> Value:
        if block not in self._locals:
            # It stays unknown if it fails, or leads back to itself.
            self._locals[block] = _UNKNOWN
            entry = block.entry(meta_arguments.VALUE)
            if entry and entry.argument:
                try:
                    self._locals[block] = evaluate(entry.argument.expr, self._scope)
                except EvalError:
                    return _UNKNOWN
        return self._locals[block]
