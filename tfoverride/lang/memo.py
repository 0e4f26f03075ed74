"""Results that the evaluations of one configuration have worked out already.

Modules ask for the same thing over and over: each of a thousand instances takes the `keys` of one
map, or decodes one file. Values never change and nearly all functions are pure, so once will do.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from tfoverride import limits
from tfoverride.values.types import COLLECTIONS
from tfoverride.values.value import Unknown, Value

# For a value with fewer parts than this, to work a result out is as quick as to look it up.
WORTH_REMEMBERING = 24

_Result = TypeVar("_Result")


class Memo:
    """A table of results, by keys that are made from values.

    The sides before and after the overrides share one. So a key must hold the side if the result
    depends on it.
    """

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        # One token for all collections of the same content, so that a key is small however large
        # the value is.
        self._by_content: dict[Hashable, object] = {}
        # Spares a second walk through a collection. Holding the data keeps its `id` valid.
        self._by_id: dict[int, tuple[object, object]] = {}
        self._parts = 0

    def key(self, value: Value) -> Hashable:
        """A key that values share only if no expression can tell them apart."""
        data = value.data
        if type(data) is tuple or type(data) is dict:
            # The type of a tuple or an object follows from its elements, and may be large.
            kind = value.type.kind
            return value.type if kind in COLLECTIONS else kind, value.marks, self._token(data)
        if type(data) is Unknown:
            side = data.identity.side if data.identity else None
            if data.attributes is None:
                return value.type, value.marks, data, side
            return value.marks, data.reason, data.identity, side, self._token(data.attributes)
        # Python counts `True`, 1 and `Int64(1)` as equal.
        return value.type, value.marks, type(data).__name__, data

    def _token(self, data: tuple[Value, ...] | dict[str, Value]) -> object:
        if seen := self._by_id.get(id(data)):
            return seen[0]
        content: Hashable
        if isinstance(data, dict):
            content = (tuple(data), *map(self.key, data.values()))
        else:
            content = (None, *map(self.key, data))
        token = self._by_content.setdefault(content, object())
        self._by_id[id(data)] = (token, data)
        self._parts += len(data) + 1
        return token

    def get(self, key: Hashable) -> Any:
        return self._results.get(key)

    def put(self, key: Hashable, result: object, parts: int) -> None:
        """`parts` is about how large the result is. A full table starts again, to bound memory."""
        if self._parts > limits.COLLECTION_SIZE:
            self._results.clear()
            self._by_content.clear()
            self._by_id.clear()
            self._parts = 0
        self._results[key] = result
        self._parts += parts

    def once(self, key: Hashable, parts: int, work_out: Callable[[], _Result]) -> _Result:
        """The result that is stored under `key`, or else that of `work_out`."""
        if key in self._results:
            stored: _Result = self._results[key]
            return stored
        result = work_out()
        self.put(key, result, parts)
        return result
