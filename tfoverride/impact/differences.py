"""Looking inside one replaced value. Both sides are plain data, already masked."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

# deepdiff is slow to import and far worse than linear, so it gets only what is left over.
_MOST_CHARACTERS = 20_000
_MOST_LEVELS = 20


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    old: Any
    new: Any

    @property
    def name(self) -> str:
        steps = (f".{s}" if isinstance(s, str) else f"[{s}]" for s in self.path)
        return "".join(steps).removeprefix(".")


def is_map(data: Any) -> bool:
    return isinstance(data, dict) and not data.keys() & {"$unknown", "$sensitive"}


def differences(old: Any, new: Any, into_lists: bool = True) -> list[Difference]:
    return list(_compare((), old, new, into_lists))


def _compare(path: tuple[str | int, ...], old: Any, new: Any, lists: bool) -> Iterator[Difference]:
    if is_map(old) and is_map(new):
        for key in old | new:
            yield from _compare((*path, key), old.get(key, ABSENT), new.get(key, ABSENT), lists)
    elif repr(old) == repr(new):  # Not `==`, for which `True` is 1.
        return
    elif lists and isinstance(old, list) and isinstance(new, list):
        yield from _compare_lists(path, old, new)
    else:
        yield Difference(path, old, new)


def _compare_lists(
    path: tuple[str | int, ...], old: list[Any], new: list[Any]
) -> Iterator[Difference]:
    old_texts, new_texts = set(map(repr, old)), set(map(repr, new))
    gone = {i: item for i, item in enumerate(old) if repr(item) not in new_texts}
    come = {i: item for i, item in enumerate(new) if repr(item) not in old_texts}
    are_nested = all(isinstance(item, dict | list) for item in [*gone.values(), *come.values()])
    if not gone and not come:
        pairs = enumerate(zip_longest(old, new, fillvalue=ABSENT))
        yield from (Difference((*path, i), a, b) for i, (a, b) in pairs if repr(a) != repr(b))
    elif are_nested and len(gone) == len(come) and _is_small(gone) and _is_small(come):
        # As many left as arrived, so these are most likely the same elements, edited.
        yield from _edits(path, dict(zip(come, gone.values(), strict=True)), come)
    else:
        yield from (Difference((*path, i), item, ABSENT) for i, item in gone.items())
        yield from (Difference((*path, i), ABSENT, item) for i, item in come.items())


def _is_small(data: Any) -> bool:
    level = [data]
    for _ in range(_MOST_LEVELS):
        nested = [part for part in level if isinstance(part, dict | list)]
        level = [x for part in nested for x in (part.values() if isinstance(part, dict) else part)]
    return not level and len(repr(data)) < _MOST_CHARACTERS


def _edits(
    path: tuple[str | int, ...], old: dict[int, Any], new: dict[int, Any]
) -> list[Difference]:
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    # By default it hides the dropped keys of a mostly replaced map, and keys that start with `__`.
    found = DeepDiff(
        old, new, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False
    )
    edits = {}
    for level in (level for levels in found.values() for level in levels):
        steps = level.path(output_format="list")
        while steps and steps[-1] in ("$unknown", "$sensitive"):
            level, steps = level.up, steps[:-1]
        sides = (ABSENT if side is notpresent else side for side in (level.t1, level.t2))
        edit = Difference((*path, *steps), *sides)
        edits[edit.name, edit.old is ABSENT] = edit
    return sorted(edits.values(), key=lambda edit: [(isinstance(s, str), s) for s in edit.path])
