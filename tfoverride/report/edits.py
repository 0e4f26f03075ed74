"""How one argument changes, as short edits whose two sides visibly differ."""

import re
from difflib import SequenceMatcher
from typing import Any

from tfoverride.compare.differences import ABSENT, differences, is_same
from tfoverride.report.model import Edit
from tfoverride.secrets.redactor import Redactor
from tfoverride.values.printing import MASKED, Written, inline
from tfoverride.values.value import Value

# Two values that are this short together are easier to read whole than as a list of edits.
_SHORT = 60
# How many words and signs of two long strings are shown on each side of a difference.
_CONTEXT = 8
# To find every difference takes quadratic time, so past this only the first is shown.
_MOST_TOKENS = 1500
_EXCERPT_WIDTH = 300
_TOKEN = re.compile(r"\w{1,20}|\s{1,8}|.", re.DOTALL)


def argument_edits(
    redactor: Redactor, name: str, before: Value | None, after: Value | None
) -> list[Edit]:
    """One argument's change: whole if it is short, and else a part at a time."""
    old = _plain(redactor, before)
    new = _plain(redactor, after)
    if is_same(old, new):
        if _has_masked_part(old):
            return [Edit(name, remark=f"changes {MASKED}")]
        return [Edit(name, _text(old), _text(new))]
    whole = Edit(name, _text(old), _text(new))
    if len(f"{whole.before}{whole.after}") <= _SHORT and whole.before != whole.after:
        return [whole]
    return _part_edits(name, old, new) or [whole]


def _plain(redactor: Redactor, value: Value | None) -> Any:
    return ABSENT if value is None else redactor.plain(value, known_parts=True)


def _text(side: Any) -> str | None:
    return None if side is ABSENT else inline(side)


def _has_masked_part(plain: Any) -> bool:
    if isinstance(plain, dict):
        return any(_has_masked_part(part) for part in plain.values())
    if isinstance(plain, list):
        return any(_has_masked_part(part) for part in plain)
    return plain is MASKED


def _part_edits(name: str, old: Any, new: Any) -> list[Edit]:
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    for found in differences({name: old}, {name: new}):
        # An element that leaves a position, and one that takes it, make one edit.
        before.setdefault(found.name, found.old)
        after[found.name] = found.new
    return [edit for path in before for edit in _edits_at(path, before[path], after[path])]


def _edits_at(path: str, old: Any, new: Any) -> list[Edit]:
    edit = Edit(path, _text(old), _text(new))
    if type(old) is str and type(new) is str:
        if max(len(old), len(new)) <= _SHORT and edit.before != edit.after:
            return [edit]
        return _string_edits(path, old, new)
    if edit.before != edit.after:
        return [edit]
    # Both were cut short, or rounded, before they differ.
    if isinstance(old, dict | list):
        return _part_edits(path, old, new)
    return [Edit(path, inline(Written(old)), inline(Written(new)))]


def _string_edits(path: str, old: str, new: str) -> list[Edit]:
    """Each place where two long strings differ, with a little of the text around it."""
    old_tokens = _TOKEN.findall(old)
    new_tokens = _TOKEN.findall(new)
    shared = _shared_start(old_tokens, new_tokens)
    first = max(0, shared - _CONTEXT)
    last = first + _MOST_TOKENS
    matcher = SequenceMatcher(None, old_tokens[first:last], new_tokens[first:last], autojunk=False)
    edits = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        before = _excerpt(old_tokens, first + old_start, first + old_end)
        after = _excerpt(new_tokens, first + new_start, first + new_end)
        edits.append(Edit(path, before, after))
    if max(len(old_tokens), len(new_tokens)) > last:
        # The cut at `last` makes the two ends look different.
        return edits[:1]
    return edits


def _shared_start(old: list[str], new: list[str]) -> int:
    """How many tokens two strings have in common before they differ."""
    for position, (left, right) in enumerate(zip(old, new, strict=False)):
        if left != right:
            return position
    return min(len(old), len(new))


def _excerpt(tokens: list[str], start: int, end: int) -> str:
    text = inline("".join(tokens[start:end]), width=_EXCERPT_WIDTH)
    if start > 0:
        text = f"...{text}"
    if end < len(tokens):
        text = f"{text}..."
    return text
